"""One request to the console by someone who is signed in."""

from dataclasses import dataclass, field
from pathlib import PureWindowsPath
from typing import Any, NamedTuple
from uuid import UUID

from aiohttp import web
from multidict import MultiDict
from yarl import URL

from bot.chat.features.console import audit_log, sessions
from bot.chat.features.console.operators import Operator
from bot.console.background import Background
from bot.console.names import Names
from bot.console.paging import Paging
from bot.console.templates import render
from bot.services import Services
from rag_engine.audience import Viewer
from rag_engine.errors import VouchError
from rag_engine.language import clean

HOME = "/console/"


class NotFound(VouchError):
    """What is missing and what may not be read look alike."""

    def __init__(self, message: str = "It may have been removed, or you may not be allowed to read it.") -> None:
        super().__init__(message)


class Upload(NamedTuple):
    name: str
    content: bytes


@dataclass
class Visit:
    services: Services
    operator: Operator
    names: Names
    background: Background
    token: str
    csrf_token: str
    url: URL
    """The path and the query."""
    path: dict[str, str]
    """The variable parts of the route's path."""
    form: MultiDict[str] = field(default_factory=MultiDict)
    uploads: MultiDict[web.FileField] = field(default_factory=MultiDict)
    notice: str | None = None
    error: str | None = None
    refused: str | None = None
    """The path of the action that `error` is about. Its form shows what was typed."""

    @property
    def viewer(self) -> Viewer:
        return self.operator.viewer

    @property
    def query(self) -> MultiDict[str]:
        return MultiDict((name, clean(value)) for name, value in self.url.query.items())

    @property
    def paging(self) -> Paging:
        number = self.query.get("page", "")
        return Paging(max(1, int(number)) if number.isdecimal() and len(number) < 7 else 1)

    @property
    def back(self) -> str:
        """The page that the form was on."""
        back = self.form.get("back", "")
        return back if back.startswith(HOME) and back.isascii() and back.isprintable() else HOME

    def id(self, name: str = "id") -> UUID:
        try:
            return UUID(self.path[name])
        except ValueError:
            raise NotFound from None

    def files(self, name: str) -> list[Upload]:
        chosen = self.uploads.getall(name, [])
        return [Upload(clean(PureWindowsPath(one.filename).name), one.file.read()) for one in chosen]

    def link(self, **changes: object) -> str:
        """This page with another query, from its first page. An empty value is left out."""
        query = {**self.query, "page": None, **changes}
        return str(self.url.with_query({name: str(value) for name, value in query.items() if value}))

    def typed(self, action: str) -> MultiDict[str] | None:
        """What the form held when this action refused it."""
        return self.form if self.refused == URL(action).path else None

    async def render(self, template: str, **context: Any) -> web.Response:
        return await render(template, 422 if self.error else 200, visit=self, **context)

    async def record(
        self, action: str, *, subject: str = "", link: str | None = None, document: UUID | None = None
    ) -> None:
        """Every reviewer sees `action` and `subject`, so neither may hold a question or a document's words."""
        await audit_log.record(self.services.db, self.operator.person, action, subject, link, document)

    async def redirect(self, message: str | None = None, to: str | None = None) -> web.Response:
        """By default to the form's page."""
        if message:
            await sessions.leave_notice(self.services.db, self.token, message)
        return web.Response(status=303, headers={"Location": to or self.back})

    async def done(
        self,
        action: str,
        *,
        message: str | None = None,
        to: str | None = None,
        subject: str = "",
        link: str | None = None,
        document: UUID | None = None,
    ) -> web.Response:
        """End an action that has changed something."""
        await self.record(action, subject=subject, link=link, document=document)
        return await self.redirect(message or f"{action}.", to)
