"""Builds Vouch from its settings. Nothing else does."""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, aclosing, asynccontextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING
from uuid import UUID

from bot.chat.features import FEATURES
from bot.chat.queue.limits import budget_notice, spend
from bot.services import Services
from bot.settings import Settings
from ingestion.embedding.backlog import Backlog
from ingestion.handover.read_ahead import Workers
from ingestion.pictures.transcriber import Transcriber
from ingestion.pipeline import Checked, Ingester
from rag_engine.engine import Engine
from rag_engine.errors import VouchError
from rag_engine.knowledge.conflicts import Batch
from rag_engine.store import SCHEMA, Jobs, open_database

if TYPE_CHECKING:
    from aiohttp import web

log = logging.getLogger(__name__)
_LISTENERS_KEEP_OPEN = 2


@asynccontextmanager
async def open_services(
    settings: Settings, schema: str = SCHEMA, connections: int | None = None, own_workers: int = 0
) -> AsyncIterator[Services]:
    if url := settings.monitoring.traces_url:
        from bot.monitoring.traces import trace_to  # Only those who collect spans wait for OpenTelemetry.

        trace_to(url)
    async with open_database(settings.database, schema, connections) as db, aclosing(Engine(settings, db)) as engine:
        transcriber = Transcriber(engine.claude, partial(budget_notice, db, settings), partial(spend, db))

        async def check(batch: Batch, documents: Sequence[UUID]) -> dict[UUID, Checked]:
            from bot.checks import check_batch  # It imports the features, which most commands do not need.

            return await check_batch(services, batch, documents)

        jobs = Jobs(db)
        backlog = Backlog(db, jobs)
        ingester = Ingester(settings, db, transcriber, check, backlog, Workers(db, jobs, own_workers))
        services = Services(settings, db, jobs, engine, ingester, FEATURES)
        yield services


@asynccontextmanager
async def running(
    settings: Settings, address: tuple[str, int] | None, *, take_requests: bool = True
) -> AsyncIterator[Services]:
    """The workers, and given an address the server too. Leaving stops taking requests, then lets jobs finish.

    Without `take_requests`, the server has only the metrics and the health checks.
    """
    # Imported here, so that the other commands do not wait for them.
    from aiohttp import web

    from bot.chat.features.console.sessions import remember_address
    from bot.chat.queue.worker import queues, work
    from bot.console.server import Console
    from bot.http.api import Api
    from bot.mcp.endpoint import McpEndpoint
    from bot.monitoring.routes import Monitoring
    from bot.slack import transport as slack_transport
    from bot.teams.development import is_loopback
    from bot.teams.platform import connect as connect_teams

    if settings.teams.development and take_requests and address and not is_loopback(address[0]):
        raise VouchError("VOUCH_TEAMS_DEVELOPMENT turns authentication off, so it needs --host 127.0.0.1.")
    for_listeners = 0
    if address:
        for_listeners = max(_LISTENERS_KEEP_OPEN, settings.database.connections // 4)
    for_workers = settings.database.connections - for_listeners
    async with AsyncExitStack() as stack:
        services = await stack.enter_async_context(
            open_services(settings, connections=for_workers, own_workers=len(queues(FEATURES)))
        )
        await services.engine.warm_up()
        slack = None
        if token := settings.slack.bot_token:
            slack = await stack.enter_async_context(
                slack_transport.connect(settings.slack, token.get_secret_value(), services.db)
            )
            services.platforms["slack"] = slack
        teams = None
        if settings.teams.app_id or settings.teams.development:
            teams = await stack.enter_async_context(connect_teams(settings.teams, services.db))
            services.platforms["teams"] = teams
        # The workers stop after the server, but also start after it, so that a failed start has taken no job.
        workers = await stack.enter_async_context(AsyncExitStack())
        if address:
            server = web.Application()
            # Connections of their own, or with a backlog an acknowledgement would queue behind every worker.
            own = await stack.enter_async_context(open_database(settings.database, size=for_listeners))
            await own.keep_open(_LISTENERS_KEEP_OPEN)
            listening = replace(services, db=own)
            Monitoring(own, settings.monitoring.metrics_token).register(server)
            if take_requests:
                Api(services).register(server)
                McpEndpoint(services).register(server)
                Console(services).register(server)
            if slack and take_requests:
                await stack.enter_async_context(slack_transport.listen(listening, slack, server))
            if teams and take_requests:
                from bot.teams.transport import Endpoint  # The SDK takes a second to import.

                server.router.add_post("/api/messages", Endpoint(listening, teams).receive)
            bound = await stack.enter_async_context(_serving(server, *address))
            if take_requests:
                await remember_address(services.db, *bound)
        workers.push_async_callback(_stop, asyncio.create_task(work(services)))
        log.info("Vouch is ready. Chat platforms: %s", ", ".join(services.platforms) or "none configured")
        yield services


@asynccontextmanager
async def _serving(server: "web.Application", host: str, port: int) -> AsyncIterator[tuple[str, int]]:
    from aiohttp import web

    runner = web.AppRunner(server, access_log=None, shutdown_timeout=10)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            raise VouchError(f"Cannot listen on port {port} ({error.strerror}). Choose another --port.") from None
        log.info("Listening on http://%s:%s", *runner.addresses[0][:2])
        yield runner.addresses[0][:2]
    finally:
        await runner.cleanup()


async def _stop(task: asyncio.Task[None]) -> None:
    task.cancel()
    with suppress(asyncio.CancelledError):
        await task
