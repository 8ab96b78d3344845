"""Which passages have which terms, and the pieces of SQL that read that."""

import asyncio
from collections import Counter
from collections.abc import Iterable

from rag_engine.store.database import Connection

SAMPLED = 31
"""One passage in this many is in `sampled_terms`."""
_MOST_REPEATS = 32767


def holding(terms: str) -> str:
    """The rows of `passage_terms` with all of these terms. Under a bare LIMIT, the planner would scan the table."""
    return f"""(
        WITH held AS MATERIALIZED (SELECT * FROM passage_terms WHERE terms @> {terms} COLLATE "C") SELECT * FROM held
    )"""


def frequency_of(term: str) -> str:
    """In a row of `passage_terms`. It is null if the passage lacks the term."""
    return f"""frequencies[array_position(terms, {term} COLLATE "C")]"""


async def write_terms(connection: Connection, version: int, passages: Iterable[tuple[int, Counter[str]]]) -> None:
    statement = "COPY passage_terms (passage_id, version_id, length, terms, frequencies) FROM STDIN (FORMAT BINARY)"
    async with connection.cursor().copy(statement) as copy:
        copy.set_types(["bigint", "bigint", "integer", "text[]", "smallint[]"])
        for passage, counts in passages:
            frequencies = [min(count, _MOST_REPEATS) for count in counts.values()]
            await copy.write_row([passage, version, counts.total(), list(counts), frequencies])
            await asyncio.sleep(0)  # A copy that is keeping up never yields to other work.
