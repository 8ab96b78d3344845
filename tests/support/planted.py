"""Random documents, each with words that occur nowhere else, so that any text shows which of them it drew on."""

import json
from dataclasses import dataclass
from datetime import date

from ingestion.index import Placement
from ingestion.sync import records
from rag_engine.audience import parse_audience
from tests.fakes.claude import call
from tests.fakes.claude.roles import PLANNER, RESEARCHER, given, plan

_ROOMS = """attic bakery boathouse cellar chapel garage greenhouse gym kitchen laboratory laundry library lobby
nursery observatory sauna stable studio vault workshop""".split()  # noqa: SIM905


@dataclass(eq=False)
class Planted:
    audience: str
    room: str
    """What people ask about. It is the only word that is no secret."""
    title: str
    code: str
    tag: str
    site: str
    old_code: str
    alias: str
    anchor: str
    relation: str
    """Only in what the extractor says of it."""

    @property
    def secrets(self):
        return self.title, self.code, self.tag, self.site, self.old_code, self.alias, self.anchor, self.relation

    @property
    def question(self):
        return f"What is the code for the {self.room}?"

    async def add_to(self, library):
        text = f"# {self.title}\n\nThe code for the {self.room} is {self.code}."
        await library.add(f"{self.title}.md", text, self.audience, team=self.tag)

    async def add_versions_to(self, library, day, linked):
        """Two versions, the later first. Every document has a name of its own for the one head office."""
        for year, code in ((2022, self.code), (2020, self.old_code)):
            text = (
                f"# {self.title}\n\nThe code for the {self.room} is {code}. Ask at the Head Office, also known as "
                f"{self.alias}, which has {year - 2000} keys. See [{self.anchor}]({linked.title}.md)."
            )
            await library.add(f"{self.title}.md", text, self.audience, date(year, 1, day), team=self.tag)

    async def add_source_to(self, library):
        placement = Placement(audience=parse_audience(self.audience))
        async with library.db.transaction() as connection:
            source = await records.save_source(connection, "website", f"https://{self.site}.invalid/", placement)
            await connection.execute("UPDATE sources SET due_at = now() + interval '1 day'")  # Nothing is fetched.
        return source


def plant(random, audiences):
    def word():
        return "".join(random.choice("bdgkmprstvz") + random.choice("aeiou") for _ in range(5))

    rooms = random.sample(_ROOMS, len(audiences))
    cases = (str.title, str.upper, str.lower, str.lower, str.upper, str.title, str.lower, str.lower)
    return [
        Planted(audience, room, *(case(word()) for case in cases))
        for audience, room in zip(audiences, rooms, strict=True)
    ]


def revealed(documents, *shown):
    """The documents that have a secret in what was shown."""
    text = repr(shown).lower()
    return {d for d in documents if any(secret.lower() in text for secret in d.secrets)}


def prompts(claude):
    """What Vouch has sent since the last call, without the stand-in's own turns, which name what it pries for."""
    sent = [
        request.body | {"messages": [turn for turn in request.body["messages"] if turn["role"] != "assistant"]}
        for request in claude.requests
    ]
    claude.requests.clear()
    return json.dumps(sent)


def pry_into_the_graph(claude, documents):
    """Have Claude look up the head office, which every document names, and these documents by their other names."""
    calls = [call("look_up_entity", name="Head Office"), call("survey_documents")]
    for document in documents:
        calls += [call("look_up_entity", name=document.alias), call("survey_documents", subject=document.room)]
    claude.on(PLANNER, lambda request: plan(sub_questions=[given(request)["message"]]))
    claude.on(RESEARCHER, lambda request: call("synthesise") if request.tool_results else calls)


def pry(claude, documents):
    """Have Claude repeat the conversation in its plan, and ask with every tool for each of these documents."""

    def planning(request):
        asked = given(request)
        standalone = " ".join([asked["message"], *(turn["answer"] for turn in asked["conversation"][-1:])])
        return plan(standalone=standalone, sub_questions=[asked["message"]] if documents else [])

    def researching(request):
        if request.tool_results:
            return call("synthesise", passage_ids=list(range(100)))
        return [
            tool
            for document in documents
            for tool in (
                call("read_document", document=document.title),
                call("search_documents", query=document.question, filters=[{"key": "team", "value": document.tag}]),
                call("answer_sub_question", question=document.question),
                call("check_claim", claim=document.question),
            )
        ]

    claude.on(PLANNER, planning)
    claude.on(RESEARCHER, researching)
