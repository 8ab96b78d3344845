"""What comes in from Teams. A listener only translates and stores; the request is acknowledged when it returns."""

import json
import logging
from typing import Any
from uuid import uuid4

from pydantic import ValidationError

from bot.chat import inbox, outbox, phrases, questions
from bot.chat.cards import Card
from bot.chat.commands import parse_command
from bot.chat.followups import is_question
from bot.chat.requests import (
    BaseRequest,
    Click,
    Command,
    Conversation,
    FilesShared,
    Question,
    Reaction,
    Request,
    Upload,
)
from bot.services import Services
from bot.teams.activities import Incoming
from bot.teams.commands import is_command
from bot.teams.messages import input_id
from bot.teams.records import Records
from rag_engine.store.database import fetch_one

log = logging.getLogger(__name__)
_THUMBS = {"like": True, "yes": True, "dislike": False, "no": False, "1f44e_thumbsdown": False}
_POINTERS = {Question: phrases.ANSWERING_PRIVATELY, Upload: phrases.ADDING}
_PERSONAL_CHAT = "personal chat"


class Listeners:
    """For one activity."""

    def __init__(self, services: Services, records: Records, activity: Incoming) -> None:
        self.services, self.activity = services, activity
        self.conversation = Conversation(
            place=records.identity(activity.place),
            thread=None if activity.conversation.id == activity.place else activity.conversation.id,
            direct=activity.kind == "personal",
            shared=activity.kind in ("shared", "meeting"),
        )
        person = records.identity(activity.sender.person)
        self.sender = BaseRequest(person=person, conversation=self.conversation)
        self.in_private = self.sender.model_copy(
            update={"whisper_to": None if self.conversation.direct else _PERSONAL_CHAT}
        )
        # Teams sends an activity again if it is not acknowledged in 15 seconds.
        self.key = f"{self.conversation.place.key}:{activity.id or uuid4()}"

    async def on_message(self) -> None:
        activity, text = self.activity, self.activity.words
        question = Question(text=text, message=activity.id, **dict(self.sender))
        if not (self.conversation.direct or activity.mentions_vouch):
            in_thread = self.conversation.thread and not activity.mentions
            if in_thread and (follow_up := await questions.overheard(self.services, question)):
                await self._accept(follow_up)
        elif files := activity.files:
            await self._accept(FilesShared(files=files, **dict(self.sender)), ":files")
            if is_question(text):
                await self._accept(question)
        elif is_command(command := activity.words_with_addresses):
            await self._on_command(parse_command(command, self.in_private))
        else:
            await self._accept(question)

    async def on_members_added(self) -> None:
        if any(member.id == self.activity.recipient.id for member in self.activity.members_added):
            welcome = Command(name="help", **dict(self.sender))
            await inbox.accept(self.services, f"{self.conversation.place.key}:welcome", welcome)

    async def on_reaction(self) -> None:
        for given, reactions in ((False, self.activity.reactions_removed), (True, self.activity.reactions_added)):
            for reaction in reactions:
                if (
                    helpful := _THUMBS.get(reaction.type.partition("-tone")[0])
                ) is not None and self._names_its_message():
                    await self._rate(helpful=helpful, given=given)

    async def on_invoke(self) -> dict[str, Any] | None:
        """The body of the reply, or None for a kind of invoke that Vouch never asks for."""
        value = _mapping(self.activity.value)
        if self.activity.name == "adaptiveCard/action":
            return await self._on_click(_mapping(value.get("action")))
        if self.activity.name != "message/submitAction":
            return None
        helpful = _THUMBS.get(str(_mapping(value.get("actionValue")).get("reaction")))
        if value.get("actionName") == "feedback" and helpful is not None and self._names_its_message():
            await self._rate(helpful=not helpful, given=False)  # The two buttons are one choice.
            await self._rate(helpful=helpful, given=True, text=_comment(_mapping(value.get("actionValue"))))
        return {}

    async def _on_click(self, action: dict[str, Any]) -> dict[str, Any]:
        """The worker authorises the click, and updates the card for everyone."""
        verb, data = action.get("verb"), _mapping(action.get("data"))
        fields = {"action": verb, "target": data.get("target"), "text": data.get(input_id(str(verb))) or ""}
        try:
            click = Click.model_validate(fields | dict(self.in_private))
        except ValidationError:
            error = {"code": "BadRequest", "message": "Vouch does not know that button. Ask the question again."}
            return {"statusCode": 400, "type": "application/vnd.microsoft.error", "value": error}
        await self._accept(click)
        text = "Got it." if self.conversation.direct else "Got it. Anything for you alone comes in our personal chat."
        return {"statusCode": 200, "type": "application/vnd.microsoft.activity.message", "value": text}

    async def _on_command(self, request: Command | Upload | Question) -> None:
        if (isinstance(request, Command) and request.name == "help") or (
            isinstance(request, Upload) and not request.items
        ):
            return await self._accept(Command(name="help", **dict(self.sender)))
        if self.conversation.direct:
            return await self._accept(request)
        if isinstance(request, Question):
            request.privately = True
        # The group saw the command, so it is told where the reply went.
        key, pointer = f"pointer:{self.key}", Card(text=_POINTERS.get(type(request), phrases.REPLYING_PRIVATELY))
        async with self.services.db.transaction() as connection:
            await inbox.accept_in(connection, self.services, self.key, request)
            # A repeat of the activity has waited above for the first to commit.
            if not await fetch_one(connection, "SELECT key FROM outbox WHERE key = %s", [key]):
                address = outbox.Address(conversation=self.conversation, person=request.person)
                await outbox.send(connection, self.services, key, address, pointer)
        return None

    def _names_its_message(self) -> bool:
        if not self.activity.reply_to_id:
            log.warning("Teams sent a thumb without the id of its message, so it counts for no answer")
        return bool(self.activity.reply_to_id)

    async def _rate(self, *, helpful: bool, given: bool, text: str = "") -> None:
        reaction = Reaction(
            message=self.activity.reply_to_id, helpful=helpful, given=given, text=text, **dict(self.sender)
        )
        await self._accept(reaction, f":{helpful}:{given}")

    async def _accept(self, request: Request, part: str = "") -> None:
        await inbox.accept(self.services, self.key + part, request)


def _comment(feedback: dict[str, Any]) -> str:
    """What was typed in the feedback form. It comes as JSON inside the JSON."""
    try:
        return str(_mapping(json.loads(feedback["feedback"])).get("feedbackText") or "")
    except (KeyError, TypeError, ValueError):
        return ""


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
