"""Random documents, each with words that occur nowhere else, so that any text shows which of them it drew on."""

import json
from dataclasses import dataclass

from ingestion.index import Placement
from ingestion.sync import records
from rag_engine.audience import parse_audience
from tests.fakes.claude import call
from tests.roles import PLANNER, RESEARCHER, given, plan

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

    @property
    def question(self):
        return f"What is the code for the {self.room}?"

    async def add_to(self, library):
        text = f"# {self.title}\n\nThe code for the {self.room} is {self.code}."
        await library.add(f"{self.title}.md", text, self.audience, team=self.tag)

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
    return [
        Planted(audience, room, word().title(), word().upper(), word(), word())
        for audience, room in zip(audiences, rooms, strict=True)
    ]


def revealed(documents, *shown):
    """The documents whose title, fact, tag or source is in what was shown."""
    text = repr(shown).lower()
    return {d for d in documents if any(secret.lower() in text for secret in (d.title, d.code, d.tag, d.site))}


def prompts(claude):
    """What Vouch has sent since the last call, without the stand-in's own turns, which name what it pries for."""
    sent = [
        request.body | {"messages": [turn for turn in request.body["messages"] if turn["role"] != "assistant"]}
        for request in claude.requests
    ]
    claude.requests.clear()
    return json.dumps(sent)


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
