"""The steps that reply with no evidence: small talk, refusing and giving up. The planner words them if it can."""

from rag_engine.answer import Draft
from rag_engine.answering.planner import Plan
from rag_engine.language.links import without_links
from rag_engine.language.phrases import has_phrases, phrase, small_talk
from rag_engine.language.text import shorten


def small_talk_reply(question: str, plan: Plan | None) -> Draft:
    if plan and plan.route == "chitchat" and plan.reply.strip():
        return _planners_reply(plan)
    return Draft(text=small_talk(question) or phrase("hello", question))


def refusal(question: str, plan: Plan | None) -> Draft:
    if plan and plan.route == "harmful" and plan.reply.strip():
        return _planners_reply(plan)
    return Draft(text=phrase("refused", question))


def not_found_reply(question: str, plan: Plan | None) -> Draft:
    if plan and plan.route in ("documents", "web") and plan.reply.strip() and not has_phrases(question):
        return _planners_reply(plan)
    return Draft(text=phrase("not_found", question))


def _planners_reply(plan: Plan) -> Draft:
    return Draft(text=without_links(shorten(plan.reply.strip(), 500), ""))
