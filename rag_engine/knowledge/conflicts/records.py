"""Reads conflicts as one viewer sees them: both sides, where each is repeated, and what was chosen."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from rag_engine.audience import COMPANY, Identity, Viewer
from rag_engine.knowledge.conflicts.statements import Statement
from rag_engine.knowledge.scope import PASSAGE_COLUMNS
from rag_engine.knowledge.superseded import cut_of, cuts_of, cuts_sql
from rag_engine.language.cuts import Cut, Part, unit_at, words_of
from rag_engine.passage import Passage
from rag_engine.store.database import Connection, Database, fetch_all

Keep = Literal["new", "old", "both"]
SideName = Literal["new", "old"]
SHORT_ID = 8
"""How many characters of its id name a conflict at the terminal."""


@dataclass(frozen=True)
class Place(Statement):
    """One side's statement or a repeat of it, in its passage as that is stored."""

    number: int
    owner: str | None
    part: Part | None
    """The words that go if its side loses, unless all of it does."""
    lost: bool
    """This conflict's choice has superseded it."""
    superseded: bool
    """Any choice that the viewer knows of has."""
    cuts: tuple[Cut, ...]
    """All that such choices take out of its passage."""
    current: bool
    """It is in the version in force, or in one that will be."""
    in_force: bool

    @property
    def disputed(self) -> str:
        return words_of(self.unit, self.part)

    @property
    def standing(self) -> bool:
        return self.current and not self.superseded


@dataclass(frozen=True)
class Side(Place):
    name: SideName
    repeats: tuple[Place, ...]
    """Those that the viewer may read."""

    @property
    def places(self) -> tuple[Place, ...]:
        return (self, *self.repeats)


@dataclass(frozen=True)
class Conflict:
    id: UUID
    new: Side
    old: Side
    kept: Keep | None
    chosen_by: Identity | None
    chosen_at: datetime | None
    choices: int
    """How many have been made, undone ones too. Release 1 counted none."""
    surveyed: bool
    both_hold_elsewhere: bool
    """Someone has said so in a conflict whose sides these repeat."""

    @property
    def standing(self) -> bool:
        """Neither an edit nor another choice has ended it."""
        return self.new.standing and self.old.standing and not self.both_hold_elsewhere

    @property
    def is_open(self) -> bool:
        return self.standing and not self.kept

    @property
    def hides_a_passage(self) -> bool:
        """As a choice of release 1 does."""
        return self.kept in ("new", "old") and not self.choices

    def loser(self, keep: Keep | None) -> Side | None:
        if keep == "new":
            return self.old
        if keep == "old":
            return self.new
        return None

    def opposite(self, side: Side) -> Side:
        return self.old if side is self.new else self.new


_READABLE = "readable_documents(%(audiences)s::text[])"

BOTH_HOLD_ELSEWHERE = f"""EXISTS (
    SELECT FROM conflict_places own JOIN conflict_places theirs USING (document_id, hash, start)
    JOIN conflicts b ON b.id = theirs.conflict_id AND b.kept = 'both' AND b.id <> c.id
    WHERE own.conflict_id = c.id AND own.number = 0
    AND (SELECT count(*) FROM {_READABLE} d WHERE d.id IN (b.new_document, b.old_document)) = 2
    GROUP BY b.id HAVING count(DISTINCT own.side) = 2 AND count(DISTINCT theirs.side) = 2
)"""
"""A condition on the conflict `c`."""

_CONFLICTS = f"SELECT c.*, {BOTH_HOLD_ELSEWHERE} AS both_hold_elsewhere FROM conflicts c WHERE {{}} ORDER BY c.found_at"

# Failing a current one, the latest version that has it, so that a choice can be seen and undone after an edit too.
PLACES = f"""
SELECT DISTINCT ON (l.conflict_id, l.side, l.number) l.*, {PASSAGE_COLUMNS}, d.owner,
    {cuts_sql(moment="NULL")} AS cuts,
    EXISTS (
        SELECT FROM readable_superseded(%(audiences)s::text[], NULL) s WHERE (s.document_id, s.hash) = (d.id, p.hash)
    ) AS hidden,
    tstzrange(v.effective_at, v.ended_at) @> coalesce(%(as_of)s::timestamptz, statement_timestamp()) AS in_force,
    coalesce(v.ended_at > greatest(v.effective_at, statement_timestamp()), true) AS current
FROM conflict_places l JOIN documents d ON d.id = l.document_id
JOIN readable_history(%(audiences)s::text[]) v ON v.document_id = d.id
JOIN passages p ON (p.version_id, p.hash) = (v.id, l.hash)
WHERE {{}}
ORDER BY l.conflict_id, l.side, l.number, in_force DESC, current DESC, v.id DESC, p.position, l.start
"""

_CITED = """c.kept IS DISTINCT FROM 'both' AND c.id IN (
    SELECT conflict_id FROM conflict_places JOIN versions v USING (document_id) WHERE v.id = ANY (%(key)s::bigint[])
)"""

_AUDIENCES = """
SELECT d.audience, d.access_list FROM conflicts c JOIN documents d ON d.id IN (c.new_document, c.old_document)
WHERE c.id = %s
"""

_OVERLAPPING = """
SELECT DISTINCT other.conflict_id FROM conflict_places own JOIN conflict_places other USING (document_id, hash, start)
WHERE own.conflict_id = %s AND other.conflict_id <> own.conflict_id
"""


async def load_conflicts(db: Database, viewer: Viewer, id_prefix: str = "") -> list[Conflict]:
    """Those of which the viewer may read both sides."""
    async with db.transaction() as connection:
        return await _load(connection, viewer, "starts_with(c.id::text, %(key)s)", id_prefix)


async def conflicts_by_id(connection: Connection, viewer: Viewer, ids: Sequence[UUID]) -> list[Conflict]:
    return await _load(connection, viewer, "c.id = ANY (%(key)s::uuid[])", list(ids))


async def open_conflicts_in(db: Database, viewer: Viewer, versions: Sequence[int]) -> list[Conflict]:
    return [conflict for conflict in await conflicts_in(db, viewer, versions) if conflict.is_open]


async def conflicts_in(
    db: Database, viewer: Viewer, versions: Sequence[int], as_of: datetime | None = None
) -> list[Conflict]:
    """Those with a place in the documents of these versions, whose sides are both in force at that moment."""
    async with db.transaction() as connection:
        found = await _load(connection, viewer, _CITED, list(versions), as_of)
    return [conflict for conflict in found if conflict.new.in_force and conflict.old.in_force]


async def reader_of(db: Database, conflict: UUID) -> Viewer:
    """Someone who may read both sides. No one viewer stands for all whom a source lets in, so then it is everything."""
    rows = await db.all(_AUDIENCES, [conflict])
    if any(row["access_list"] for row in rows):
        return Viewer.everything()
    return Viewer(frozenset({COMPANY, *(row["audience"] for row in rows)}))


async def overlapping(connection: Connection, conflict: UUID) -> list[UUID]:
    """The other conflicts that share a statement with it, which a choice in it may close or open again."""
    return [row["conflict_id"] for row in await fetch_all(connection, _OVERLAPPING, [conflict])]


async def _load(
    connection: Connection, viewer: Viewer, condition: str, key: object, as_of: datetime | None = None
) -> list[Conflict]:
    given = {"audiences": viewer.sql, "key": key, "as_of": as_of}
    if not (rows := await fetch_all(connection, _CONFLICTS.format(condition), given)):
        return []
    places = defaultdict(list)
    its_places = PLACES.format("l.conflict_id = ANY (%(ids)s::uuid[])")
    for place in await fetch_all(connection, its_places, given | {"ids": [row["id"] for row in rows]}):
        places[place["conflict_id"], place["side"]].append(place)
    found = []
    for row in rows:
        new, old = _side("new", places[row["id"], "new"]), _side("old", places[row["id"], "old"])
        if new and old:
            by = Identity.from_key(row["chosen_by"]) if row["chosen_by"] else None
            state = {name: row[name] for name in ("chosen_at", "choices", "surveyed", "both_hold_elsewhere")}
            found.append(Conflict(row["id"], new, old, row["kept"], by, **state))
    return found


def _side(name: SideName, rows: list[dict[str, Any]]) -> Side | None:
    if not rows or rows[0]["number"] != 0:
        return None
    repeats = tuple(Place(**_fields(row)) for row in rows[1:] if row["current"])
    return Side(**_fields(rows[0]), name=name, repeats=repeats)


def _fields(row: dict[str, Any]) -> dict[str, Any]:
    own, cuts = cut_of(row), tuple(cuts_of(row))
    return {name: row[name] for name in ("number", "owner", "current", "in_force")} | {
        "passage": Passage(**row),
        "unit": unit_at(row["text"], own.start),
        "part": own.part,
        "lost": row["superseded"],
        "superseded": row["hidden"] or any(cut.takes(own) for cut in cuts),
        "cuts": cuts,
    }
