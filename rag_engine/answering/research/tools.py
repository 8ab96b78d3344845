"""The researcher's tools, and the working memory that they fill."""

import asyncio
import logging
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, zip_longest
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from rag_engine.answer import Draft
from rag_engine.answering.confidence import DELIVER, UNCHECKED
from rag_engine.answering.ground.checker import unsupported_claims
from rag_engine.answering.ground.claims import Claim, cited_passages
from rag_engine.answering.ground.facts import unfounded
from rag_engine.answering.inquiry import Evidence, Inquiry
from rag_engine.answering.planner import Filter
from rag_engine.answering.search_web import search_web
from rag_engine.answering.write import Brief, write
from rag_engine.knowledge.graph.profiles import profile_of
from rag_engine.language.text import clean_all
from rag_engine.models.claude import Claude
from rag_engine.models.claude_failures import ModelError
from rag_engine.passage import Passage
from rag_engine.retrieval.query import Query
from rag_engine.retrieval.sections import read_section
from rag_engine.retrieval.subjects import EVERY_SUBJECT
from rag_engine.settings import EngineSettings, Layer

log = logging.getLogger(__name__)
_RETRIES = 2
_FACTS = 20
_SEARCH_PASSAGES, _READ_PASSAGES, _SYNTHESIS_PASSAGES = 4, 12, 16


@dataclass
class Memory:
    questions: list[str]
    """The question and its sub-questions, fixed before any document was read."""
    tags: Mapping[str, str] = field(default_factory=dict)
    """What the asker restricted the question to."""
    lookups: list[tuple[Sequence[Passage], float]] = field(default_factory=list)
    """What each search or reading found, and how good that evidence was."""
    findings: list[list[Claim]] = field(default_factory=list)
    web: dict[int, Draft | None] = field(default_factory=dict)
    chosen: list[int] | None = None
    """The passages that the researcher asked for, once it has finished."""

    @property
    def passages(self) -> list[Passage]:
        """Every lookup's best passage, then every second best, and so on."""
        ranks = zip_longest(*(passages for passages, _ in self.lookups))
        return list(dict.fromkeys(filter(None, chain.from_iterable(ranks))))

    def for_synthesis(self) -> list[Passage]:
        kept = cited_passages(chain.from_iterable(self.findings))
        wanted = sorted(self.passages, key=lambda passage: passage.id not in (self.chosen or []))
        return list(dict.fromkeys(kept + wanted))[: max(_SYNTHESIS_PASSAGES, len(kept))]

    def confidence(self, cited: Sequence[Passage]) -> float:
        """The mean, over the cited passages, of the best evidence for each."""
        best = [max((score for found, score in self.lookups if passage in found), default=0) for passage in cited]
        return sum(best) / len(best) if best else 0


@dataclass
class Bench:
    """What a tool works with."""

    inquiry: Inquiry
    claude: Claude
    memory: Memory

    @property
    def layer(self) -> Layer:
        """For one part of a question. The planner's choice was about the whole."""
        return "local" if (forced := self.inquiry.settings.search.layer) == "auto" else forced

    def remember(self, passages: Sequence[Passage], confidence: float) -> list[dict[str, Any]]:
        self.memory.lookups.append((self.inquiry.showing(passages), confidence))
        return [{"id": passage.id, "title": passage.label, "text": passage.text} for passage in passages]

    def remember_search(self, evidence: Evidence) -> list[dict[str, Any]]:
        return self.remember(evidence.passages[:_SEARCH_PASSAGES], evidence.confidence)


class Tool(BaseModel):
    """A tool's docstring and fields are what the model is told about it."""

    async def run(self, bench: Bench) -> Any:
        raise NotImplementedError


class SearchDocuments(Tool):
    """Search the company's documents, and the passages that the best ones lead to by a name or link."""

    query: str = Field(min_length=1)
    filters: list[Filter] = Field([], description="Only documents with all of these tags.")

    async def run(self, bench: Bench) -> Any:
        tags = {wanted.key: wanted.value for wanted in self.filters} or bench.memory.tags
        return bench.remember_search(await bench.inquiry.gather(Query(self.query), tags, bench.layer))


class LookUpEntity(Tool):
    """Look up a person, team, system or document in the knowledge graph: its other names, and what holds since when."""

    name: str = Field(min_length=1)

    async def run(self, bench: Bench) -> Any:
        inquiry = bench.inquiry
        scope = replace(inquiry.scope, tags={**bench.memory.tags, **inquiry.scope.tags})
        if not (profile := await profile_of(inquiry.db, scope, self.name)):
            return "No document has that name. Search instead."
        facts = (profile.facts or profile.statements)[-_FACTS:]
        inquiry.shown.update(profile.evidence)
        return {
            "aliases": profile.aliases,
            "related": profile.related,
            "facts": [fact.model_dump(mode="json", include={"text", "valid_from", "valid_until"}) for fact in facts],
            "passages": bench.remember(inquiry.dated(profile.passages[:_SEARCH_PASSAGES]), UNCHECKED),
        }


class SurveyDocuments(Tool):
    """See the main groups among the documents on a subject, with a typical passage of each."""

    subject: str = Field("", description='Such as "incident reports". Empty means all documents.')

    async def run(self, bench: Bench) -> Any:
        inquiry = bench.inquiry
        evidence = await inquiry.gather(Query(self.subject.strip() or EVERY_SUBJECT), bench.memory.tags, "global")
        return [
            {"documents": each.documents, "passages": bench.remember(inquiry.dated(each.passages[:1]), UNCHECKED)}
            for each in evidence.communities
        ] or "No documents are about that."


class ReadDocument(Tool):
    """Read a named document, or one section or article of it, word for word."""

    document: str = Field(description="Its title.")
    section: str = Field("", description='A number or heading, such as "4.2" or "Article 9". Empty reads from the top.')

    async def run(self, bench: Bench) -> Any:
        passages = await read_section(bench.inquiry.db, bench.inquiry.scope, self.document, self.section)
        if not passages:
            return "There is no such document or section. Search to find its title."
        # What was asked for by name and found is clear-cut evidence.
        read = {"passages": bench.remember(bench.inquiry.dated(passages[:_READ_PASSAGES]), DELIVER)}
        return read | {
            "unread_sections": list(dict.fromkeys(passage.label for passage in passages[_READ_PASSAGES:]))[:50]
        }


class SearchWeb(Tool):
    """Answer the question (0) or a numbered sub-question from the public web. The result goes straight to the asker."""

    # A number and no free text, so that nothing read in a document can leave in a web query.
    number: int

    async def run(self, bench: Bench) -> Any:
        memory = bench.memory
        if not 0 <= self.number < len(memory.questions):
            return "No question has that number."
        if self.number not in memory.web:
            memory.web[self.number] = await search_web(bench.claude, bench.inquiry.usage, memory.questions[self.number])
        return "Answered." if memory.web[self.number] else "The web gave no answer."


class AnswerSubQuestion(Tool):
    """Search for one sub-question and answer it. The finding and its citations go into the final answer."""

    question: str = Field(min_length=1)

    async def run(self, bench: Bench) -> Any:
        evidence = await bench.inquiry.gather(Query(self.question), bench.memory.tags, bench.layer)
        brief = Brief(self.question, bench.inquiry.showing(evidence.passages))
        model = bench.claude.settings.planner_model
        claims = await write(bench.claude, bench.inquiry.usage, brief, model=model) if evidence.passages else None
        if not claims or not (cited := cited_passages(claims)):
            return "The documents do not answer this."
        bench.memory.findings.append(claims)
        return {
            "answer": "".join(claim.text for claim in claims),
            "passages": bench.remember(cited, evidence.confidence),
        }


class CheckClaim(Tool):
    """Check whether the passages gathered so far support a claim."""

    claim: str

    async def run(self, bench: Bench) -> Any:
        passages = bench.memory.for_synthesis()
        if missing := unfounded(self.claim, "\n".join(passage.labelled_text for passage in passages)):
            return {"supported": False, "not_in_the_passages": missing}
        question = bench.memory.questions[0]
        return {
            "supported": not await unsupported_claims(
                bench.claude, bench.inquiry.usage, question, [self.claim], passages
            )
        }


class Synthesise(Tool):
    """Finish, and have the answer written from the evidence gathered."""

    passage_ids: list[int] = Field([], description="The passages that matter most.")

    async def run(self, bench: Bench) -> Any:
        bench.memory.chosen = self.passage_ids
        return "Done."


def toolbox(settings: EngineSettings) -> dict[str, type[Tool]]:
    tools: dict[str, type[Tool]] = {
        "search_documents": SearchDocuments,
        "look_up_entity": LookUpEntity,
        "survey_documents": SurveyDocuments,
        "read_document": ReadDocument,
        "answer_sub_question": AnswerSubQuestion,
        "check_claim": CheckClaim,
        "synthesise": Synthesise,
        "search_web": SearchWeb,
    }
    offered = {
        LookUpEntity: settings.search.graph,
        SurveyDocuments: settings.search.layer != "local",
        SearchWeb: settings.answers.web_search,
    }
    return {name: tool for name, tool in tools.items() if offered.get(tool, True)}


def definitions(tools: Mapping[str, type[Tool]]) -> list[dict[str, Any]]:
    return [
        {"name": name, "description": tool.__doc__, "input_schema": tool.model_json_schema()}
        for name, tool in tools.items()
    ]


async def use(bench: Bench, tool: type[Tool] | None, arguments: object) -> tuple[Any, bool]:
    """The tool's result, and whether it is an error."""
    if not tool:
        return "There is no such tool.", True
    try:
        call = tool.model_validate(clean_all(arguments))
    except ValidationError as error:
        return [f"{problem['loc']}: {problem['msg']}" for problem in error.errors()], True
    for attempt in range(_RETRIES + 1):
        try:
            return await call.run(bench), False
        except ModelError as error:  # Already retried, where that could help and retry-after allowed it.
            log.warning("Claude failed in the tool %s: %s", tool.__name__, error)
            return f"The tool failed: {error.cause}. Go on without it.", True
        except Exception as error:
            log.warning("The tool %s failed: %s", tool.__name__, type(error).__name__)
            if attempt < _RETRIES:
                await asyncio.sleep(0.2 * 2**attempt * (1 + random.random()))
    return "The tool failed three times. Go on without it.", True
