"""Answers a question about the whole library from its communities: by map-reduce, or with no model as a list."""

import asyncio
from collections.abc import Sequence

from rag_engine.answer import Citation, Draft
from rag_engine.answering.ground.claims import cited_passages
from rag_engine.answering.inquiry import Evidence, Inquiry
from rag_engine.answering.research.tools import Memory
from rag_engine.answering.write import Brief, write
from rag_engine.language.sentences import units
from rag_engine.language.text import shorten
from rag_engine.models.claude import Claude, estimated_tokens
from rag_engine.passage import Passage, breadcrumb
from rag_engine.retrieval.clusters import KEY_DOCUMENTS
from rag_engine.retrieval.results import Community

_CALL_TOKENS = 600  # A prompt and a reply, without passages.
_LATER_CALLS = 4  # The answer and its check, and both again if the check fails.
_TITLE_CHARACTERS = 60
_MAX_CITATIONS = 20  # As many as Teams shows.


def list_topics(communities: Sequence[Community], lead: str) -> Draft:
    lines, citations = [], list[Citation]()
    for community in communities:
        label, named = shorten(community.label, _TITLE_CHARACTERS), []
        for passage in community.passages[: min(KEY_DOCUMENTS, _MAX_CITATIONS // len(communities))]:
            opening = [unit.text for unit in units(passage.text)[:3]]
            citations.append(Citation.of(passage, max(opening, key=len, default=passage.title)))
            section = passage.headings[:1] if community.documents < len(community.passages) else ()
            named.append(f"{shorten(breadcrumb(passage.title, section), _TITLE_CHARACTERS)} [{len(citations)}]")
        alone = named == [f"{label} [{len(citations)}]"]
        lines.append(f"• {named[0]}" if alone else f"• {label} ({community.documents}): {'; '.join(named)}")
    # A label draws on all the key documents, cited or not.
    documents = (passage.document_id for community in communities for passage in community.passages[:KEY_DOCUMENTS])
    return Draft(text="\n".join([lead, "", *lines]), citations=citations, evidence=frozenset(documents))


async def survey(inquiry: Inquiry, claude: Claude, evidence: Evidence) -> Memory:
    """The map step: the small model answers from each community. One that fails is left out."""
    memory, question = Memory([inquiry.query.text]), inquiry.query.text

    async def read(passages: list[Passage]) -> None:
        brief = Brief(question, inquiry.showing(passages), sample=True)
        call = write(claude, inquiry.usage, brief, model=inquiry.settings.claude.planner_model)
        if (claims := await inquiry.attempt("survey", call)) and cited_passages(claims):
            memory.findings.append(claims)
        memory.lookups.append((passages, evidence.confidence))

    groups = within_budget(evidence.communities, inquiry.settings.answers.global_tokens)
    await asyncio.gather(*(read(inquiry.dated(group)) for group in groups))
    inquiry.note("survey", f"communities: {len(groups)}, passages: {sum(map(len, groups))}")
    return memory


def within_budget(communities: Sequence[Community], tokens: int) -> list[list[Passage]]:
    """Every community's best passage, then every second best, and so on while the worst case stays in the budget."""
    groups: list[list[Passage]] = [[] for _ in communities]
    left = tokens - _LATER_CALLS * _CALL_TOKENS
    for rank in range(max(len(community.passages) for community in communities)):
        for group, community in zip(groups, communities, strict=True):
            for passage in community.passages[rank : rank + 1]:
                cost = (1 + _LATER_CALLS) * estimated_tokens(passage.labelled_text) + (0 if group else _CALL_TOKENS)
                if cost <= left:
                    group.append(passage)
                    left -= cost
    return [group for group in groups if group]
