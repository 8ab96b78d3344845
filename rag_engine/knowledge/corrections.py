"""What has changed behind an outdated answer, for the opening of its correction."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal
from uuid import UUID

from psycopg.types.json import Jsonb

from rag_engine.answer import Answer, Citation
from rag_engine.audience import Viewer
from rag_engine.knowledge.answers import Record, load_record
from rag_engine.knowledge.conflicts.records import Place, Side, conflicts_by_id, open_conflicts_in
from rag_engine.knowledge.differences import Line, differences, lines_of
from rag_engine.knowledge.disputes import open_disputes
from rag_engine.knowledge.evidence import Documents, bare_words
from rag_engine.language.inline_links import without_targets
from rag_engine.language.markdown import as_plain
from rag_engine.language.sentences import readable
from rag_engine.store.database import Connection, Database, fetch_all, fetch_one

_MOST_CHANGES = 2
_BULLET = re.compile(r"^(?:-|\d{1,9}[.)]) ")

_THEN_AND_NOW = """
SELECT v.id, (SELECT sections FROM contents WHERE version_id = cited.id) AS before, c.sections
FROM readable_history(%(viewer)s::text[]) cited
JOIN readable_versions(%(viewer)s::text[], NULL) v USING (document_id) JOIN contents c ON c.version_id = v.id
WHERE cited.id = %(cited)s
"""
_LOST = """
SELECT DISTINCT conflict_id, document_id FROM conflict_places JOIN versions v USING (document_id)
WHERE v.id = %s AND superseded
"""
_IN_FORCE = "SELECT id FROM current_versions WHERE document_id = ANY (%s::uuid[])"
_HELD = """
SELECT v.id FROM versions v JOIN documents d ON d.id = v.document_id WHERE v.id = ANY (%s::bigint[]) FOR KEY SHARE OF d
"""
_STORED = """
SELECT changes FROM notices WHERE answer_id = %s AND NOT EXISTS (
    SELECT FROM unnest(versions) quoted (id)
    WHERE NOT EXISTS (SELECT FROM readable_history(%s::text[]) v WHERE v.id = quoted.id)
)
"""


@dataclass(frozen=True)
class Change:
    kind: Literal["edit", "link", "choice", "verdict"]
    before: str
    after: str
    """Empty if nothing has taken its place."""
    versions: Sequence[int] = ()
    """Those whose words it may hold."""


async def changed_evidence(db: Database, viewer: Viewer, old: UUID) -> list[Change]:
    """What has become of the sentences that the answer cited, as far as the viewer may read both."""
    record = await load_record(db, viewer, old)
    changes: list[Change] = []
    async with db.transaction() as connection:
        today = Documents(connection)
        for cited in record.sources if record else ():
            if not await today.stands(cited):
                changes += await _changes_of(connection, viewer, today, cited)
    return list({(change.before, change.after): change for change in changes}.values())


async def _changes_of(connection: Connection, viewer: Viewer, today: Documents, cited: Citation) -> list[Change]:
    row = await fetch_one(connection, _THEN_AND_NOW, {"viewer": viewer.sql, "cited": cited.version_id})
    if not (row and cited.version_id):
        return []
    versions = [cited.version_id, row["id"]]
    changes = [
        Change("choice", place.claim.text, winner.claim.text, [place.passage.version_id, winner.passage.version_id])
        for place, winner in await _lost_to(connection, viewer, cited)
    ]
    for one in await asyncio.to_thread(lambda: differences(lines_of(row["before"]), lines_of(row["sections"]))):
        if one.old and one.old.headings[-1:] == cited.headings[-1:] and _is_in(one.old.unit.text, cited):
            changes.append(Change("edit", _text(one.old), _text(one.new) if one.new else "", versions))
    successor = None if changes else await today.successor(cited)
    if successor and bare_words(successor.quote) == bare_words(cited.quote) and successor.quote != cited.quote:
        return [Change("link", "", "", versions)]
    return changes


async def winner_over(connection: Connection, viewer: Viewer, cited: Citation) -> Citation | None:
    """The statement that someone has chosen over this one."""
    for _, winner in await _lost_to(connection, viewer, cited):
        return Citation.of(winner.passage, winner.unit.text)
    return None


async def _lost_to(connection: Connection, viewer: Viewer, cited: Citation) -> list[tuple[Place, Side]]:
    rows = await fetch_all(connection, _LOST, [cited.version_id])
    found = []
    for conflict in await conflicts_by_id(connection, viewer, [row["conflict_id"] for row in rows]):
        loser = conflict.loser(conflict.kept)
        if not loser or conflict.opposite(loser).superseded:
            continue
        for place in loser.places:
            is_cited = _is_in(place.unit.text, cited) or _is_in(place.disputed, cited)
            if place.lost and place.passage.document_id == rows[0]["document_id"] and is_cited:
                found.append((place, conflict.opposite(loser)))
    return found


def _is_in(text: str, cited: Citation) -> bool:
    """A quote may hold several sentences, or be a part of one."""
    words, quoted = f" {bare_words(text)} ", f" {bare_words(cited.quote)} "
    return words in quoted or quoted in words


def _text(line: Line) -> str:
    return _BULLET.sub("", readable(line.unit))


async def changed_verdict(db: Database, viewer: Viewer, old: UUID, new: Answer) -> list[Change]:
    """For an answer that gave a verified one: its text against the reviewer's new one, or what contradicts it."""
    record = await load_record(db, viewer, old)
    verified = record and (record.verified_id or record.answer.similar_id)
    if not (record and verified and (before := _wording(record))):
        return []
    documents = list(record.answer.evidence | new.evidence)
    versions = [row["id"] for row in await db.all(_IN_FORCE, [documents])]
    if new.verification or new.similar_id == verified:
        after = _own_words(new.body, new)
        return [Change("verdict", before, after, versions)] if bare_words(before) != bare_words(after) else []
    for dispute in await open_disputes(db, viewer, verified):
        if dispute.contradicts and dispute.statement.version_id:
            after = _BULLET.sub("", without_targets(dispute.statement.quote))
            return [Change("verdict", before, after, [*versions, dispute.statement.version_id])]
    return []


def _wording(record: Record) -> str:
    if record.revision:
        return as_plain(record.revision)
    if record.answer.status == "not_found":  # It has been erased.
        return ""
    return _own_words(record.answer.body, record.answer)


def _own_words(text: str, answer: Answer) -> str:
    """Without what Vouch adds to a quote, or to the answer to a close question."""
    if answer.citations and not answer.markdown:
        return without_targets(answer.citations[0].quote)
    return as_plain(text.partition("\n\n")[0] if answer.similar_id else text)


async def disputing_conflict(
    db: Database, viewer: Viewer, changes: list[Change], new: Answer, within: timedelta
) -> UUID | None:
    """An open conflict of the changed documents, found in that time, whose choice may overturn the correction."""
    edited = {bare_words(change.after) for change in changes if change.kind == "edit" and change.after}
    ids = []
    for conflict in await open_conflicts_in(db, viewer, [one for change in changes for one in change.versions]):
        sides = (conflict.new.places, conflict.old.places)
        has_the_edit = any(bare_words(place.claim.text) in edited for side in sides for place in side)
        is_shown = all(any(_is_in(one.unit.text, cited) for one in side for cited in new.citations) for side in sides)
        if has_the_edit or is_shown:
            ids.append(conflict.id)
    row = await db.one("SELECT id FROM conflicts WHERE id = ANY (%s::uuid[]) AND found_at > now() - %s", [ids, within])
    return row["id"] if row else None


async def save_notice(connection: Connection, answer: UUID, changes: list[Change]) -> None:
    """Note that the answer comes unasked. Its changes are dropped if one of their documents has just been removed."""
    changes = sorted(changes, key=lambda change: not change.after)[:_MOST_CHANGES]
    versions = list({version for change in changes for version in change.versions})
    if len(await fetch_all(connection, _HELD, [versions])) < len(versions):
        changes, versions = [], []
    stored = [{"kind": change.kind, "before": change.before, "after": change.after} for change in changes]
    await connection.execute("INSERT INTO notices VALUES (%s, %s, %s::bigint[])", [answer, Jsonb(stored), versions])


async def stored_changes(db: Database, viewer: Viewer, answer: UUID) -> list[Change]:
    row = await db.one(_STORED, [answer, viewer.sql])
    return [Change(**change) for change in row["changes"]] if row else []
