"""An answer that grows while it is written."""

from bot.chat.platform import Undeliverable
from bot.chat.requests import Conversation
from bot.slack import mrkdwn
from bot.slack.api import Api
from rag_engine.audience import Identity

_STREAM_LIMIT = 10_000


def metadata(marker: str) -> dict[str, object]:
    return {"event_type": "vouch_message", "event_payload": {"marker": marker}}


class ThreadStream:
    """Slack's own streaming, which exists only in threads."""

    interval = 0.7

    def __init__(self, api: Api, conversation: Conversation, person: Identity) -> None:
        self.api = api
        self.conversation = conversation
        self.person = person
        self.message = ""
        self.sent = ""

    async def start(self, text: str, marker: str) -> str:
        self.sent = _defused(text)
        started = await self.api.call(
            "chat.startStream",
            channel=self.conversation.place.id,
            thread_ts=self.conversation.thread,
            recipient_user_id=self.person.id,
            recipient_team_id=self.person.tenant,
            markdown_text=self.sent,
        )
        self.message = started["ts"]
        return str(self.message)

    async def show(self, text: str) -> None:
        text = _defused(text)
        if not text.startswith(self.sent):
            raise Undeliverable("a stream cannot take text back")
        if more := text[len(self.sent) :]:
            channel = self.conversation.place.id
            await self.api.call("chat.appendStream", channel=channel, ts=self.message, markdown_text=more)
            self.sent = text


class EditedStream:
    """A message that is edited as it grows, for a direct conversation outside a thread."""

    interval = 1.5

    def __init__(self, api: Api, conversation: Conversation) -> None:
        self.api = api
        self.channel = conversation.place.id
        self.message = ""

    async def start(self, text: str, marker: str) -> str:
        options = {"metadata": metadata(marker), "unfurl_links": False, "unfurl_media": False}
        posted = await self.api.call("chat.postMessage", channel=self.channel, text=_so_far(text), **options)
        self.message = posted["ts"]
        return str(self.message)

    async def show(self, text: str) -> None:
        if self.api.has_spare_edits:
            await self.api.call("chat.update", channel=self.channel, ts=self.message, text=_so_far(text))


def _defused(text: str) -> str:
    return mrkdwn.escape(text)[:_STREAM_LIMIT]


def _so_far(text: str) -> str:
    return mrkdwn.message_text("".join(mrkdwn.sections(text, markdown=True)[:1]) + " …")
