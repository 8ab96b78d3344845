"""The steps that reply with no evidence: small talk, refusing and giving up. The planner words them if it can."""

from collections.abc import Sequence
from uuid import UUID

from rag_engine.answer import Draft
from rag_engine.answering.inquiry import Inquiry
from rag_engine.answering.planner import Plan
from rag_engine.language.identify import foreign_language
from rag_engine.language.inline_links import linked, without_targets
from rag_engine.language.links import without_links
from rag_engine.language.phrases import has_phrases, phrase, small_talk
from rag_engine.language.text import shorten
from rag_engine.passage import Passage, breadcrumb

_CLOSEST_PAGES = 3


def small_talk_reply(question: str, plan: Plan | None) -> Draft:
    if plan and plan.route == "chitchat" and plan.reply.strip():
        return _planners_reply(plan)
    return Draft(text=small_talk(question) or phrase("hello", question))


def refusal(question: str, plan: Plan | None) -> Draft:
    if plan and plan.route == "harmful" and plan.reply.strip():
        return _planners_reply(plan)
    return Draft(text=phrase("refused", question))


def not_found_reply(
    inquiry: Inquiry, plan: Plan | None, closest: Sequence[Passage] = (), *, indexing: bool = False
) -> Draft:
    """Names the closest pages, and cites none of them."""
    question = inquiry.question
    if not plan and cannot_match(inquiry, closest):
        return Draft(text=phrase("other_language", question))
    draft = Draft(text=phrase("not_found", question))
    if indexing:
        draft = Draft(text=f"{draft.text} {phrase('indexing', question)}")
    if plan and plan.route in ("documents", "web") and plan.reply.strip() and not has_phrases(question):
        return _planners_reply(plan)  # In a language for which Vouch has no words to introduce the pages.
    pages: dict[UUID, Passage] = {}
    for passage in closest:
        if len(pages) < _CLOSEST_PAGES:
            pages.setdefault(passage.document_id, passage)
    if not pages:
        return draft
    lines = [f"{draft.text} {phrase('closest', question)}", *dict.fromkeys(map(_listed, pages.values()))]
    return Draft(text="\n".join(lines), evidence=frozenset(pages))


def cannot_match(inquiry: Inquiry, closest: Sequence[Passage]) -> bool:
    """Whether the question is in another language than the documents, and the embedder knows only one."""
    if inquiry.search_context.index.embedder.is_multilingual:
        return False
    return foreign_language(inquiry.question, (passage.text for passage in closest))


def _listed(passage: Passage) -> str:
    name = shorten(without_targets(breadcrumb(passage.title, passage.headings[-1:])), 100)
    return f"• {linked(name, passage.url or '')}"


def _planners_reply(plan: Plan) -> Draft:
    return Draft(text=without_links(shorten(plan.reply.strip(), 500), ""))
