"""What comes in from Slack. A listener only translates and stores; Bolt acknowledges when it returns."""

import logging
import re
from typing import Any, get_args

from slack_bolt.async_app import AsyncAck, AsyncApp

from bot.chat import inbox, phrases, questions, quizzes, reviews, verifications
from bot.chat.commands import parse_command
from bot.chat.followups import is_question
from bot.chat.requests import (
    Action,
    BaseRequest,
    Click,
    Command,
    Conversation,
    FilesShared,
    Question,
    Reaction,
    SaveThread,
    Upload,
)
from bot.services import Services
from bot.slack import modals, mrkdwn, roster, threads
from bot.slack.api import Refused
from bot.slack.platform import SlackPlatform
from rag_engine.errors import VouchError
from rag_engine.store.jobs import RetryLater

log = logging.getLogger(__name__)
Payload = dict[str, Any]
_NEW_CONTENT = (None, "file_share", "thread_broadcast")
_THUMBS = {"+1": True, "thumbsup": True, "-1": False, "thumbsdown": False}


class Listeners:
    def __init__(self, services: Services, slack: SlackPlatform) -> None:
        self.services, self.slack = services, slack
        self._mention = re.compile(rf"<@{slack.home.bot_user}(?:\|[^>]*)?>[:,]?")

    def register(self, app: AsyncApp) -> None:
        app.event("app_mention")(self.on_message)
        app.event("message")(self.on_message)
        app.event(re.compile("^reaction_(added|removed)$"))(self.on_reaction)
        app.event("app_home_opened")(self.on_home)
        app.event("user_change")(self.on_user_change)
        app.event(re.compile(""))(self.on_other_event)
        app.command(re.compile("^/"))(self.on_command)
        app.action(re.compile(f"^({'|'.join(get_args(Action))})$"))(self.on_click)
        app.message_shortcut(threads.SHORTCUT)(self.on_save_thread)
        app.view(modals.INGEST)(self.on_ingest_form)
        app.view(modals.REVIEW)(self.on_review_form)

    async def on_message(self, body: Payload, event: Payload) -> None:
        if event.get("bot_id") or event.get("subtype") not in _NEW_CONTENT or event.get("user") in (None, "USLACKBOT"):
            return
        raw, direct = event.get("text") or "", _is_direct(event["channel"], event.get("channel_type"))
        conversation = Conversation(
            place=self.slack.identity(event["channel"]),
            thread=event.get("thread_ts") or (None if direct else event["ts"]),
            direct=direct,
            shared=bool(body.get("is_ext_shared_channel")),
        )
        sender = BaseRequest(person=self.slack.identity(event["user"]), conversation=conversation)
        # A mention comes as two events, and again under a new event id when it is edited. Its timestamp stays.
        key = f"{conversation.place.key}:{event['ts']}"
        text = mrkdwn.plain(self._mention.sub("", raw)).strip()
        question: Question | None = Question(text=text, message=event["ts"], **dict(sender))
        if not (direct or event["type"] == "app_mention" or self._mention.search(raw)):
            in_thread = "thread_ts" in event and not re.search("<[@!]", raw)
            question = await questions.overheard(self.services, question) if question and in_thread else None
        elif files := event.get("files"):
            shared = FilesShared(files=[modals.file_of(file) for file in files], **dict(sender))
            if not (is_question(text) and all(file.get("mimetype", "").startswith("image/") for file in files)):
                await inbox.accept(self.services, f"{key}:files", shared)
            question = question if is_question(text) else None
        elif text.lower() in ("", "help"):
            await inbox.accept(self.services, key, Command(name="help", **dict(sender)))
            return
        if question:
            await inbox.accept(self.services, key, question)

    async def on_reaction(self, body: Payload, event: Payload) -> None:
        helpful, item, bot = _THUMBS.get(event["reaction"].partition("::")[0]), event["item"], self.slack.home.bot_user
        if helpful is not None and "ts" in item and event.get("item_user", bot) == bot:
            given = event["type"] == "reaction_added"
            sender = self._sender(event["user"], item["channel"])
            reaction = Reaction(message=item["ts"], helpful=helpful, given=given, **dict(sender))
            await inbox.accept(self.services, f"slack:{body['event_id']}", reaction)

    async def on_home(self, body: Payload, event: Payload) -> None:
        if event.get("tab") == "home":
            sender = self._sender(event["user"], event["channel"])
            await inbox.accept(self.services, f"slack:{body['event_id']}", Command(name="home", **dict(sender)))

    async def on_user_change(self, event: Payload) -> None:
        if not self.slack.home.has_full_member(event["user"]):
            async with self.services.db.transaction() as connection:
                await roster.record_guest(connection, event["user"]["id"])

    async def on_other_event(self) -> None:
        """Slack retries an event that has no listener, and in the end stops sending events."""

    async def on_command(self, ack: AsyncAck, body: Payload) -> None:
        sender = self._sender(body["user_id"], body["channel_id"], body["response_url"])
        request = parse_command(mrkdwn.plain(body.get("text", "")), sender)
        if isinstance(request, Upload) and not request.items:
            form = modals.ingest_form(sender, company=request.reach == "company")
            try:
                await self.slack.api.call("views.open", trigger_id=body["trigger_id"], view=form)
                await ack()
            except (Refused, RetryLater) as error:
                log.warning("A form did not open: %s", error)
                await ack(phrases.NO_FORM)
            return
        if isinstance(request, Question):
            request.privately = True
        await inbox.accept(self.services, f"slack:{body['trigger_id']}", request)
        quiz = isinstance(request, Command) and request.name == "quiz" and not sender.conversation.direct
        pointers = {Question: phrases.ANSWERING_PRIVATELY, Upload: phrases.ADDING}
        await ack(phrases.QUIZZING if quiz else pointers.get(type(request), ""))

    async def on_click(self, ack: AsyncAck, body: Payload, action: Payload) -> None:
        channel = (body.get("channel") or {}).get("id") or body["container"]["channel_id"]
        sender = self._sender(body["user"]["id"], channel, body.get("response_url"))
        click = Click(action=action["action_id"], target=action["value"], **dict(sender))
        if form := await self._form_for(click):
            await self.slack.api.call("views.open", trigger_id=body["trigger_id"], view=form)
        else:
            await inbox.accept(self.services, f"slack:{body['trigger_id']}", click)
        await ack()

    async def on_save_thread(self, ack: AsyncAck, body: Payload) -> None:
        sender = self._sender(body["user"]["id"], body["channel"]["id"], body.get("response_url"))
        root = (body.get("message") or {}).get("thread_ts") or body["message_ts"]
        sender.conversation = sender.conversation.model_copy(update={"thread": root})
        await inbox.accept(self.services, f"slack:{body['trigger_id']}", SaveThread(**dict(sender)))
        await ack()

    async def on_ingest_form(self, ack: AsyncAck, body: Payload, view: Payload) -> None:
        opened_by = BaseRequest.model_validate_json(view["private_metadata"])
        opened_by.person = self.slack.identity(body["user"]["id"])
        upload = modals.submitted_upload(view, opened_by)
        if upload.items:
            await inbox.accept(self.services, f"slack:{view['id']}", upload)
            await ack()
        else:
            await ack(response_action="errors", errors={"text": phrases.NOTHING_TO_ADD})

    async def on_review_form(self, ack: AsyncAck, body: Payload, view: Payload) -> None:
        click = modals.submitted_click(view)
        click.person = self.slack.identity(body["user"]["id"])
        await inbox.accept(self.services, f"slack:{view['id']}", click)
        await ack()

    async def _form_for(self, click: Click) -> Payload | None:
        """The form that a button opens. Whoever may not use it gets none, and the worker tells them why."""
        if click.action not in ("revise", "search_again", "ask_expert", "share", "update", "quiz_answer"):
            return None
        try:
            feature = {"update": verifications, "quiz_answer": quizzes}.get(click.action, reviews)
            wanted = await feature.text_wanted(self.services, click)
        except VouchError:
            return None
        return modals.text_form(click, wanted) if wanted else None

    def _sender(self, user: str, channel: str, response_url: str | None = None) -> BaseRequest:
        conversation = Conversation(place=self.slack.identity(channel), direct=_is_direct(channel, None))
        return BaseRequest(person=self.slack.identity(user), conversation=conversation, whisper_to=response_url)


def _is_direct(channel: str, channel_type: str | None) -> bool:
    return channel_type == "im" if channel_type else channel.startswith("D")
