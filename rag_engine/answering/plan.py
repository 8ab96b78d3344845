"""Plans a question while the first search is already running."""

import asyncio
from dataclasses import replace

from rag_engine.answering.as_of import at_its_date
from rag_engine.answering.confidence import DELIVER, DOUBTFUL, USABLE
from rag_engine.answering.inquiry import Inquiry, Interpretation
from rag_engine.answering.planner import Plan, make_plan
from rag_engine.answering.research.memory import interleaved
from rag_engine.answering.search import Evidence, find_evidence
from rag_engine.audience import Viewer
from rag_engine.language.dates import read_day
from rag_engine.models.claude import Claude
from rag_engine.retrieval.query import Query
from rag_engine.retrieval.sections import readable_tags
from rag_engine.retrieval.subjects import EVERY_SUBJECT


async def plan_and_search(inquiry: Inquiry, claude: Claude, meaning: Interpretation) -> tuple[Interpretation, Evidence]:
    """The question as the planner understood it, and the evidence for that."""
    planning = asyncio.create_task(_plan(inquiry, claude, meaning.scope.viewer))
    try:
        evidence = await find_evidence(inquiry, meaning)
        plan = await planning
    finally:
        planning.cancel()
    if not plan:
        return await at_its_date(inquiry, meaning, evidence)
    meaning = replace(meaning, plan=plan)
    if plan.route in ("chitchat", "harmful"):
        return meaning, evidence
    meaning, evidence = await _follow(inquiry, plan, meaning, evidence)
    if plan.route == "web":
        return meaning, evidence
    meaning, evidence = await at_its_date(inquiry, meaning, evidence, read_day(plan.as_of))
    if plan.layer == meaning.layer == "global" and evidence.confidence < DOUBTFUL:
        # "What keeps going wrong?" has no subject that picks out documents, so it is about them all.
        evidence = await find_evidence(inquiry, meaning, Query(EVERY_SUBJECT), evidence.tags, "global")
    if plan.complexity == "simple" and not evidence.communities:
        evidence = await _with_searches(inquiry, meaning, plan.searches, evidence)
    return meaning, evidence


async def _plan(inquiry: Inquiry, claude: Claude, viewer: Viewer) -> Plan | None:
    trace = inquiry.trace
    for turn in inquiry.history:
        trace.shown.update(turn.evidence)
    tags = await readable_tags(inquiry.db, viewer)
    call = make_plan(inquiry.settings, claude, trace.usage, inquiry.question, inquiry.history, tags)
    plan = await trace.attempt("plan", call)
    if not plan:
        return None
    if claude.settings.citation_mode == "plain":
        plan.reply = ""  # Nothing checks it, and a weak model makes up an answer there.
    trace.note("plan", f"{plan.route}, {plan.complexity}, {plan.layer}")
    return plan


async def _follow(
    inquiry: Inquiry, plan: Plan, first: Interpretation, evidence: Evidence
) -> tuple[Interpretation, Evidence]:
    """Takes the plan's wording, layer and filters, and searches again if they differ from the first search's."""
    planned = first
    if plan.standalone != inquiry.question:
        planned = replace(planned, query=Query(plan.standalone))
    if inquiry.settings.search.layer == "auto":
        planned = replace(planned, layer=plan.layer)
    if plan.filters:
        filtered = await find_evidence(inquiry, planned, tags={wanted.key: wanted.value for wanted in plan.filters})
        if filtered.confidence >= USABLE:
            return planned, filtered
    if planned.query != first.query or planned.layer != first.layer:
        evidence = await find_evidence(inquiry, planned)
    return planned, evidence


async def _with_searches(inquiry: Inquiry, meaning: Interpretation, searches: list[str], first: Evidence) -> Evidence:
    """Adds what the planner's wording finds, for each thing that was asked. The best search gives the score."""
    if len(searches) <= 1 and first.confidence >= DELIVER:
        return first
    queries = [Query(text) for text in searches if text != first.query.text]
    found = await asyncio.gather(*(find_evidence(inquiry, meaning, query, first.tags) for query in queries))
    ranked = sorted([first, *found], key=lambda evidence: evidence.confidence, reverse=True)
    return replace(ranked[0], passages=interleaved(evidence.passages for evidence in ranked))
