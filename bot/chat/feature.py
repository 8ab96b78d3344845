"""What a feature can declare. Each module in `features/` has one `FEATURE`, and nothing else tells Vouch of it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar
from uuid import UUID

from bot.chat.cards import TextInput
from bot.chat.requests import Click, Command, Posted, Question, Request
from rag_engine.audience import Identity
from rag_engine.knowledge.conflicts import FoundConflict
from rag_engine.models import SampleCall
from rag_engine.store import Connection

if TYPE_CHECKING:  # `Services` holds the features.
    from bot.chat.queue.exchange import Exchange
    from bot.chat.queue.outbox import Message
    from bot.services import Services
    from bot.settings import Settings

R = TypeVar("R", bound=Request)


class Slot(NamedTuple):
    """Where a request waits. Within a queue, requests with the same lock run one at a time, in order."""

    queue: str
    lock: str


@dataclass(frozen=True)
class CommandHandler:
    """`/vouch NAME` in Slack, and `NAME` in a message to Vouch on any platform."""

    name: str
    run: Callable[[Exchange, Command], Awaitable[None]] | None = None
    parse: Callable[[str, Request], Request] | None = None
    """Turns the argument and its sender into a request, which may be of another kind and then needs no `run`."""
    argument: str = ""
    """A pattern for what follows the name, if anything may. Without a slash, other text is a question."""
    aliases: Mapping[str, str] = field(default_factory=dict)
    """Other words for it, each with the pattern of what must follow."""
    help: str = ""
    """Its line in the help, in Markdown. `{prefix}` stands for what the platform needs before a command.

    Only admins see a sentence that begins with "Admins".
    """
    help_on: Mapping[str, str] = field(default_factory=dict)
    """Another line, for a platform where it works differently."""
    menu: str = ""
    """Its description in Teams' list of commands."""
    acknowledgement: str = ""
    """What Slack shows at once in a channel, for a command that replies elsewhere."""
    slot: Callable[[Command], Slot] | None = None
    public: bool = False
    """A group that saw the command gets the reply. Otherwise that goes by direct message."""
    typed: bool = True
    """False if only a platform's listener sends it."""


@dataclass(frozen=True)
class ButtonHandler:
    """Takes the clicks on every `Button` with this action. It must check that the person may use the button."""

    action: str
    run: Callable[[Exchange, Click], Awaitable[None]]
    form: Callable[[Services, Click], Awaitable[TextInput | None]] | None = None
    """For a button that asks for text: what to ask now. Slack opens its form only after the click."""
    slot: Callable[[Click], Slot] | None = None


@dataclass(frozen=True)
class RequestHandler(Generic[R]):
    """Takes a kind of request that is neither a command nor a click."""

    model: type[R]
    run: Callable[[Exchange, R], Awaitable[None]]
    slot: Callable[[R], Slot] | None = None
    acknowledgement: str = ""
    """What is shown at once when a command leads to this request."""


@dataclass(frozen=True)
class JobQueue:
    name: str
    concurrency: int
    run: Callable[[Services, str], Awaitable[None]] | None = None
    """Takes a job's key. By default that is the key of a request, which goes to its handler."""


@dataclass(frozen=True)
class Chore:
    """Every worker process runs it: within seconds of any write to the database, and otherwise twice a minute."""

    run: Callable[[Services], Awaitable[bool | None]]
    """Returns True if it has work that waits only for the clock, so that it runs again in a few seconds."""
    pause_seconds: float = 0
    """A longer wait after each run that succeeds."""


@dataclass
class Erasure:
    """One run of `vouch forget`. Features have their turn before the person's answers and messages are deleted."""

    connection: Connection
    settings: Settings
    person: Identity
    parameters: Mapping[str, str]
    erased: Counter[str] = field(default_factory=Counter)
    kept: Counter[str] = field(default_factory=Counter)

    async def run(self, statement: str, **more: str) -> int:
        """Returns the number of rows.

        `~* %(who)s` matches the person's key, `~* %(named)s` also their audience, and `%(nobody)s` replaces the key.
        """
        cursor = await self.connection.execute(statement, {**self.parameters, **more})
        return cursor.rowcount


@dataclass(frozen=True)
class Feature:
    commands: Sequence[CommandHandler] = ()
    buttons: Sequence[ButtonHandler] = ()
    requests: Sequence[RequestHandler[Any]] = ()
    watch: Callable[[Services, Posted], Awaitable[Request | None]] | None = None
    """Sees every message, edit and deletion in a channel, and may queue a request. The platform waits meanwhile."""
    complete: Callable[[Exchange, Question], Awaitable[Request]] | None = None
    """Gives what a question is to be taken for, before any feature intercepts it."""
    intercept: Callable[[Exchange, Question], Awaitable[bool]] | None = None
    """Sees each question in the order of the features, and returns True if it has dealt with it."""
    checked: Callable[[Services, UUID, Sequence[FoundConflict]], Awaitable[None]] | None = None
    """Runs at least once after a new version of this document is in force and has been checked, with what was found.

    It may run in a terminal command, which has no platforms.
    """
    messages: Sequence[type[Message]] = ()
    queues: Sequence[JobQueue] = ()
    chores: Sequence[Chore] = ()
    sample_calls: Sequence[SampleCall] = ()
    """One for each schema that it sends to Claude, for `vouch doctor` to try."""
    forget: Callable[[Erasure], Awaitable[None]] | None = None
    """Erases what it stores about a person."""
    forget_label: str = ""
    """What `vouch forget` calls that, if "conversations" does not cover it."""
    retention: Sequence[str] = ()
    """Statements that erase what is older than `%(age)s`."""
