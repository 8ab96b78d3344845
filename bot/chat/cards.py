"""A message as any platform shows it. All of its text is literal, except a body that says it is Markdown."""

from typing import Literal

from pydantic import BaseModel

from bot.chat import phrases
from bot.chat.requests import Action
from rag_engine.answer import Citation
from rag_engine.audience import Identity
from rag_engine.knowledge.answers import Record


class TextInput(BaseModel):
    """Text that a button asks for before it acts. It arrives as `Click.text`."""

    label: str
    submit: str
    initial: str = ""
    required: bool = True
    multiline: bool = False


class Button(BaseModel):
    action: Action
    label: str
    target: str
    style: Literal["primary", "danger"] | None = None
    asks: TextInput | None = None


class Note(BaseModel):
    text: str
    person: Identity | None = None
    """Named after the text."""


class Card(BaseModel):
    banner: str | None = None
    text: str
    markdown: bool = False
    sources: list[Citation] = []
    notes: list[Note] = []
    buttons: list[Button] = []
    is_answer: bool = False
    """It can be rated, and is labelled as written by AI where the platform has such a label."""


def answer_card(record: Record, disclaimer: str | None, *, limited: bool = False) -> Card:
    """`limited` says that the asker may read more than the place where the answer is shown."""
    answer, target = record.answer, str(record.answer.id)
    card = Card(text=answer.text, markdown=answer.markdown, sources=answer.citations, is_answer=True)
    if record.review == "open":
        revision = TextInput(label="Answer", submit="Save", initial=answer.text, multiline=True)
        hint = TextInput(label="Hint: other words, or where to look", submit="Search", required=False)
        card.buttons = [
            Button(action="approve", label="Approve", target=target, style="primary"),
            Button(action="revise", label="Revise", target=target, asks=revision),
        ]
        card.banner = phrases.CAUTION
        if answer.status == "needs_review":
            card.banner = phrases.DRAFT
            card.buttons += [
                Button(action="search_again", label="Search again", target=target, asks=hint),
                Button(action="reject", label="Reject", target=target, style="danger"),
            ]
    elif record.review:
        if record.review == "revised":
            card.text, card.markdown = record.revision or "", True
        elif record.review != "approved":
            card = Card(text=phrases.WITHDRAWN[record.review])
        card.notes.append(verdict_note(record))
    if disclaimer and card.sources:
        card.notes.append(Note(text=disclaimer))
    if answer.status not in ("chitchat", "refused") and record.review not in phrases.WITHDRAWN:
        card.buttons.append(Button(action="why", label="Why this answer?", target=target))
    if limited:
        card.notes.append(Note(text=phrases.LIMITED))
        card.buttons.append(Button(action="ask_privately", label="Answer me privately", target=target))
    return card


def verdict_note(record: Record) -> Note:
    verdict = phrases.VERDICTS[record.review or ""]
    return Note(text=verdict if record.decided_by else f"{verdict} {phrases.TERMINAL_USER}", person=record.decided_by)
