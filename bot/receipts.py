"""Receipts for the terminal and the Python API, which read everything and report conflicts as warnings."""

from contextlib import suppress

import psycopg

from bot.services import Services
from ingestion.embedding.backlog import OnEmbedded
from ingestion.folders.named import ingest_named
from ingestion.index import Placement
from ingestion.pipeline import UNCHECKED, Input, Receipt, Watch, unwatched
from rag_engine.errors import VouchError
from rag_engine.knowledge.conflicts import SHORT_ID, FoundConflict, note_told


async def ingest_with_warnings(
    services: Services,
    inputs: list[Input],
    placement: Placement,
    watch: Watch = unwatched,
    *,
    wait: bool = True,
    on_embedded: OnEmbedded | None = None,
) -> list[Receipt]:
    receipts = await ingest_named(services.ingester, inputs, placement, watch, wait=wait, on_embedded=on_embedded)
    receipts = [receipt for receipt in receipts if receipt.warnings or not receipt.skipped]
    for receipt in receipts:
        receipt.warnings = [f"{one} {receipt.check_failure}" if one == UNCHECKED else one for one in receipt.warnings]
        receipt.warnings += map(_warning, receipt.conflicts)
    if told := [conflict.new.version_id for receipt in receipts for conflict in receipt.conflicts]:
        with suppress(VouchError, psycopg.OperationalError):  # At worst, an admin hears of them in chat too.
            await note_told(services.db, told)
    return receipts


def _warning(conflict: FoundConflict) -> str:
    return (
        f"“{conflict.new_statement}” disagrees with {conflict.old.source}: “{conflict.old_statement}” Which holds? "
        f"See `vouch conflicts list`, then run `vouch conflicts resolve {str(conflict.id)[:SHORT_ID]} "
        "--keep new|old|both`."
    )
