"""Moves all that points at a version's passages to those of a better reading of the same file."""

import asyncio
from collections.abc import Callable
from uuid import UUID

from rag_engine.knowledge.conflicts.follow import follow_statements
from rag_engine.knowledge.scope import PASSAGE_COLUMNS
from rag_engine.language.inline_links import without_targets
from rag_engine.language.terms import terms
from rag_engine.passage import Passage
from rag_engine.store.database import Connection, fetch_all

_PASSAGES = f"""
SELECT {PASSAGE_COLUMNS}, p.position, p.hash FROM passages p
JOIN versions v ON v.id = p.version_id JOIN documents d ON d.id = v.document_id WHERE v.id = %s ORDER BY p.id
"""

_COPY_FACTS = """
WITH noted AS (
    INSERT INTO extractions SELECT document_id, %(new)s, recorded_at FROM extractions
    WHERE document_id = %(document)s AND hash = %(old)s ON CONFLICT DO NOTHING
)
INSERT INTO facts
SELECT document_id, %(new)s, subject_key, subject, relation, object_key, object, exclusive, valid_from, valid_until
FROM facts WHERE document_id = %(document)s AND hash = %(old)s
EXCEPT SELECT * FROM facts WHERE document_id = %(document)s AND hash = %(new)s
"""

_UNUSED_VECTORS = """
DELETE FROM vectors e WHERE document_id = %s AND NOT EXISTS (
    SELECT FROM passages p JOIN versions v ON v.id = p.version_id
    WHERE (v.document_id, p.hash) = (e.document_id, e.hash)
)
"""


async def set_aside(connection: Connection, version: int) -> None:
    """Makes room for the new passages. The old ones stay, at negative positions, until `replace_passages`."""
    await connection.execute("UPDATE passages SET position = -1 - position WHERE version_id = %s", [version])
    for table in ("passage_terms", "sampled_terms", "entities", "mentions", "aliases"):
        await connection.execute(f"DELETE FROM {table} WHERE version_id = %s", [version])


async def replace_passages(connection: Connection, document: UUID, version: int) -> None:
    rows = await fetch_all(connection, _PASSAGES, [version])
    hashes = {row["id"]: row["hash"] for row in rows}
    old = [Passage(**row) for row in rows if row["position"] < 0]
    new = [Passage(**row) for row in rows if row["position"] >= 0]
    by_hash = {hashes[passage.id]: passage for passage in new}
    closest = await asyncio.to_thread(_finder, new)

    await follow_statements(connection, document, version, reread=True)
    extracted = await fetch_all(connection, "SELECT hash FROM extractions WHERE document_id = %s", [document])
    recut = {row["hash"] for row in extracted} - by_hash.keys()
    for passage in old:
        if hashes[passage.id] in recut:
            successor = await asyncio.to_thread(closest, passage.text)
            await connection.execute(
                _COPY_FACTS, {"document": document, "old": hashes[passage.id], "new": hashes[successor.id]}
            )
    asked = "SELECT id, passage_id, quote FROM quiz_questions WHERE passage_id = ANY (%s)"
    for question in await fetch_all(connection, asked, [[passage.id for passage in old]]):
        successor = by_hash.get(hashes[question["passage_id"]]) or await asyncio.to_thread(closest, question["quote"])
        await connection.execute(
            "UPDATE quiz_questions SET passage_id = %s WHERE id = %s", [successor.id, question["id"]]
        )

    await connection.execute("DELETE FROM passages WHERE version_id = %s AND position < 0", [version])
    await connection.execute(_UNUSED_VECTORS, [document])
    await connection.execute(
        "INSERT INTO changes (document_id, kind, old_version_id, new_version_id, handled) "
        "VALUES (%s, 'reread', %s, %s, true)",
        [document, version, version],
    )


def _finder(passages: list[Passage]) -> Callable[[str], Passage]:
    """A function that gives the passage with most of a text's terms."""
    held = {passage.id: set(terms(without_targets(passage.text))) for passage in passages}

    def closest(text: str) -> Passage:
        wanted = set(terms(without_targets(text)))
        return max(passages, key=lambda passage: len(wanted & held[passage.id]))

    return closest
