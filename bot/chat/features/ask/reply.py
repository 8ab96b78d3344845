"""The message that gives an answer. It follows the answer's review, so it changes over time."""

from dataclasses import dataclass
from typing import Literal
from uuid import UUID

from bot.chat import audiences
from bot.chat.cards import Button, Card, Note
from bot.chat.features import notices
from bot.chat.features.ask import phrases
from bot.chat.features.reviews import cards, referrals, sharing
from bot.chat.features.reviews import phrases as review_phrases
from bot.chat.features.reviews.messages import readable_record
from bot.chat.features.reviews.reviewers import may_decide, policy_for
from bot.chat.features.topics.store import topic_of_answer
from bot.chat.queue.limits import describe_duration
from bot.chat.queue.outbox import Envelope, Message
from bot.chat.sections import source_buttons
from bot.services import Services
from rag_engine.answer import Answer
from rag_engine.audience import Identity
from rag_engine.knowledge import Record, find_verified, record_as_given
from rag_engine.language import shorten


@dataclass(frozen=True)
class _Experts:
    exist: bool
    include_asker: bool
    whereabouts: Card | None
    """Who has the question, while it is with them."""


class AnswerReply(Message):
    kind = "answer"
    answer: UUID
    limited: bool = False
    """The asker may read more than the place where it is shown."""
    note: str | None = None
    """Shown until the message first changes."""
    found: bool = False
    """The question was in another message than the one that called Vouch."""
    notice: Literal["correction", "late"] | None = None

    @property
    def answer_id(self) -> UUID:
        return self.answer

    @property
    def may_be_late(self) -> bool:
        return not self.notice

    async def render(self, services: Services, envelope: Envelope) -> Card | None:
        if envelope.address.quiet:  # If a reviewer answers it, that is a message of its own.
            return None
        record = await self._record(services, envelope)
        if not record:
            return Card(text=review_phrases.ANSWER_GONE)
        experts = await _experts(services, record, envelope.address.conversation.place)
        card = _answer_card(record, limited=self.limited, experts=experts)
        if record.undecided and not (record.withheld or record.outdated):
            card.notes[:0] = await _author_of_similar(services, record)
        if sharing.decided_in_place(record) and not record.has_separate_verdict:
            await sharing.add_next_steps(services.db, card, record)
        if self.found:
            card.notes.insert(0, Note(text=phrases.FOUND.format(question=shorten(record.answer.question, 200))))
        if self.notice:
            await notices.mark_as_notice(services.db, card, self.notice, record)
        if envelope.first and self.note:
            card.notes.append(Note(text=self.note))
        if envelope.late_by:
            card.notes.append(Note(text=phrases.LATE.format(age=describe_duration(envelope.late_by))))
        if card.sources and services.settings.answers.disclaimer:
            card.notes.append(Note(text=services.settings.answers.disclaimer))
        return card

    async def _record(self, services: Services, envelope: Envelope) -> Record | None:
        """A prompt reply is for the viewer that it was written for. Otherwise people may have come or gone."""
        if not envelope.late_by:
            return await record_as_given(services.db, self.answer)
        viewer = await audiences.viewer_in(services, envelope.address.person, envelope.address.conversation)
        return await readable_record(services.db, viewer, self.answer)


async def _experts(services: Services, record: Record, place: Identity) -> _Experts:
    topic = await topic_of_answer(services.db, record.answer.id)
    is_referred = record.review == "open" and bool(record.reason)
    return _Experts(
        exist=bool(topic or policy_for(services.settings, place).reviewers),
        include_asker=bool(record.asker and await may_decide(services, record.asker, place, topic)),
        whereabouts=await referrals.whereabouts(services, record) if is_referred else None,
    )


async def _author_of_similar(services: Services, record: Record) -> list[Note]:
    similar = record.answer.similar_id
    verified = await find_verified(services.db, record.viewer, str(similar)) if similar else None
    if not verified:
        return []
    by = Identity.from_key(verified.verified_by) if verified.verified_by else None
    return [cards.signed_note(phrases.SIMILAR_BY, by, mention=False)]


def _answer_card(record: Record, *, limited: bool, experts: _Experts) -> Card:
    if record.withheld and record.review != "rejected":
        return experts.whereabouts or _withheld_card(record)
    if record.has_separate_verdict:
        return _card_above_verdict(record)
    card = cards.verdict_card(record)
    may_refer = experts.exist and record.may_be_referred and not experts.whereabouts
    expert = [cards.expert_button(record)] if may_refer else []
    if record.review == "rejected" and not record.outdated:
        card.text = review_phrases.AFTER_REJECTION  # Its note says that it was rejected, and by whom.
        card.buttons += expert
    if record.outdated or record.review in review_phrases.WITHDRAWN:
        return card
    answer = record.answer
    target = str(answer.id)
    if record.undecided and answer.is_draft:
        _offer_decision(card, record, expert, is_reviewer=experts.include_asker)
    elif answer.status == "not_found":
        card.buttons += expert
    if experts.whereabouts:
        card.notes += [Note(text=experts.whereabouts.text), *experts.whereabouts.notes]
    card.buttons += source_buttons("show_sources", target, card.sources)
    if answer.status not in ("chitchat", "refused"):
        card.buttons.append(Button(action="why", label="Why this answer?", target=target))
    if limited:
        card.notes.append(Note(text=phrases.LIMITED))
        card.buttons.append(Button(action="ask_privately", label="Answer me privately", target=target))
    return card


def doubt_about(answer: Answer) -> str:
    """The banner over a draft or a caution."""
    if answer.status == "needs_review":
        return review_phrases.DRAFT
    return review_phrases.CAUTION if answer.citations else review_phrases.MAY_NOT_FIT


def _offer_decision(card: Card, record: Record, expert: list[Button], *, is_reviewer: bool) -> None:
    is_draft = record.answer.status == "needs_review"
    card.banner = doubt_about(record.answer)
    card.notes.append(Note(text=review_phrases.WHAT_BUTTONS_DO))
    decisions = cards.draft_buttons(record) if is_draft else cards.caution_buttons(record)
    if is_reviewer or not expert:
        card.buttons += [*decisions, *expert]
        return
    # Someone who had to ask can seldom judge the answer.
    expert[0].style, decisions[0].style = "primary", None
    card.notes.append(Note(text=review_phrases.OR_ASK_AN_EXPERT))
    card.buttons += [*expert, *decisions]


def _withheld_card(record: Record) -> Card:
    if record.review == "lapsed":
        return Card(text=review_phrases.UNANSWERED)
    return Card(text=review_phrases.WITHDRAWN[record.review or ""], withdrawn=True)


def _card_above_verdict(record: Record) -> Card:
    if record.held or record.joined_to or not record.answer.citations:
        return Card(text=review_phrases.VERDICT_BELOW)
    card = cards.original_card(record)
    if record.review != "approved" or record.outdated:
        card.banner = review_phrases.OUTDATED
    return card
