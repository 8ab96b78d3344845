"""The researcher's tools."""

import asyncio
import logging
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from rag_engine.answering.ground.checker import check_claims
from rag_engine.answering.ground.claims import Claim, cited_passages
from rag_engine.answering.inquiry import Inquiry, Interpretation
from rag_engine.answering.planner import Filter
from rag_engine.answering.research.memory import Memory
from rag_engine.answering.search import Evidence, find_evidence, narrowed, with_dated_titles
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
_SEARCH_PASSAGES = 4
_READ_PASSAGES = 12
_UNREAD_SECTIONS = 50


@dataclass(frozen=True)
class ToolContext:
    inquiry: Inquiry
    claude: Claude
    meaning: Interpretation
    memory: Memory

    async def search(self, text: str, tags: Mapping[str, str] | None = None, layer: Layer | None = None) -> Evidence:
        """For one part of a question. The planner's choice of layer was about the whole."""
        configured = self.inquiry.settings.search.layer
        default_layer = "local" if configured == "auto" else configured
        tags = tags or self.memory.tags
        return await find_evidence(self.inquiry, self.meaning, Query(text), tags, layer or default_layer)

    def remember(self, passages: Sequence[Passage]) -> list[dict[str, Any]]:
        """Keeps the passages for the writer, and gives them as the researcher is shown them."""
        self.inquiry.trace.note_shown(passages)
        self.memory.lookups.append(passages)
        return [{"id": passage.id, "title": passage.label, "text": passage.text} for passage in passages]

    def remember_search(self, evidence: Evidence) -> list[dict[str, Any]]:
        return self.remember(evidence.passages[:_SEARCH_PASSAGES])

    def remember_undated(self, passages: list[Passage]) -> list[dict[str, Any]]:
        """For passages that did not come from a search, which dates their titles itself."""
        return self.remember(with_dated_titles(passages, self.meaning.scope))


class Tool(BaseModel):
    """A tool's docstring and fields are what the model is told about it."""

    async def run(self, context: ToolContext) -> Any:
        raise NotImplementedError


class SearchDocuments(Tool):
    """Search the company's documents, and the passages that the best ones lead to by a name or link."""

    query: str = Field(min_length=1)
    filters: list[Filter] = Field([], description="Only documents with all of these tags.")

    async def run(self, context: ToolContext) -> Any:
        tags = {wanted.key: wanted.value for wanted in self.filters}
        return context.remember_search(await context.search(self.query, tags))


class LookUpEntity(Tool):
    """Look up a person, team, system or document in the knowledge graph: its other names, and what holds since when."""

    name: str = Field(min_length=1)

    async def run(self, context: ToolContext) -> Any:
        inquiry = context.inquiry
        profile = await profile_of(inquiry.db, narrowed(context.meaning.scope, context.memory.tags), self.name)
        if not profile:
            return "No document has that name. Search instead."
        facts = (profile.facts or profile.statements)[-_FACTS:]
        inquiry.trace.shown.update(profile.evidence)
        return {
            "aliases": profile.aliases,
            "related": profile.related,
            "facts": [fact.model_dump(mode="json", include={"text", "valid_from", "valid_until"}) for fact in facts],
            "passages": context.remember_undated(profile.passages[:_SEARCH_PASSAGES]),
        }


class SurveyDocuments(Tool):
    """See the main groups among the documents on a subject, with a typical passage of each."""

    subject: str = Field("", description='Such as "incident reports". Empty means all documents.')

    async def run(self, context: ToolContext) -> Any:
        evidence = await context.search(self.subject.strip() or EVERY_SUBJECT, layer="global")
        if not evidence.communities:
            return "No documents are about that."
        return [
            {"documents": community.documents, "passages": context.remember_undated(community.passages[:1])}
            for community in evidence.communities
        ]


class ReadDocument(Tool):
    """Read a named document, or one section or article of it, word for word."""

    document: str = Field(description="Its title.")
    section: str = Field("", description='A number or heading, such as "4.2" or "Article 9". Empty reads from the top.')

    async def run(self, context: ToolContext) -> Any:
        passages = await read_section(context.inquiry.db, context.meaning.scope, self.document, self.section)
        if not passages:
            return "There is no such document or section. Search to find its title."
        unread = list(dict.fromkeys(passage.label for passage in passages[_READ_PASSAGES:]))
        return {
            "passages": context.remember_undated(passages[:_READ_PASSAGES]),
            "unread_sections": unread[:_UNREAD_SECTIONS],
        }


class SearchWeb(Tool):
    """Answer the question (0) or a numbered sub-question from the public web. The result goes straight to the asker."""

    # A number and no free text, so that nothing read in a document can leave in a web query.
    number: int

    async def run(self, context: ToolContext) -> Any:
        memory = context.memory
        if not 0 <= self.number < len(memory.questions):
            return "No question has that number."
        if self.number not in memory.web:
            question = memory.questions[self.number]
            memory.web[self.number] = await search_web(context.claude, context.inquiry.trace.usage, question)
        return "Answered." if memory.web[self.number] else "The web gave no answer."


class AnswerSubQuestion(Tool):
    """Search for one sub-question and answer it. The finding and its citations go into the final answer."""

    question: str = Field(min_length=1)

    async def run(self, context: ToolContext) -> Any:
        claude, trace = context.claude, context.inquiry.trace
        evidence = await context.search(self.question)
        claims: list[Claim] = []
        if evidence.passages:
            trace.note_shown(evidence.passages)
            brief = Brief(self.question, evidence.passages)
            claims = await write(claude, trace.usage, brief, model=claude.settings.planner_model) or []
        cited = cited_passages(claims)
        if not cited:
            return "The documents do not answer this."
        context.memory.findings.append(claims)
        return {
            "answer": "".join(claim.text for claim in claims),
            "passages": context.remember(cited),
        }


class CheckClaim(Tool):
    """Check whether the passages gathered so far support a claim."""

    claim: str

    async def run(self, context: ToolContext) -> Any:
        memory, usage = context.memory, context.inquiry.trace.usage
        check = await check_claims(
            context.claude, usage, memory.questions[0], [Claim(self.claim)], memory.for_synthesis()
        )
        return {"supported": not check.flaws, "problems": check.flaws}


class Synthesise(Tool):
    """Finish, and have the answer written from the evidence gathered."""

    passage_ids: list[int] = Field([], description="The passages that matter most.")

    async def run(self, context: ToolContext) -> Any:
        context.memory.chosen = self.passage_ids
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
    if not settings.search.graph:
        del tools["look_up_entity"]
    if settings.search.layer == "local":
        del tools["survey_documents"]
    if not settings.searches_web:
        del tools["search_web"]
    return tools


def definitions(tools: Mapping[str, type[Tool]]) -> list[dict[str, Any]]:
    return [
        {"name": name, "description": tool.__doc__, "input_schema": tool.model_json_schema()}
        for name, tool in tools.items()
    ]


async def use(context: ToolContext, tool: type[Tool] | None, arguments: object) -> tuple[Any, bool]:
    """The tool's result, and whether it is an error."""
    if not tool:
        return "There is no such tool.", True
    try:
        call = tool.model_validate(clean_all(arguments))
    except ValidationError as error:
        return [f"{problem['loc']}: {problem['msg']}" for problem in error.errors()], True
    for attempt in range(_RETRIES + 1):
        try:
            return await call.run(context), False
        except ModelError as error:  # Already retried, where that could help and retry-after allowed it.
            log.warning("Claude failed in the tool %s: %s", tool.__name__, error)
            return f"The tool failed: {error.cause}. Go on without it.", True
        except Exception as error:
            log.warning("The tool %s failed: %s", tool.__name__, type(error).__name__)
            if attempt < _RETRIES:
                await asyncio.sleep(0.2 * 2**attempt * (1 + random.random()))
    return "The tool failed three times. Go on without it.", True
