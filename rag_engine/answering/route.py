"""Chooses how to answer a planned question. Clear-cut evidence overrules a plan that would ignore the documents."""

from typing import Literal

from rag_engine.answering.confidence import DELIVER
from rag_engine.answering.planner import Plan
from rag_engine.answering.search import Evidence

Route = Literal["small_talk", "search_web", "survey", "research", "grade"]


def choose_route(plan: Plan | None, evidence: Evidence, *, web_search: bool) -> Route:
    clear_cut = evidence.confidence >= DELIVER
    # A follow-up owes its evidence to the question before it, which says nothing about this message.
    if plan and plan.route == "chitchat" and (not clear_cut or evidence.query.context):
        return "small_talk"
    if plan and plan.route == "web" and web_search and not clear_cut:
        return "search_web"
    if evidence.communities:
        return "survey"
    if plan and plan.complexity == "complex":
        return "research"
    return "grade"
