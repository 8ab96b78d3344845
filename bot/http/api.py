"""The HTTP API."""

import hmac
import json
import logging
from collections.abc import Awaitable, Callable
from datetime import date, datetime
from typing import Annotated, Any, TypeVar

import psycopg
from aiohttp import web
from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from bot.http.openapi import Operation, describe
from bot.results import AskResult, SearchResult
from bot.services import Services
from rag_engine import outages
from rag_engine.audience import Viewer
from rag_engine.engine import MAX_QUESTION_CHARACTERS, MAX_TOP_K, checked_question
from rag_engine.errors import VouchError
from rag_engine.language import clean_all, end_of, read_day
from rag_engine.settings import Layer

log = logging.getLogger(__name__)
Body = TypeVar("Body", bound=BaseModel)
# `checked_question` enforces these limits, with messages that name the cure.
Question = Annotated[str, Field(json_schema_extra={"minLength": 1, "maxLength": MAX_QUESTION_CHARACTERS})]


def _day(value: object) -> date:
    if not (isinstance(value, str) and (day := read_day(value))):
        raise ValueError("write a day as YYYY-MM-DD")
    return day


def _end_of(day: date | None) -> datetime | None:
    if day is None:
        return None
    return end_of(day)


Day = Annotated[date, BeforeValidator(_day)]
AsOf = Annotated[Day | None, Field(description="Use the versions in force at the end of that day.")]
Forced = Annotated[Layer | None, Field(description="By default, VOUCH_LAYER.")]


class SearchBody(BaseModel):
    query: Question
    top_k: int | None = Field(None, ge=1, le=MAX_TOP_K, strict=True, description="By default, VOUCH_TOP_K.")
    as_of: AsOf = None
    layer: Forced = None


class AskBody(BaseModel):
    question: Question
    as_of: AsOf = None
    layer: Forced = None


OPERATIONS = (
    Operation("search", "List the passages that best match a query, best first", SearchBody, list[SearchResult]),
    Operation("ask", "Answer one question, with citations", AskBody, AskResult),
)
"""Each is handled by the method of `Api` that has its name."""


class Api:
    def __init__(self, services: Services) -> None:
        self.services = services

    def register(self, server: web.Application) -> None:
        server.router.add_get("/openapi.json", self.description)
        for operation in OPERATIONS:
            server.router.add_post(
                f"/v1/{operation.name}", self._guarded(operation.body, getattr(self, operation.name))
            )

    async def description(self, _: web.Request) -> web.Response:
        return web.json_response(describe(OPERATIONS))

    async def search(self, body: SearchBody) -> Any:
        hits = await self.services.engine.search(
            body.query, Viewer.company(), body.top_k, as_of=_end_of(body.as_of), layer=body.layer
        )
        return [SearchResult.of(hit).model_dump(mode="json") for hit in hits]

    async def ask(self, body: AskBody) -> Any:
        as_of = _end_of(body.as_of)
        answer = await self.services.ask_and_save(body.question, Viewer.company(), as_of=as_of, layer=body.layer)
        return AskResult.of(answer).as_json()

    def _guarded(
        self, model: type[Body], handle: Callable[[Body], Awaitable[Any]]
    ) -> Callable[[web.Request], Awaitable[web.Response]]:
        async def respond(request: web.Request) -> web.Response:
            if not (token := self.services.settings.api.token):
                return _error(404, "The API is off. Set VOUCH_API_TOKEN to turn it on.")
            scheme, _, given = request.headers.get("Authorization", "").partition(" ")
            expected = token.get_secret_value().encode()
            if scheme.lower() != "bearer" or not hmac.compare_digest(given.encode(errors="replace"), expected):
                return _error(401, "Send the header Authorization: Bearer VOUCH_API_TOKEN.")
            try:
                body = model.model_validate(json.loads(await request.read(), object_hook=clean_all))
                question, *_options = dict(body).values()
                checked_question(question)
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
            except psycopg.errors.DiskFull:
                return _error(503, outages.DATABASE_FULL)
            except VouchError as error:
                return _error(503, str(error))
            except psycopg.OperationalError:
                return _error(503, "The database cannot be reached.")
            except Exception:
                log.exception("%s failed", request.path)
                return _error(500, "Vouch failed on this request. Try again, and see the server's log for the cause.")

        async def route(request: web.Request) -> web.Response:
            reply = await respond(request)
            log.info("Served an API call", extra={"facts": {"route": request.path, "http_status": reply.status}})
            return reply

        return route


def _error(status: int, message: str) -> web.Response:
    response = web.json_response({"error": message}, status=status)
    if status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response
