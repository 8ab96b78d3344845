"""Looks up what the features declare. They are imported on first use, which most terminal commands never reach."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeVar

from bot.chat.feature import ButtonHandler, Chore, CommandHandler, Feature, JobQueue, RequestHandler
from bot.chat.requests import Click, Command, Request

if TYPE_CHECKING:
    from bot.chat.queue.outbox import Message

T = TypeVar("T")
Handler = CommandHandler | ButtonHandler | RequestHandler[Any]


class Registry:
    def __init__(self, package: str, names: Sequence[str]) -> None:
        self.package = package
        self.names = names

    @cached_property
    def all(self) -> list[Feature]:
        return [import_module(f"{self.package}.{name}").FEATURE for name in self.names]

    @cached_property
    def commands(self) -> dict[str, CommandHandler]:
        return _by_name((command.name, command) for feature in self.all for command in feature.commands)

    @cached_property
    def buttons(self) -> dict[str, ButtonHandler]:
        return _by_name((button.action, button) for feature in self.all for button in feature.buttons)

    @cached_property
    def requests(self) -> dict[str, RequestHandler[Any]]:
        return _by_name((_kind(handler.model), handler) for feature in self.all for handler in feature.requests)

    @cached_property
    def messages(self) -> dict[str, type[Message]]:
        return _by_name((message.kind, message) for feature in self.all for message in feature.messages)

    @cached_property
    def queues(self) -> dict[str, JobQueue]:
        return _by_name((queue.name, queue) for feature in self.all for queue in feature.queues)

    @cached_property
    def chores(self) -> list[Chore]:
        return [chore for feature in self.all for chore in feature.chores]

    def handler_of(self, request: Request) -> Handler | None:
        """None for a request that was stored before its feature was removed."""
        if isinstance(request, Command):
            return self.commands.get(request.name)
        if isinstance(request, Click):
            return self.buttons.get(request.action)
        return self.requests.get(_kind(type(request)))

    def read_request(self, stored: dict[str, Any]) -> Request:
        models: dict[str, type[Request]] = {"command": Command, "click": Click}
        models |= {kind: handler.model for kind, handler in self.requests.items()}
        return models.get(stored["kind"], Request).model_validate(stored)


def _kind(model: type[Request]) -> str:
    if field := model.model_fields.get("kind"):
        return str(field.default)
    return ""


def _by_name(entries: Iterable[tuple[str, T]]) -> dict[str, T]:
    found: dict[str, T] = {}
    for name, entry in entries:
        if name in found:
            raise ValueError(f"Two features declare {name!r}. Give one of them another name.")
        found[name] = entry
    return found
