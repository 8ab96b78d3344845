"""Reads a channel's threads through Microsoft Graph, since the Connector gives a bot no messages."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from datetime import datetime
from typing import Any

from yarl import URL

from bot.chat.history import Busy, ListedThread
from bot.chat.platform import Deleted, Post, Thread, Undeliverable
from bot.chat.requests import Conversation
from bot.teams.connector import Connector
from bot.teams.graph_api import GraphApi, GraphDown, NotFound, entra_group
from bot.teams.html import text_of
from rag_engine.audience import Identity
from rag_engine.errors import VouchError
from rag_engine.store import RetryLater

_ROOT = ";messageid="
_PAGE = {"$top": "50"}
_PAGE_ATTEMPTS = 5
_NO_THREADS = "Teams lets me read only a channel's threads, and not a chat's earlier messages. Quote the message."
_REFUSED = (
    "Teams would not let me read this channel's threads. Quote the message, or ask an admin to upload a new app "
    "package and have the team's owner grant ChannelMessage.Read.Group."
)
_FAILED = "Teams could not hand over the thread just now. Quote the message, or try again in a minute."


def _created(message: dict[str, Any]) -> datetime:
    return datetime.fromisoformat(message["createdDateTime"])


class Threads:
    def __init__(self, connector: Connector) -> None:
        self._connector = connector
        self._api = GraphApi(connector.settings, connector.session)

    async def read(self, conversation: Conversation) -> Thread:
        root = (conversation.thread or "").partition(_ROOT)[2]
        if not root:
            raise VouchError(_NO_THREADS)
        try:
            path = (*await self._messages_of(conversation.place), root)
            first = await self._api.call("GET", *path)
            pages = await self._api.pages(*path, "replies", params=_PAGE)
        except NotFound as error:
            raise Deleted(str(error)) from None
        except Undeliverable:
            raise VouchError(_REFUSED) from None
        except GraphDown as error:
            raise Busy(_FAILED, error.seconds) from None
        replies = [reply for page in pages for reply in page.get("value") or []]
        if first.get("deletedDateTime") and not replies:
            raise Deleted("its only message has been deleted")
        posts = [self._post(message) for message in [first, *replies] if self._is_kept(message)]
        kept = [post for post in posts if post.text or post.to_vouch]
        return Thread(first.get("webUrl"), sorted(kept, key=lambda post: post.at))

    async def list(self, place: Identity, since: datetime) -> AsyncIterator[Conversation]:
        try:
            path = await self._messages_of(place)
            name = await self._name_of(place)
            page = await self._api.call("GET", *path, params=_PAGE)
            while True:
                for message in filter(self._is_kept, page.get("value") or []):
                    if _created(message) >= since:
                        yield ListedThread(place=place, thread=f"{place.id}{_ROOT}{message['id']}", channel=name)
                if not (following := page.get("@odata.nextLink")):
                    return
                page = await self._next_page(path, following)
        except Undeliverable:
            raise VouchError(_REFUSED) from None

    async def posted_by_vouch(self, conversation: Conversation, since: datetime) -> Sequence[str]:
        """The ids of its messages there, newest first. Without a thread, those that begin one."""
        path = await self._messages_of(conversation.place)
        if root := (conversation.thread or "").partition(_ROOT)[2]:
            path = (*path, root, "replies")
        page, recent = await self._api.call("GET", *path, params=_PAGE), []
        while True:
            new = [message for message in page.get("value") or [] if _created(message) >= since]
            recent += new
            following = page.get("@odata.nextLink")
            if not following or not (new or root):  # A channel lists its liveliest threads first, and may have years.
                break
            page = await self._api.call("GET", *path, params=URL(following).query)
        ours = [one for one in recent if self._is_vouch(one.get("from")) and not one.get("deletedDateTime")]
        return [message["id"] for message in sorted(ours, key=_created, reverse=True)]

    async def _next_page(self, path: tuple[str, ...], link: str) -> dict[str, Any]:
        """Waits out a failure, since a long list that starts again meets the rate limit at the same page."""
        query = URL(link).query  # Only that is taken, so that the bearer can go nowhere else.
        for _ in range(_PAGE_ATTEMPTS - 1):
            try:
                return await self._api.call("GET", *path, params=query)
            except RetryLater as error:
                await asyncio.sleep(1 if error.seconds is None else error.seconds)
        return await self._api.call("GET", *path, params=query)

    async def _name_of(self, channel: Identity) -> str:
        place = await self._connector.records.addressable(channel.id)
        listed = await self._connector.call(place.id, "GET", "teams", place.team or "", "conversations")
        names = {each.get("id"): each.get("name") for each in listed.get("conversations") or []}
        return f"#{names.get(place.id) or 'General'}"  # Teams gives no name for a team's first channel.

    async def _messages_of(self, channel: Identity) -> tuple[str, ...]:
        place = await self._connector.records.addressable(channel.id)
        if not place.team:
            raise VouchError(_NO_THREADS)
        if self._connector.settings.development:
            raise VouchError("A local client has no Microsoft Graph, so I cannot read the thread. Quote the message.")
        return "teams", await entra_group(self._connector, place), "channels", place.id, "messages"

    def _is_kept(self, message: dict[str, Any]) -> bool:
        """Vouch's own answers must not become evidence, nor outlive the documents that they quote."""
        is_written = message.get("messageType") == "message" and not message.get("deletedDateTime")
        return is_written and not self._is_vouch(message.get("from"))

    def _is_vouch(self, who: dict[str, Any] | None) -> bool:
        return bool(((who or {}).get("application") or {}).get("id") == self._connector.settings.app_id)

    def _post(self, message: dict[str, Any]) -> Post:
        sender = message.get("from") or {}
        user = sender.get("user")
        ours = {str(each.get("id")) for each in message.get("mentions") or [] if self._is_vouch(each.get("mentioned"))}
        body = message.get("body") or {}
        text = body.get("content") or ""
        if body.get("contentType") == "html":
            text = text_of(text, without_mentions=ours)
        return Post(
            id=message["id"],
            person=self._connector.records.identity(str(user["id"]).lower()) if user else None,
            author=(user or sender.get("application") or {}).get("displayName") or "Someone",
            at=_created(message),
            text=f"{message.get('subject') or ''}\n{text}".strip(),
            to_vouch=bool(ours),
        )
