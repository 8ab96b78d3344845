"""What a chat platform must offer. Each call raises `RetryLater` for a failure that will pass."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Protocol, runtime_checkable

from bot.chat.cards import Card
from bot.chat.requests import Conversation, File
from ingestion.content import RawDocument
from rag_engine.audience import Identity

Part = dict[str, Any]
"""One message, in the platform's own format and within its limits."""


class Undeliverable(Exception):
    """The platform will never take this message here."""


class Deleted(Undeliverable):
    """The message that was to be changed or read is not there."""


@dataclass(frozen=True)
class Standing:
    """The default is the narrowest, and is what someone gets who cannot be looked up."""

    member: bool = False
    admin: bool = False


@dataclass(frozen=True)
class Post:
    id: str
    person: Identity | None
    """None for an app."""
    author: str
    at: datetime
    text: str
    """Without a mention of Vouch."""
    to_vouch: bool


@dataclass(frozen=True)
class Thread:
    url: str | None
    posts: list[Post]


class Directory(Protocol):
    async def standing(self, person: Identity, conversation: Conversation) -> Standing: ...

    async def only_members_in(self, conversation: Conversation) -> bool:
        """Whether everyone who can read the conversation is known to be a full member of the company."""

    async def is_public(self, conversation: Conversation) -> bool:
        """Whether it is known to be an open channel, and not a private channel or a chat."""

    async def belongs_to(self, person: Identity, place: Identity) -> bool: ...

    async def email_of(self, person: Identity, conversation: Conversation) -> str | None:
        """The address that the platform vouches for, if it gives one. Guests have addresses too."""

    async def locale_of(self, person: Identity) -> str | None:
        """The language that they have set in the platform, such as "de-DE"."""

    async def in_group(self, person: Identity, group: Identity) -> bool:
        """Whether they are known to be in this Slack user group or Entra group."""

    async def group_members(self, group: Identity) -> frozenset[str]:
        """Their ids, or none if the platform will not say."""

    async def knows(self, person: Identity) -> bool:
        """Whether there is such a person, whom a message can then name."""

    async def name_of(self, named: Identity) -> str | None:
        """What a person or a channel is called, if the platform says."""

    async def channels(self, member: Identity | None) -> dict[Identity, str]:
        """The channels that Vouch is known to be in, with their names. With a member, only those that they are in."""

    async def find(self, name: str) -> dict[Identity, str]:
        """The people and user groups that may be meant by this part of a name, or this address, with their names."""


class Stream(Protocol):
    @property
    def interval(self) -> float:
        """Seconds between updates."""

    async def start(self, text: str, marker: str) -> str:
        """Show the first words, and return the message's id."""

    async def show(self, text: str) -> None:
        """Show all of the text so far."""


@runtime_checkable
class HasPermalinks(Protocol):
    async def link_to(self, conversation: Conversation, message: str) -> str | None: ...


class Platform(Protocol):
    @property
    def directory(self) -> Directory: ...

    def help(self, commands: list[str]) -> list[str]:
        """The lines of the help, in Markdown: the commands' lines with `{prefix}` filled in, and the platform's own."""

    def identity(self, native: str) -> Identity: ...

    def command(self, name: str) -> str:
        """A command as people type it."""

    async def render(self, card: Card) -> list[Part]: ...

    async def post(self, conversation: Conversation, part: Part, marker: str) -> str:
        """Post a message, and return its id."""

    async def find(self, conversation: Conversation, marker: str, since: datetime) -> str | None:
        """The id of the message that was posted with this marker, if there is one."""

    async def update(self, conversation: Conversation, message: str, part: Part) -> None: ...

    def stream(self, conversation: Conversation, person: Identity) -> Stream | None: ...

    async def end_stream(self, conversation: Conversation, message: str, part: Part, marker: str) -> str:
        """Replace what was streamed, and return the message's id. After `Undeliverable`, it is posted anew."""

    async def delete(self, conversation: Conversation, message: str) -> None: ...

    async def post_ephemeral(self, handle: str, part: Part) -> None: ...

    async def direct(self, person: Identity, conversation: Conversation) -> Conversation:
        """The direct conversation with someone who was met in another."""

    async def show_working(self, conversation: Conversation, message: str, *, working: bool) -> None:
        """The typing indicator is a courtesy, so this raises nothing but `RetryLater`."""

    async def read_thread(self, conversation: Conversation) -> Thread:
        """The conversation's thread, oldest first and without Vouch's own messages. It may have been `Deleted`."""

    def threads_in(self, place: Identity, since: datetime) -> AsyncIterator[Conversation]:
        """The channel's threads that began since then. Those with no reply may be left out."""

    async def why_unheard(self, conversation: Conversation) -> str | None:
        """What to do, if Vouch does not get the conversation's messages unless they mention it."""

    async def download(self, file: File, max_bytes: int) -> RawDocument: ...
