"""Turns an outbox row into a card at the moment of sending, for those who will see it then."""

from bot.chat import audiences, phrases, verifications, views
from bot.chat.cards import Card, Note
from bot.chat.limits import describe_duration
from bot.chat.outbox import Entry
from bot.chat.panels import panel_for
from bot.services import Services
from rag_engine.audience import COMPANY
from rag_engine.knowledge.answers import Record, load_record, record_as_given


async def compose(services: Services, entry: Entry, *, first: bool, late_by: float | None) -> Card:
    address, subject = entry.address, entry.answer_id or entry.subject
    if not subject:
        return Card(text=phrases.FAILED)
    record = None if entry.topic == "lapse" else await record_as_given(services.db, subject)
    # A prompt reply is for the viewer that it was written for. Otherwise people may have come or gone.
    if late_by or entry.topic not in (None, "invitation", "unanswered"):
        viewer = await audiences.viewer_in(services, address.person, address.conversation)
        if entry.topic in ("review", "reminder", "lapse") and COMPANY not in viewer.audiences:
            return Card(text=phrases.ANSWER_GONE)
        if entry.topic == "lapse":
            return await verifications.lapse_card(services, viewer, subject, entry.key)
        record = record and await load_record(services.db, viewer, subject)
    if not record:
        return Card(text=phrases.ANSWER_GONE)
    match entry.topic:
        case "review" | "reminder":
            [joined] = await services.db.all("SELECT count(*) FROM reviews WHERE joined_to = %s", [subject])
            return views.review_card(record, joined=joined["count"], reminder=entry.topic == "reminder")
        case "invitation":
            return views.invitation_card(record)
        case "unanswered":
            return Card(text=phrases.UNANSWERED)
        case "verdict":
            card = views.verdict_card(record, mention=False)
            card.text = phrases.REJECTED_BY_REVIEWER if record.review == "rejected" else card.text
        case _:
            card = _reply(services, entry, record, first=first, late_by=late_by)
    if services.settings.answers.disclaimer and card.sources:
        card.notes.append(Note(text=services.settings.answers.disclaimer))
    return card


def _reply(services: Services, entry: Entry, record: Record, *, first: bool, late_by: float | None) -> Card:
    memo, experts = entry.memo or {}, bool(panel_for(services, entry.address.conversation.place).reviewers)
    card = views.answer_card(record, limited=bool(memo.get("limited")), experts=experts)
    if notice := memo.get("notice"):
        if card.banner and not record.outdated:
            card.notes.append(Note(text=phrases.NOTICES[notice]))
        card.banner = card.banner or phrases.NOTICES[notice]
        card.notes.append(Note(text=f"You asked: {record.answer.question[:500]}"))
        card.buttons += [] if record.outdated else [views.button_for("mute", record)]
    late = late_by and phrases.LATE.format(age=describe_duration(late_by))
    card.notes += [Note(text=text) for text in (first and memo.get("note"), late) if text]
    return card
