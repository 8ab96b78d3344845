"""Reads a thread, with people's names in place of their ids."""

import re
from datetime import UTC, datetime
from typing import Any

from bot.chat.platform import Post, Thread
from bot.chat.requests import Conversation
from bot.slack import mrkdwn
from bot.slack.api import Api, Refused
from bot.slack.directory import SlackDirectory
from bot.slack.installation import Installation
from rag_engine.errors import VouchError

SHORTCUT = "save_thread"
_WRITTEN = (None, "file_share", "thread_broadcast", "bot_message", "me_message")
_MENTION = re.compile(r"<@(\w+)(?:\|[^<>]*)?>")


async def read_thread(api: Api, directory: SlackDirectory, home: Installation, conversation: Conversation) -> Thread:
    channel = conversation.place.id
    root = conversation.thread
    try:
        # By timestamp, because every page of replies may start with the thread's first message.
        replies = api.each("conversations.replies", "messages", channel=channel, ts=root, limit=200)
        messages = {message["ts"]: message async for message in replies}
        link = await api.call("chat.getPermalink", channel=channel, message_ts=root)
    except Refused as error:
        raise VouchError(_explain(error.code, conversation)) from None
    posts = [await _post(directory, message) for message in messages.values() if _is_kept(message, home)]
    return Thread(link["permalink"], [post for post in posts if post.text])


def _is_kept(message: dict[str, Any], home: Installation) -> bool:
    """Vouch's own answers must not become evidence, nor outlive the documents that they quote."""
    ours = message.get("user") == home.bot_user or (home.bot is not None and message.get("bot_id") == home.bot)
    return not ours and message.get("subtype") in _WRITTEN


async def _post(directory: SlackDirectory, message: dict[str, Any]) -> Post:
    before, *mentions = _MENTION.split(message.get("text") or "")
    text = mrkdwn.plain(before)
    for user, after in zip(mentions[::2], mentions[1::2], strict=True):
        text += f"@{await directory.name(user)}{mrkdwn.plain(after)}"
    author = message.get("username") or "An app"
    if message.get("user"):
        author = await directory.name(message["user"])
    return Post(author, datetime.fromtimestamp(float(message["ts"]), UTC), text.strip())


def _explain(code: str, conversation: Conversation) -> str:
    if code not in ("not_in_channel", "channel_not_found"):
        return f"Slack would not hand over the thread ({code}). Check that it still exists, and save it again."
    if conversation.direct:
        return "I cannot read other people's direct messages. Paste the text into /vouch ingest."
    return "I am not in this channel, so I cannot read the thread. Type /invite @Vouch here, and save it again."
