"""Adds a version to the graph, from its title, headings, links and the names in its text."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Any
from uuid import UUID

from rag_engine.knowledge.graph.addresses import Link, document_keys
from rag_engine.language.inline_links import without_targets
from rag_engine.language.names import aliases_in, key_of, names_in, title_names
from rag_engine.store.database import Connection, Database, fetch_all, fetch_one

Rows = list[tuple[Any, ...]]

_PASSAGES = """
SELECT p.id, p.headings, p.text, v.title, v.document_id, d.source, d.url
FROM passages p JOIN versions v ON v.id = p.version_id JOIN documents d ON d.id = v.document_id
WHERE v.id = %s ORDER BY p.position
"""

_MENTION_FACTS = """
INSERT INTO mentions
SELECT DISTINCT ON (p.id, n.key) p.id, p.version_id, n.key, n.name FROM facts f
JOIN versions v ON v.document_id = f.document_id
JOIN passages p ON (p.version_id, p.hash) = (v.id, f.hash),
LATERAL (VALUES (subject_key, subject), (object_key, object)) n (key, name)
WHERE f.document_id = %(document)s AND (%(hash)s::bytea IS NULL OR f.hash = %(hash)s) AND n.key !~ '^\\d'
AND NOT EXISTS (SELECT FROM mentions m WHERE (m.version_id, m.passage_id, m.key) = (v.id, p.id, n.key))
"""


async def add_version(connection: Connection, version: int, links: Sequence[Link] = (), *, names: bool = True) -> None:
    """Links are kept even without `names`, because they cannot be found again in the stored text."""
    if not (names or links):
        return
    passages = await fetch_all(connection, _PASSAGES, [version])
    if not passages:
        return
    tables = await asyncio.to_thread(_rows, version, passages, links, names)
    for table, rows in tables.items():
        if rows:
            async with connection.cursor().copy(f"COPY {table} FROM STDIN") as copy:
                for row in rows:
                    await copy.write_row(row)
    document = passages[0]["document_id"]
    if names and await fetch_one(connection, "SELECT 1 FROM facts WHERE document_id = %s", [document]):
        await mention_facts(connection, document)


async def mention_facts(connection: Connection, document: UUID, passage: bytes | None = None) -> None:
    """What the small model found in a passage leads local search there too."""
    await connection.execute(_MENTION_FACTS, {"document": document, "hash": passage})


async def add_missing(db: Database, on_added: Callable[[int, int], None]) -> int:
    """Adds the versions that were ingested while the graph was off. Returns how many."""
    absent = "NOT EXISTS (SELECT FROM entities WHERE version_id = v.id)"
    missing = await db.all(f"SELECT id FROM versions v WHERE {absent} ORDER BY id")
    for done, row in enumerate(missing, 1):
        async with db.transaction(long=True) as connection:
            await connection.execute("SELECT FROM versions WHERE id = %s FOR NO KEY UPDATE", [row["id"]])
            if await fetch_one(connection, f"SELECT 1 FROM versions v WHERE id = %s AND {absent}", [row["id"]]):
                await add_version(connection, row["id"])
        on_added(done, len(missing))
    return len(missing)


def _rows(version: int, passages: list[dict[str, Any]], links: Sequence[Link], names: bool) -> dict[str, Rows]:
    passages = [passage | {"text": without_targets(passage["text"])} for passage in passages]
    linked = {
        (passage["id"], link.key): link.words for link in links for passage in passages if link.words in passage["text"]
    }
    mentions: Rows = [(passage, version, key, words) for (passage, key), words in linked.items()]
    if not names:
        return {"mentions": mentions}
    mentions += [(p["id"], version, key, name) for p in passages for key, name in names_in(p["text"]).items()]
    pairs = [pair for text in (passages[0]["title"], *(p["text"] for p in passages)) for pair in aliases_in(text)]
    aliases = {(key_of(one), key_of(other)): other for pair in pairs for one, other in (pair, pair[::-1])}
    return {
        "entities": [(version, *entity) for entity in _entities(passages)],
        "mentions": mentions,
        "aliases": [(version, *keys, alias) for keys, alias in aliases.items()],
    }


def _entities(passages: list[dict[str, Any]]) -> Iterator[tuple[int, int, str, str, str]]:
    title = passages[0]["title"]
    whole = (passages[0]["id"], passages[-1]["id"])
    own = title_names(title) or {"": title}  # Any row at all marks the version as added.
    yield from ((*whole, "title", key, name) for key, name in own.items())
    yield from ((*whole, "address", key, title) for key in document_keys(passages[0]["source"], passages[0]["url"]))
    for depth in range(1, 1 + max(len(passage["headings"]) for passage in passages)):
        paths = {passage["id"]: passage["headings"][:depth] for passage in passages}
        for path, run in groupby(paths, key=paths.__getitem__):
            if len(path) == depth:
                ids = list(run)
                for key, name in title_names(path[-1]).items():
                    if key not in own:
                        yield ids[0], ids[-1], "heading", key, name
