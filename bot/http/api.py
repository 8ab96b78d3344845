"""The routes of the HTTP API."""

import json
import logging
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar
from uuid import UUID

from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import BaseModel, ValidationError

from bot.http import operations
from bot.http.access import error_reply, require_api_token
from bot.http.openapi import Operation, describe
from bot.http.operations import AskBody, FeedbackBody, SearchBody
from bot.results import AskResult, SearchResult
from bot.services import Services
from rag_engine.language import clean_all

log = logging.getLogger(__name__)
Body = TypeVar("Body", bound=BaseModel)
_IN_JSON_TERMS = {
    "tuple_type": "Input should be a list",
    "model_type": "Input should be an object",
    "too_long": "List should have at most {max_length} items",
}


class FeedbackResult(BaseModel):
    """The rating that now stands."""

    id: UUID
    helpful: bool | None


OPERATIONS = (
    Operation("search", "List the passages that best match a query, best first", SearchBody, list[SearchResult]),
    Operation("ask", "Answer a question or a follow-up, with citations", AskBody, AskResult),
    Operation("feedback", "Rate an answer as helpful or not", FeedbackBody, FeedbackResult),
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
        server.middlewares.append(_wrong_routes_in_json)

    async def description(self, _: web.Request) -> web.Response:
        return web.json_response(describe(OPERATIONS))

    async def search(self, body: SearchBody) -> Any:
        return [SearchResult.of(hit).model_dump(mode="json") for hit in await operations.search(self.services, body)]

    async def ask(self, body: AskBody) -> Any:
        return AskResult.of(await operations.ask(self.services, body)).as_json()

    async def feedback(self, body: FeedbackBody) -> Any:
        await operations.rate(self.services, body)
        return FeedbackResult(id=body.id, helpful=body.helpful).model_dump(mode="json")

    def _guarded(
        self, model: type[Body], handle: Callable[[Body], Awaitable[Any]]
    ) -> Callable[[web.Request], Awaitable[web.Response]]:
        async def respond(request: web.Request) -> web.Response:
            if (refusal := require_api_token(request, self.services.settings.api.token)) is not None:
                return refusal
            try:
                body = model.model_validate(json.loads(await request.read(), object_hook=clean_all))
            except web.HTTPRequestEntityTooLarge:
                return error_reply(413, "The body is too large. Send a shorter question.")
            except ValidationError as error:
                return error_reply(400, _problems(error))
            except (ValueError, RecursionError):
                return error_reply(400, "The body is not JSON.")
            try:
                return web.json_response(await handle(body))
            except Exception as error:
                return error_reply(*operations.explain(error))

        async def route(request: web.Request) -> web.Response:
            reply = await respond(request)
            log.info("Served an API call", extra={"facts": {"route": request.path, "http_status": reply.status}})
            return reply

        return route


@web.middleware
async def _wrong_routes_in_json(request: web.Request, handler: Handler) -> web.StreamResponse:
    refusal = request.match_info.http_exception
    if refusal is None or not request.path.startswith("/v1/"):
        return await handler(request)
    routes = ", ".join(f"/v1/{operation.name}" for operation in OPERATIONS)
    reply = error_reply(refusal.status, f"The API takes a POST to one of: {routes}.")
    if allowed := refusal.headers.get("Allow"):
        reply.headers["Allow"] = allowed
    return reply


def _problems(error: ValidationError) -> str:
    problems = []
    for problem in error.errors():
        field = ".".join(map(str, problem["loc"])) or "body"
        message = problem["msg"].removeprefix("Value error, ")
        if wording := _IN_JSON_TERMS.get(problem["type"]):
            message = wording.format_map(problem.get("ctx", {}))
        problems.append(f"{field}: {message}")
    return "; ".join(problems)
