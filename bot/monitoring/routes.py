"""The routes that servers and workers share: health checks and metrics. Also gives every request its id."""

import asyncio
from collections.abc import AsyncIterator

import psycopg
from aiohttp import web
from aiohttp.typedefs import Handler
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from pydantic import SecretStr

from bot.chat.features import FEATURES
from bot.chat.queue.worker import queues
from bot.http.access import require_token
from bot.monitoring.metrics import Metrics
from rag_engine.errors import VouchError
from rag_engine.observers import observers
from rag_engine.request_id import as_request, usable_id
from rag_engine.store import Backlog, Database, backlogs

REQUEST_ID_HEADER = "X-Request-Id"
_DATABASE_SECONDS = 2


class Monitoring:
    def __init__(self, db: Database, metrics_token: SecretStr | None = None) -> None:
        self._db = db
        self._token = metrics_token
        self._metrics = Metrics()
        self._reading: asyncio.Task[list[Backlog] | None] | None = None

    def register(self, server: web.Application) -> None:
        server.middlewares.append(_with_request_id)
        server.cleanup_ctx.append(self._measuring)
        server.router.add_get("/healthz", self.alive)
        server.router.add_get("/readyz", self.ready)
        server.router.add_get("/metrics", self.metrics)

    async def alive(self, _: web.Request) -> web.Response:
        return web.json_response({"status": "ok"})

    async def ready(self, _: web.Request) -> web.Response:
        try:
            await asyncio.wait_for(self._db.execute("SELECT 1"), _DATABASE_SECONDS)
        except (psycopg.Error, TimeoutError, VouchError):
            return web.json_response({"error": "The database cannot be reached."}, status=503)
        return web.json_response({"status": "ok"})

    async def metrics(self, request: web.Request) -> web.Response:
        if self._token and (refusal := require_token(request, self._token, "VOUCH_METRICS_TOKEN")) is not None:
            return refusal
        # Scrapes share one query and never cancel it: cancelling also waits for a database that hangs.
        if not self._reading or self._reading.done():
            self._reading = asyncio.create_task(self._read_queues())
        done, _pending = await asyncio.wait([self._reading], timeout=_DATABASE_SECONDS)
        queues = done.pop().result() if done else None
        text = self._metrics.exposition(queues)
        return web.Response(body=text, headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})

    async def _read_queues(self) -> list[Backlog] | None:
        try:
            return await backlogs(self._db, list(queues(FEATURES)))
        except (psycopg.Error, VouchError):
            return None

    async def _measuring(self, _: web.Application) -> AsyncIterator[None]:
        observers.add(self._metrics)
        yield
        observers.remove(self._metrics)
        if self._reading:
            self._reading.cancel()


@web.middleware
async def _with_request_id(request: web.Request, handler: Handler) -> web.StreamResponse:
    with as_request(usable_id(request.headers.get(REQUEST_ID_HEADER))) as chosen:
        try:
            response = await handler(request)
        except web.HTTPException as refusal:
            refusal.headers[REQUEST_ID_HEADER] = chosen
            raise
        response.headers[REQUEST_ID_HEADER] = chosen
        return response
