"""The HTTP API and the health checks."""

import asyncio
import hmac
import json
import logging
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

import psycopg
from aiohttp import web
from pydantic import BaseModel, Field, ValidationError

from bot.chat.services import Services
from rag_engine.audience import Viewer
from rag_engine.engine import MAX_TOP_K, checked_question
from rag_engine.errors import VouchError
from rag_engine.knowledge.answers import save_answer
from rag_engine.text import clean_all

log = logging.getLogger(__name__)
Body = TypeVar("Body", bound=BaseModel)


class SearchBody(BaseModel):
    query: str
    top_k: int | None = Field(None, ge=1, le=MAX_TOP_K, strict=True)


class AskBody(BaseModel):
    question: str


class Api:
    def __init__(self, services: Services) -> None:
        self.services = services

    def register(self, server: web.Application) -> None:
        server.router.add_get("/healthz", self.alive)
        server.router.add_get("/readyz", self.ready)
        server.router.add_post("/v1/search", self._guarded(SearchBody, self.search))
        server.router.add_post("/v1/ask", self._guarded(AskBody, self.ask))

    async def alive(self, _: web.Request) -> web.Response:
        return web.json_response({"status": "ok"})

    async def ready(self, _: web.Request) -> web.Response:
        try:
            await asyncio.wait_for(self.services.db.execute("SELECT 1"), 2)
        except (psycopg.Error, TimeoutError, VouchError):
            return _error(503, "The database cannot be reached.")
        return web.json_response({"status": "ok"})

    async def search(self, body: SearchBody) -> Any:
        return [hit.public() for hit in await self.services.engine.search(body.query, Viewer.company(), body.top_k)]

    async def ask(self, body: AskBody) -> Any:
        answer = await self.services.engine.ask(body.question, Viewer.company())
        async with self.services.db.transaction() as connection:
            await save_answer(connection, answer, Viewer.company())
        return answer.public()

    def _guarded(
        self, model: type[Body], handle: Callable[[Body], Awaitable[Any]]
    ) -> Callable[[web.Request], Awaitable[web.Response]]:
        async def route(request: web.Request) -> web.Response:
            if not (token := self.services.settings.api_token):
                return _error(404, "The API is off. Set VOUCH_API_TOKEN to turn it on.")
            scheme, _, given = request.headers.get("Authorization", "").partition(" ")
            expected = token.get_secret_value().encode()
            if scheme.lower() != "bearer" or not hmac.compare_digest(given.encode(errors="replace"), expected):
                return _error(401, "Send the header Authorization: Bearer VOUCH_API_TOKEN.")
            try:
                body = model.model_validate(json.loads(await request.read(), object_hook=clean_all))
                checked_question(next(iter(dict(body).values())))
            except web.HTTPRequestEntityTooLarge:
                return _error(413, "The body is too large. Send a shorter question.")
            except ValidationError as error:
                return _error(400, "; ".join(f"{(p['loc'] or ['body'])[0]}: {p['msg']}" for p in error.errors()))
            except (ValueError, RecursionError):
                return _error(400, "The body is not JSON.")
            except VouchError as error:
                return _error(400, str(error))
            try:
                return web.json_response(await handle(body))
            except (VouchError, psycopg.OperationalError) as error:
                return _error(503, str(error) if isinstance(error, VouchError) else "The database cannot be reached.")
            except Exception:
                log.exception("%s failed", request.path)
                return _error(500, "Vouch failed on this request. Try again, and see the server's log for the cause.")

        return route


def _error(status: int, message: str) -> web.Response:
    return web.json_response(
        {"error": message}, status=status, headers={"WWW-Authenticate": "Bearer"} if status == 401 else {}
    )
