"""Answers a question about the whole library from its communities, by map-reduce."""

import asyncio
from collections.abc import Sequence

from rag_engine.answering.ground.claims import cited_passages
from rag_engine.answering.inquiry import Inquiry, Interpretation
from rag_engine.answering.research.memory import Memory
from rag_engine.answering.search import Evidence, with_dated_titles
from rag_engine.answering.write import Brief, write
from rag_engine.models.claude import Claude, estimated_tokens
from rag_engine.passage import Passage
from rag_engine.retrieval.results import Community

_CALL_TOKENS = 1000  # A prompt and a reply, without passages.
_LATER_CALLS = 4  # The answer and its check, and both again if the check fails.


async def survey(inquiry: Inquiry, claude: Claude, meaning: Interpretation, evidence: Evidence) -> Memory:
    """The map step: the small model answers from each community. One that fails is left out."""
    trace = inquiry.trace
    question = meaning.query.text
    memory = Memory([question])

    async def read(passages: list[Passage]) -> None:
        trace.note_shown(passages)
        call = write(claude, trace.usage, Brief(question, passages, sample=True), model=claude.settings.planner_model)
        claims = await trace.attempt("survey", call)
        if claims and cited_passages(claims):
            memory.findings.append(claims)
        memory.lookups.append(passages)

    spent = trace.usage.input_tokens + trace.usage.output_tokens
    groups = within_budget(evidence.communities, inquiry.settings.answers.global_tokens - spent)
    await asyncio.gather(*(read(with_dated_titles(group, meaning.scope)) for group in groups))
    trace.note("survey", f"communities: {len(groups)}, passages: {sum(map(len, groups))}")
    return memory


def within_budget(communities: Sequence[Community], tokens: int) -> list[list[Passage]]:
    """Every community's best passage, then every second best, and so on while the worst case stays in the budget."""
    groups: list[list[Passage]] = [[] for _ in communities]
    left = tokens - _LATER_CALLS * _CALL_TOKENS
    for rank in range(max(len(community.passages) for community in communities)):
        for group, community in zip(groups, communities, strict=True):
            if rank >= len(community.passages):
                continue
            passage = community.passages[rank]
            cost = (1 + _LATER_CALLS) * estimated_tokens(passage.labelled_text)
            if not group:
                cost += _CALL_TOKENS
            if cost <= left:
                group.append(passage)
                left -= cost
    return [group for group in groups if group]
