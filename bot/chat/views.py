"""The messages that show an answer: to its asker, and to the reviewers."""

from bot.chat import phrases
from bot.chat.cards import Button, Card, Note, TextInput, verdict_note
from bot.chat.requests import Action
from rag_engine.audience import Identity
from rag_engine.knowledge.answers import Record
from rag_engine.language.text import shorten

_LABELS: dict[Action, str] = {
    "approve": "Approve",
    "revise": "Revise",
    "search_again": "Search again",
    "reject": "Reject",
    "why": "Why this answer?",
    "ask_privately": "Answer me privately",
    "ask_expert": "Ask an expert",
    "share": "Share as verified",
    "mute": "Mute these notices",
}
_CAUTION: tuple[Action, ...] = ("approve", "revise")
_DRAFT: tuple[Action, ...] = (*_CAUTION, "search_again", "reject")


def button_for(action: Action, record: Record) -> Button:
    answer = record.answer
    inputs = {
        "revise": TextInput(
            label="Answer", submit="Save", initial=answer.text * bool(answer.citations), multiline=True
        ),
        "search_again": TextInput(label="Hint: other words, or where to look", submit="Search", required=False),
        "ask_expert": TextInput(label=phrases.COMMENT, submit="Send", required=False),
        # A private question is not offered as the wording, so that it is not shared by default.
        "share": TextInput(label=phrases.WORDING, submit="Share", initial="" if record.private else answer.standalone),
    }
    button = Button(action=action, label=_LABELS[action], target=str(answer.id), asks=inputs.get(action))
    button.style = "primary" if action == "approve" else "danger" if action == "reject" else None
    return button


def answer_card(record: Record, *, limited: bool = False, experts: bool = False) -> Card:
    """The reply to a question. `limited` says that the asker may read more than the place where it is shown."""
    answer = record.answer
    if record.withheld and record.review != "rejected":
        waiting = {"open": phrases.WITH_REVIEWERS, "lapsed": phrases.UNANSWERED}
        return Card(text=(waiting | phrases.WITHDRAWN)[record.review or ""])
    if record.has_separate_verdict:
        if record.held or record.joined_to or not answer.citations:
            return Card(text=phrases.VERDICT_BELOW)
        overruled = record.review != "approved" or record.outdated
        return _as_given(record).model_copy(update={"banner": phrases.OUTDATED if overruled else None})
    card = verdict_card(record)
    if record.outdated or record.review in phrases.WITHDRAWN:
        return card
    actions: list[Action] = []
    if record.undecided and answer.is_draft:
        card.banner = phrases.DRAFT if answer.status == "needs_review" else phrases.CAUTION
        actions += _DRAFT if answer.status == "needs_review" else _CAUTION
    if record.review == "open" and record.reason:
        card.notes.append(Note(text=phrases.REFERRED))
    elif (
        experts and record.may_be_referred and (answer.status == "not_found" or (answer.is_draft and record.undecided))
    ):
        actions.append("ask_expert")
    if answer.status not in ("chitchat", "refused"):
        actions.append("why")
    if limited:
        card.notes.append(Note(text=phrases.LIMITED))
        actions.append("ask_privately")
    card.buttons = [button_for(action, record) for action in actions]
    return card


def verdict_card(record: Record, *, mention: bool = True) -> Card:
    """The answer as it stands after whatever has been decided."""
    card = _as_given(record)
    if record.review == "revised":
        card.text, card.markdown, card.notes = record.revision or "", True, []
    elif record.review in phrases.WITHDRAWN and not record.outdated:
        card = Card(text=phrases.WITHDRAWN[record.review])
    if record.outdated:
        card.banner = phrases.OUTDATED
    if record.review in phrases.VERDICTS and not (record.outdated and record.review == "superseded"):
        card.notes.append(verdict_note(record).model_copy(update={"mention": mention}))
    return card


def review_card(record: Record, *, joined: int, reminder: bool) -> Card:
    """What the reviewers see. It does not say who asked."""
    answer = record.answer
    card = verdict_card(record, mention=False)
    card.is_answer = False
    lead = phrases.REMINDER * reminder + phrases.REASONS[record.reason or "draft"] if record.undecided else "Closed:"
    card.banner = shorten(f"{lead} {answer.standalone}", 900)
    facts = [f"Comment: {shorten(record.comment, 1500)}"] if record.comment else []
    facts += [phrases.ALSO_ASKED.format(count=joined)] if joined and record.undecided else []
    facts += [phrases.OVERTAKEN] if record.outdated else []
    actions: tuple[Action, ...] = ()
    if record.undecided:
        facts += [f"Evidence [{n}]: “{shorten(cited.quote, 700)}”" for n, cited in enumerate(answer.citations[:8], 1)]
        actions = _DRAFT if answer.citations else _DRAFT[1:]
    elif record.may_be_verified and not record.outdated and (not answer.citations or not record.verified_id):
        facts.append(phrases.NOT_SHARED if not record.verified_id else phrases.SHARED_NARROWLY)
        actions = ("share",)
    card.notes += [Note(text=fact) for fact in facts]
    card.buttons = [button_for(action, record) for action in actions]
    return card


def invitation_card(record: Record) -> Card:
    """Sent to someone who gave a thumbs-down."""
    asking = record.private and not record.reason
    button = button_for("ask_expert", record)
    button.label = button.label if asking else "Add a comment"
    return Card(
        text=phrases.MAY_I_REFER if asking else phrases.DISLIKE_REFERRED, buttons=[button] * record.may_be_referred
    )


def _as_given(record: Record) -> Card:
    answer = record.answer
    card = Card(text=answer.text, markdown=answer.markdown, sources=answer.citations, is_answer=True)
    if stamp := answer.verification:
        by = Identity.from_key(stamp.by) if stamp.by else None
        text = f"Verified on {stamp.at:%Y-%m-%d} by" + ("" if by else f" {phrases.TERMINAL_USER}")
        card.notes.append(Note(text=text, person=by, mention=False))
    return card
