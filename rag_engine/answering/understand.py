"""Plans a question while the first search is already running."""

import asyncio

from rag_engine.answer import Draft
from rag_engine.answering.as_of import at_its_date
from rag_engine.answering.confidence import DOUBTFUL, USABLE
from rag_engine.answering.inquiry import Evidence, Inquiry
from rag_engine.answering.planner import Plan, make_plan
from rag_engine.language.dates import read_day
from rag_engine.language.links import without_links
from rag_engine.language.phrases import Phrase, language_of, phrase
from rag_engine.language.text import shorten
from rag_engine.models.claude import Claude
from rag_engine.retrieval.query import Query
from rag_engine.retrieval.sections import readable_tags
from rag_engine.retrieval.subjects import EVERY_SUBJECT


async def plan_and_search(inquiry: Inquiry, claude: Claude) -> tuple[Plan | None, Evidence]:
    """The plan, unless the planner failed, and the evidence for the question as the planner understood it."""
    planning = asyncio.create_task(_plan(inquiry, claude))
    try:
        evidence = await inquiry.gather(inquiry.query)
        plan = await planning
    finally:
        planning.cancel()
    if not plan:
        return plan, await at_its_date(inquiry, evidence)
    if plan.route in ("chitchat", "harmful"):
        return plan, evidence
    if plan.standalone != inquiry.question:
        inquiry.query = Query(plan.standalone)
    searched = inquiry.layer
    if inquiry.settings.search.layer == "auto":
        inquiry.layer = plan.layer
    tags = {wanted.key: wanted.value for wanted in plan.filters}
    if tags and (filtered := await inquiry.gather(inquiry.query, tags)).confidence >= USABLE:
        evidence = filtered
    elif (evidence.query, searched) != (inquiry.query, inquiry.layer):
        evidence = await inquiry.gather(inquiry.query)
    if plan.route == "web":
        return plan, evidence
    evidence = await at_its_date(inquiry, evidence, read_day(plan.as_of))
    if plan.layer == inquiry.layer == "global" and evidence.confidence < DOUBTFUL:
        # "What keeps going wrong?" has no subject that picks out documents, so it is about them all.
        evidence = await inquiry.gather(Query(EVERY_SUBJECT), evidence.tags, "global")
    return plan, evidence


def own_words(name: Phrase, question: str, plan: Plan | None) -> Draft:
    """A reply with no evidence behind it. The planner words it, unless a fixed sentence will do."""
    expected = {"hello": ("chitchat",), "refused": ("harmful",)}.get(name, ("documents", "web"))
    fixed_will_do = name == "not_found" and language_of(question, votes=3)  # Neighbouring languages share words.
    if plan and plan.route in expected and plan.reply.strip() and not fixed_will_do:
        return Draft(text=without_links(shorten(plan.reply.strip(), 500), ""))
    return Draft(text=phrase(name, question))


async def _plan(inquiry: Inquiry, claude: Claude) -> Plan | None:
    inquiry.shown.update(*(turn.evidence for turn in inquiry.history))
    tags = await readable_tags(inquiry.db, inquiry.scope.viewer)
    plan = await inquiry.attempt("plan", make_plan(claude, inquiry.usage, inquiry.question, inquiry.history, tags))
    if plan and inquiry.settings.claude.citation_mode == "plain":
        plan.reply = ""  # Nothing checks it, and a weak model makes up an answer there.
    if plan:
        inquiry.note("plan", f"{plan.route}, {plan.complexity}, {plan.layer}")
    return plan
