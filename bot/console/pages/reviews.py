"""The reviews that wait for a decision: their list, each beside its evidence, and the decisions."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Self
from uuid import UUID

from aiohttp import web
from yarl import URL

from bot.chat.cards import Card
from bot.chat.features.reviews import backlog, cards, decisions, phrases
from bot.chat.features.reviews.backlog import PlacedGroup, Selection
from bot.chat.features.reviews.decisions import AlreadyDecided, Outcome, Review
from bot.chat.features.reviews.evidence import evidence_of
from bot.chat.features.reviews.remit import Remit
from bot.chat.features.reviews.sharing import add_next_steps
from bot.chat.features.reviews.sources import NO_SOURCE
from bot.chat.features.reviews.verdicts import Choice
from bot.chat.features.topics.store import topic_of_answer
from bot.console.routes import Action, Page
from bot.console.templates import ago, count
from bot.console.visit import NotFound, Visit
from rag_engine.answer import Citation
from rag_engine.errors import VouchError
from rag_engine.knowledge import Record, find_verified
from rag_engine.language import shorten

_LIST = "/console/reviews"
_DONE = {"approved": "Approved", "revised": "Answered", "rejected": "Rejected", "superseded": "Searched again for"}
_RECORDED = {
    "approved": "Approved a draft",
    "revised": "Revised a draft",
    "rejected": "Rejected a draft",
    "superseded": "Had a question answered again",
}
_GONE = "This review is gone, or is no longer yours to decide. A document behind it may have been removed."


@dataclass(frozen=True)
class Queue:
    """The visitor's reviews, under the filters in the address."""

    visit: Visit
    remit: Remit
    selection: Selection

    @classmethod
    async def of(cls, visit: Visit) -> Self:
        query, topic = visit.query, _id_in(visit, "topic")
        selection = Selection("lapsed" if query.get("expired") else "open", topic, query.get("channel") or None)
        return cls(visit, await Remit.of(visit.services, visit.operator.person, visit.viewer), selection)

    @property
    def last(self) -> UUID | None:
        """The review that was decided just before this page."""
        return _id_in(self.visit, "last")

    def link(self, *path: object, **more: str) -> str:
        """An address below the list's, which keeps the filters."""
        kept = {name: value for name, value in self.visit.query.items() if name in ("expired", "topic", "channel")}
        return str(URL("/".join([_LIST, *map(str, path)])).with_query(kept | more))

    async def review(self) -> Review:
        review = await decisions.find_review(self.visit.services.db, self.remit, self.visit.id())
        if not review:
            raise VouchError(_GONE) if self.visit.form.get("text") else NotFound(_GONE)  # The first keeps their text.
        return review

    async def groups_of(self, answers: list[UUID]) -> dict[UUID, PlacedGroup]:
        groups = await backlog.groups_of(self.visit.services.db, self.remit, self.selection, answers)
        return {answer: group for group in groups for answer in group.answers}

    async def after(self, decided: UUID, position: int) -> str:
        """The review that has moved up to this position. After the last, it is those that were skipped."""
        for offset in dict.fromkeys([position - 1, 0]):
            if groups := await backlog.list_groups(self.visit.services.db, self.remit, self.selection, 1, offset):
                return self.link(groups[0].id, last=str(decided))
        return self.link(last=str(decided))


async def index(visit: Visit) -> web.Response:
    queue, db, paging = await Queue.of(visit), visit.services.db, visit.paging
    groups, summary = await asyncio.gather(
        backlog.list_groups(db, queue.remit, queue.selection, paging.limit, paging.offset),
        backlog.summarise(db, queue.remit, queue.selection),
    )
    return await visit.render("reviews/index.html", queue=queue, groups=paging.of(groups), summary=summary)


async def show(visit: Visit) -> web.Response:
    queue, db = await Queue.of(visit), visit.services.db
    review = await queue.review()
    record, answer = review.record, review.record.answer
    group = (await queue.groups_of([answer.id])).get(answer.id)
    card, evidence = Card(text=""), []
    if not review.question_alone:
        card = cards.verdict_card(record)
        card.notes = []
        await add_next_steps(db, card, record)
        evidence = await evidence_of(db, visit.viewer, record.sources, answer.as_of)
    return await visit.render(
        "reviews/show.html",
        queue=queue,
        review=review,
        group=group,
        following=[] if group else await backlog.list_groups(db, queue.remit, queue.selection, 1),
        voices=await backlog.voices_in(db, queue.remit, group.answers if group else [answer.id]),
        topic=await topic_of_answer(db, answer.id),
        card=card,
        verified=await find_verified(db, visit.viewer, str(record.verified_id)) if record.verified_id else None,
        evidence=evidence,
        verdict=None if record.undecided else await _who_decided(visit, record),
        revision="" if review.question_alone else cards.revision_input(record).initial,
        wording=cards.wording_input(record).initial,
    )


async def decide(visit: Visit) -> web.Response:
    queue, form = await Queue.of(visit), visit.form
    review = await queue.review()
    answer = review.record.answer.id
    choice = _choice(visit, "approve", "revise", "search_again", "reject")
    group = (await queue.groups_of([answer])).get(answer)
    try:
        outcome = await decisions.decide_group(
            visit.services,
            queue.remit,
            review,
            group.answers if group else [],
            choice,
            form.get("text" if choice == "revise" else "hint", ""),
            source=_source(visit),
            share_as=form.get("question", "") if form.get("share") else None,
        )
    except AlreadyDecided as late:
        raise VouchError(f"{await _who_decided(visit, late.record)} Yours was not saved.") from None
    return await visit.done(
        _RECORDED[outcome.verdict.state],
        link=f"{_LIST}/{answer}",
        message=_receipt(review, outcome),
        to=await queue.after(answer, group.position if group else 1),
    )


async def decide_many(visit: Visit) -> web.Response:
    queue = await Queue.of(visit)
    choice = _choice(visit, "approve", "reject")
    try:
        answers = list(dict.fromkeys(map(UUID, visit.form.getall("review", []))))
    except ValueError:
        raise NotFound from None
    if not 0 < len(answers) <= visit.paging.size:
        raise VouchError(f"Tick the questions to {choice}, up to {visit.paging.size} at a time.")
    groups = await queue.groups_of(answers)
    states: Counter[str] = Counter()
    remarks = []
    for answer in answers:
        review = await decisions.find_review(visit.services.db, queue.remit, answer)
        if not review:
            remarks.append(_GONE)
            continue
        members = groups[answer].answers if answer in groups else []
        try:
            outcome = await decisions.decide_group(visit.services, queue.remit, review, members, choice)
        except AlreadyDecided as late:
            remarks.append(f"{_quoted(review)}: {await _who_decided(visit, late.record)}")
        except VouchError as error:
            remarks.append(f"{_quoted(review)}: {error}")
        else:
            states[outcome.verdict.state] += 1
            await visit.record(_RECORDED[outcome.verdict.state], link=f"{_LIST}/{answer}")
            if outcome.verdict.stale or outcome.left:
                remarks.append(_receipt(review, outcome))
    lines = [f"{_DONE[state]} {count(number, 'question')}." for state, number in states.items()]
    message = "\n".join([*lines, *dict.fromkeys(remarks)])
    if not states:
        raise VouchError(message)
    return await visit.redirect(message, queue.link())


async def share(visit: Visit) -> web.Response:
    queue = await Queue.of(visit)
    await decisions.share(visit.services, queue.remit, await queue.review(), visit.form.get("question", ""))
    return await visit.done("Shared an answer as verified", link=f"{_LIST}/{visit.id()}", message=phrases.SHARED)


async def change_source(visit: Visit) -> web.Response:
    queue = await Queue.of(visit)
    cited = await decisions.change_source(
        visit.services, queue.remit, await queue.review(), visit.form.get("title", "")
    )
    return await visit.done("Changed an answer's source", link=f"{_LIST}/{visit.id()}", message=_sources(cited))


def _id_in(visit: Visit, name: str) -> UUID | None:
    with suppress(ValueError):
        return UUID(visit.query.get(name, ""))
    return None


def _choice(visit: Visit, *offered: Choice) -> Choice:
    if (choice := visit.form.get("choice")) not in offered:
        raise VouchError("That is not a decision. Use one of the page's buttons.")
    return choice


def _source(visit: Visit) -> str | None:
    """As `Sourcing.support` takes it. A typed title goes before the menu."""
    chosen = visit.form.get("title", "").strip() or visit.form.get("source")
    if visit.form.get("source") == chosen == "none":
        return NO_SOURCE
    return chosen or None


async def _who_decided(visit: Visit, record: Record) -> str:
    if record.outdated and record.review == "superseded" and not record.decided_by:
        return phrases.OVERTAKEN
    who = await visit.names.of(record.decided_by) if record.decided_by else phrases.TERMINAL_USER
    when = f" {ago(record.decided_at)}" if record.decided_at else ""
    return f"{phrases.VERDICTS[record.review or '']} {who}{when}."


def _quoted(review: Review) -> str:
    return f"“{shorten(' '.join(review.question.split()), 80)}”"


def _sources(citations: Sequence[Citation]) -> str:
    titles = dict.fromkeys(cited.title for cited in citations)
    return f"It cites {'; '.join(titles) or 'no document'}."


def _receipt(review: Review, outcome: Outcome) -> str:
    verdict = outcome.verdict
    if verdict.stale:
        return f"The documents behind {_quoted(review)} have changed, so Vouch is answering it again."
    for_all = f", which was asked {outcome.closed} times" if outcome.closed > 1 and not outcome.left else ""
    sentences = [f"{_DONE[verdict.state]} {_quoted(review)}{for_all}."]
    if verdict.state == "revised" and outcome.sources is not None:
        sentences.append(_sources(outcome.sources))
    if verdict.state == "superseded":
        sentences.append("If Vouch is still unsure, the new draft will come here.")
    elif outcome.left:
        sentences.append(f"It stays in the list for {count(outcome.left, 'asker')} whom this did not reach.")
    return " ".join(sentences)


ROUTES = [
    Page("/reviews", index),
    Action("/reviews/decide", decide_many),
    Page("/reviews/{id}", show),
    Action("/reviews/{id}/decide", decide),
    Action("/reviews/{id}/share", share),
    Action("/reviews/{id}/source", change_source),
]
