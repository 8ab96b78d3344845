"""How a verified answer is shown to those who look after it, and the forms that write and change one."""

from uuid import UUID

from bot.chat import audiences
from bot.chat.cards import Button, Card, FormField, Note, TextInput
from bot.chat.features.reviews import phrases
from bot.chat.features.reviews.cards import signed_note, source_input
from bot.chat.features.reviews.writing import editable_text
from bot.chat.queue.outbox import Envelope, Message
from bot.chat.requests import Click
from bot.services import Services
from rag_engine.audience import Identity
from rag_engine.knowledge import Upkeep, Verified, find_verified
from rag_engine.language import shorten, typed_day

_WORDINGS = FormField(name="wordings", label=phrases.WORDINGS, kind="lines")
_OWNER = FormField(name="owner", label=phrases.OWNER, kind="person")
_EXPIRY = FormField(name="expires", label=phrases.EXPIRY, kind="day")
ADD_INPUT = TextInput(
    label="Answer",
    submit="Save",
    multiline=True,
    above=[FormField(name="question", label="Question", required=True)],
    below=[_WORDINGS, _OWNER, _EXPIRY],
)


class VerifiedCard(Message):
    kind = "verified"
    verified: UUID

    @property
    def subject(self) -> UUID:
        return self.verified

    async def render(self, services: Services, envelope: Envelope) -> Card:
        person = envelope.address.person
        viewer = await audiences.private_viewer(services, person, envelope.address.conversation)
        verified = await find_verified(services.db, viewer, str(self.verified))
        if not verified:
            return Card(text=phrases.ANSWER_GONE)
        if verified.state == "retired":
            return Card(text=phrases.RETIRED.format(question=verified.question))
        card = answer_card(verified, "Suspended" if verified.stage == "suspended" else "Verified")
        by = Identity.from_key(verified.verified_by) if verified.verified_by else None
        card.notes.append(signed_note(f"Verified on {verified.verified_at:%Y-%m-%d} by", by, mention=False))
        card.notes += upkeep_notes(verified, person.platform)
        card.notes.append(Note(text=phrases.ID.format(id=str(verified.id)[:8])))
        target = f"{verified.id}:{verified.revision}"
        edit = Button(action="edit_verified", label="Edit", target=target, asks=edit_input(verified, person))
        card.buttons = [edit, *source_buttons(verified)]
        return card


def answer_card(verified: Verified, state: str) -> Card:
    return Card(
        banner=shorten(f"{state} answer to: {verified.question}", 900),
        text=verified.draft.in_markdown or phrases.TEXT_ERASED,
        markdown=True,
        sources=verified.citations,
    )


def upkeep_notes(verified: Verified, platform: str) -> list[Note]:
    notes = []
    if verified.wordings:
        notes.append(Note(text=phrases.ALSO_FOR.format(wordings=shorten(" | ".join(verified.wordings), 1500))))
    if owner := _owner_on(verified, platform):
        notes.append(Note(text=phrases.OWNED_BY, person=owner, mention=False))
    if verified.expires:
        notes.append(Note(text=phrases.REUSED_UNTIL.format(day=verified.expires)))
    return notes


def source_buttons(verified: Verified) -> list[Button]:
    if not verified.by_person:
        return []
    asks = source_input(verified.citations)
    return [Button(action="change_verified_source", label=phrases.CHANGE_SOURCE, target=str(verified.id), asks=asks)]


def edit_input(verified: Verified, person: Identity) -> TextInput:
    owner = _owner_on(verified, person.platform)
    below = [
        _WORDINGS.model_copy(update={"initial": "\n".join(verified.wordings)}),
        _OWNER.model_copy(update={"initial": owner.id if owner else ""}),
        _expiry_field(verified),
    ]
    return update_input(verified).model_copy(update={"below": below})


def update_input(verified: Verified) -> TextInput:
    below = [_expiry_field(verified)] if verified.expires else []
    return TextInput(label="Answer", submit="Save", initial=editable_text(verified), multiline=True, below=below)


def entered_upkeep(click: Click, form: TextInput, verified: Verified | None = None) -> Upkeep:
    """What the form has. An owner on the other platform, whom it could not show, stays unless another is chosen."""
    entered = {field.name: click.fields.get(field.name, "").strip() for field in form.below}
    upkeep = Upkeep()
    if "wordings" in entered:
        upkeep.wordings = entered["wordings"].splitlines()
    if "expires" in entered:
        upkeep.expires = typed_day(entered["expires"], "The expiry") if entered["expires"] else None
    if entered.get("owner"):
        upkeep.owner = click.person.model_copy(update={"id": entered["owner"]}).key
    elif "owner" in entered and verified and _owner_on(verified, click.person.platform):
        upkeep.owner = None
    return upkeep


def _expiry_field(verified: Verified) -> FormField:
    return _EXPIRY.model_copy(update={"initial": "" if verified.is_past_expiry else str(verified.expires or "")})


def _owner_on(verified: Verified, platform: str) -> Identity | None:
    owner = Identity.from_key(verified.owner) if verified.owner else None
    return owner if owner and owner.platform == platform else None
