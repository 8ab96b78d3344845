"""Makes and undoes the choice between the sides of a conflict."""

from collections.abc import Collection
from uuid import UUID

from rag_engine.audience import Identity, Viewer
from rag_engine.errors import VouchError
from rag_engine.knowledge.conflicts.places import lock_documents, open_conflict
from rag_engine.knowledge.conflicts.records import SHORT_ID, Conflict, Keep, Place, Side, conflicts_by_id, overlapping
from rag_engine.knowledge.disputes import follow_choice
from rag_engine.knowledge.documents import record_change
from rag_engine.store.database import Connection, fetch_all

ONLY_THE_OWNER = "Only an admin, or the owner of the document that this would change, can do that."
STALE_UNDO = (
    "That choice was undone, and another has been made since. Look at the conflict as it is now before you undo it."
)

_CHOOSE = """
UPDATE conflicts SET kept = %s, chosen_by = %s, chosen_at = clock_timestamp(), choices = choices + 1 WHERE id = %s
"""
_SUPERSEDE = """
UPDATE conflict_places SET superseded = true WHERE conflict_id = %s AND side = %s AND number = ANY (%s::integer[])
RETURNING document_id
"""
_SPARE = "DELETE FROM conflict_places WHERE conflict_id = %s AND number = ANY (%s::integer[])"
_RESTORE = "UPDATE conflict_places SET superseded = false WHERE conflict_id = %s AND superseded RETURNING document_id"


class NotAllowed(VouchError):
    def __init__(self, owners: list[str | None]) -> None:
        super().__init__(ONLY_THE_OWNER)
        self.owners = [Identity.from_key(key) for key in dict.fromkeys(owners) if key]


class AlreadyDecided(VouchError):
    def __init__(self) -> None:
        super().__init__("This conflict has been decided already. Undo that choice first.")


class BuiltOn(VouchError):
    def __init__(self, later: UUID, winner: str) -> None:
        self.reason = (
            f"A later choice builds on this one: “{winner}” has replaced the statement that won here. "
            "Undo that choice first."
        )
        super().__init__(f"{self.reason} `vouch conflicts` knows it as {str(later)[:SHORT_ID]}.")


def check_allowed(conflict: Conflict, keep: Keep | None, by: Identity | None, *, admin: bool = False) -> None:
    """Whether they may make that choice, or with None undo the one that was made. `by` is None at the terminal."""
    loser = conflict.loser(keep or conflict.kept)
    sides = [loser] if loser else [conflict.new, conflict.old]
    if not any(may_change(side, by, admin) for side in sides):
        raise NotAllowed([side.owner for side in sides])


async def choose(
    connection: Connection,
    viewer: Viewer,
    conflict_id: UUID,
    keep: Keep,
    by: Identity | None,
    *,
    admin: bool = False,
    spare: Collection[int] = (),
) -> None:
    """Supersedes the losing statement, and those of its repeats that the chooser may read and change.

    `spare` has the numbers of the places that the chooser finds to be no repeats.
    """
    conflict = await _locked(connection, viewer, conflict_id)
    check_allowed(conflict, keep, by, admin=admin)
    if conflict.kept:
        raise AlreadyDecided
    if not conflict.standing:
        raise VouchError(
            "One of the two statements has since been edited or superseded, so there is nothing to choose."
        )
    await connection.execute(_CHOOSE, [keep, by.key if by else None, conflict.id])
    if spare:
        await _spare(connection, conflict, keep, spare)
    if loser := conflict.loser(keep):
        numbers = [place.number for place in loser.places if may_change(place, by, admin)]
        rows = await fetch_all(connection, _SUPERSEDE, [conflict.id, loser.name, numbers])
        [decided] = await conflicts_by_id(connection, Viewer.everything(), [conflict.id])
        await dispute_repeats(connection, decided, decided.new if loser.name == "new" else decided.old)
        await _record_changes(connection, {row["document_id"] for row in rows})
    await follow_choice(connection, conflict.id)


async def _spare(connection: Connection, conflict: Conflict, keep: Keep, numbers: Collection[int]) -> None:
    loser = conflict.loser(keep)
    if unknown := set(numbers) - {place.number for place in (loser.repeats if loser else ())}:
        raise VouchError(f"That choice would supersede no repeat with the number {min(unknown)}, so it was not made.")
    await connection.execute(_SPARE, [conflict.id, list(numbers)])


async def undo_choice(
    connection: Connection,
    viewer: Viewer,
    conflict_id: UUID,
    by: Identity | None = None,
    *,
    admin: bool = False,
    choice: int | None = None,
) -> None:
    """`choice` is the `Conflict.choices` that the person saw. Without it, the latest choice is meant."""
    conflict = await _locked(connection, viewer, conflict_id)
    check_allowed(conflict, None, by, admin=admin)
    if not conflict.kept:
        raise VouchError("Nobody has decided this conflict, so there is nothing to undo.")
    if choice not in (None, conflict.choices):
        raise VouchError(STALE_UNDO)
    if loser := conflict.loser(conflict.kept):
        await _refuse_if_built_on(connection, viewer, conflict.id, conflict.opposite(loser))
        if theirs := [place for place in loser.repeats if place.lost and not may_change(place, by, admin)]:
            raise NotAllowed([place.owner for place in theirs])
    await take_back(connection, conflict.id)


async def take_back(connection: Connection, conflict: UUID) -> None:
    """The caller has locked its documents."""
    await connection.execute(
        "UPDATE conflicts SET kept = NULL, chosen_by = NULL, chosen_at = NULL WHERE id = %s", [conflict]
    )
    rows = await fetch_all(connection, _RESTORE, [conflict])
    rows += await fetch_all(
        connection, "DELETE FROM superseded WHERE conflict_id = %s RETURNING document_id", [conflict]
    )
    await _record_changes(connection, {row["document_id"] for row in rows})
    await follow_choice(connection, conflict)


async def dispute_repeats(connection: Connection, conflict: Conflict, side: Side) -> None:
    """Each repeat that stays when its conflict ends gets one of its own, or answers would give it as sure."""
    for place in side.repeats:
        if not place.lost:
            sides = (place, conflict.old) if side is conflict.new else (conflict.new, place)
            await open_conflict(connection, *sides)


def may_change(place: Place, by: Identity | None, admin: bool) -> bool:
    return by is None or admin or place.owner == by.key


async def _refuse_if_built_on(connection: Connection, viewer: Viewer, conflict: UUID, winner: Side) -> None:
    if not winner.superseded:
        return
    for later in await conflicts_by_id(connection, viewer, await overlapping(connection, conflict)):
        loser = later.loser(later.kept)
        if loser and any(place.lost and place.text == winner.text for place in loser.places):
            raise BuiltOn(later.id, later.opposite(loser).statement)


async def _locked(connection: Connection, viewer: Viewer, conflict: UUID) -> Conflict:
    await lock_documents(connection, conflict)
    if not (found := await conflicts_by_id(connection, viewer, [conflict])):
        raise VouchError("One of the two documents has been removed, so there is nothing to choose.")
    return found[0]


async def _record_changes(connection: Connection, documents: set[UUID]) -> None:
    current = "SELECT id, document_id FROM current_versions WHERE document_id = ANY (%s::uuid[]) ORDER BY id"
    for row in await fetch_all(connection, current, [list(documents)]):
        await record_change(connection, row["document_id"], "relabelled", row["id"], row["id"])
