"""Records how far a sync has come, so that another process can show it."""

import time
from collections.abc import Callable
from typing import Literal
from uuid import UUID

from psycopg.types.json import Jsonb
from pydantic import BaseModel

from rag_engine.store.database import Database

_SECONDS_BETWEEN_WRITES = 1


class Progress(BaseModel):
    stage: Literal["listing", "reading", "embedding", "checking"] = "listing"
    done: int = 0
    total: int = 0
    """An estimate, or 0 if the source gives none. A crawl's grows as it finds links."""


OnProgress = Callable[[Progress], None]


class Recorder:
    def __init__(self, db: Database, source: UUID) -> None:
        self._db, self._source = db, source
        self._stage: str | None = None
        self._written = 0.0

    async def note(self, progress: Progress) -> None:
        if progress.stage == self._stage and time.monotonic() < self._written + _SECONDS_BETWEEN_WRITES:
            return
        self._stage, self._written = progress.stage, time.monotonic()
        # A change of audience or a removal may hold the row for long, and the sync need not wait for that.
        await self._db.execute(
            "UPDATE sources SET progress = %s "
            "WHERE id = (SELECT id FROM sources WHERE id = %s FOR NO KEY UPDATE SKIP LOCKED)",
            [Jsonb(progress.model_dump()), self._source],
        )
