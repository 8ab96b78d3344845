"""The parts that the terminal, the HTTP API and every conversation share. `bot.app` builds them."""

from dataclasses import dataclass, field
from typing import Any

from bot.chat.platform import Platform
from bot.chat.registry import Registry
from bot.settings import Settings
from ingestion.embedding.backlog import Backlog
from ingestion.pipeline import Ingester
from ingestion.sync.syncer import Syncer
from rag_engine.answer import Answer
from rag_engine.audience import Viewer
from rag_engine.engine import Engine
from rag_engine.knowledge import save_answer
from rag_engine.store import Database, Jobs, RetryLater


@dataclass(frozen=True)
class Services:
    settings: Settings
    db: Database
    jobs: Jobs
    engine: Engine
    ingester: Ingester
    features: Registry
    platforms: dict[str, Platform] = field(default_factory=dict)
    """Empty unless this process serves or works."""

    @property
    def syncer(self) -> Syncer:
        sync = self.settings.sync
        return Syncer(self.ingester, sync.readers, sync.connectors, sync.site_page_limit, sync.grace_days)

    @property
    def backlog(self) -> Backlog:
        assert self.ingester.backlog
        return self.ingester.backlog

    async def ask_and_save(
        self, question: str, viewer: Viewer, conversation: str | None = None, **options: Any
    ) -> Answer:
        """`options` are those of `Engine.ask`."""
        answer = await self.engine.ask(question, viewer, **options)
        async with self.db.transaction() as connection:
            await save_answer(connection, answer, viewer, conversation)
        return answer

    def platform(self, name: str) -> Platform:
        if name not in self.platforms:
            raise RetryLater(f"this process has no settings for {name}", 5)
        return self.platforms[name]
