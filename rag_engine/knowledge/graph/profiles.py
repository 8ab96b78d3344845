"""All that a reader may know of one entity, and since when."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any
from uuid import UUID

from pydantic import BaseModel

from rag_engine.knowledge.graph.addresses import MARK
from rag_engine.knowledge.graph.validity import Fact, Source, in_time
from rag_engine.knowledge.scope import NOT_SUPERSEDED, Scope, is_visible
from rag_engine.knowledge.superseded import STANDING_COLUMNS, cuts_sql, standing_passages, standing_text
from rag_engine.knowledge.term_index import holding
from rag_engine.language.inline_links import without_targets
from rag_engine.language.names import key_of, key_of_text
from rag_engine.language.sentences import readable, units
from rag_engine.language.terms import terms
from rag_engine.language.text import normalise
from rag_engine.passage import Passage
from rag_engine.store.database import Database

_MAX_PASSAGES, _MAX_RELATED, _MAX_ALIASES = 1000, 12, 10
_OPENING = 3  # Sentences. After the first, a page says "it" or "we" of its subject.

_EVER = """(
    SELECT v.*, d.source, d.url FROM readable_history(%(audiences)s::text[]) v JOIN documents d ON d.id = v.document_id
    WHERE d.tags @> %(tags)s AND v.ended_at IS DISTINCT FROM v.effective_at
) v"""

_ENDED = """least(v.ended_at, (
    SELECT min(chosen_at) FROM readable_superseded(%(audiences)s::text[], NULL) s
    WHERE (s.document_id, s.hash) = (v.document_id, p.hash)
)) AS ended_at"""

_ALIASES = f"""
SELECT alias_key AS key, min(alias) AS name, array_agg(v.document_id) AS documents
FROM aliases JOIN {_EVER} ON v.id = version_id
WHERE key = %(key)s GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT {_MAX_ALIASES}
"""

_SPELLING = f"""
SELECT name FROM (
    SELECT version_id, name FROM mentions WHERE key = %(key)s
    UNION ALL SELECT version_id, name FROM entities WHERE key = %(key)s
) n JOIN {_EVER} ON v.id = version_id GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT 1
"""

# Its terms find a name that is written without capitals.
_PASSAGES = f"""
WITH found AS (
    SELECT passage_id AS id, false AS opens FROM mentions WHERE key = ANY (%(keys)s)
    UNION ALL SELECT first_passage, true FROM entities WHERE key = ANY (%(keys)s)
    UNION ALL SELECT passage_id, false FROM {holding("%(terms)s::text[]")} held
    WHERE cardinality(%(terms)s::text[]) > 0
)
SELECT p.id, p.text, v.document_id, v.source, v.title, v.effective_at, v.recorded_at, opens,
    {_ENDED}, {cuts_sql()} AS cuts
FROM (SELECT id, bool_or(opens) AS opens FROM found GROUP BY 1) f JOIN passages p USING (id)
JOIN {_EVER} ON v.id = p.version_id ORDER BY opens DESC, v.id DESC, p.id LIMIT {_MAX_PASSAGES}
"""

# A fact about the entity can be ended by one that does not name it: "Billing is led by Ben" ends Ana's lead.
_FACTS = f"""
WITH mine AS (
    SELECT f.* FROM facts f JOIN readable_documents(%(audiences)s::text[]) d ON d.id = f.document_id
    WHERE subject_key = ANY (%(keys)s) OR object_key = ANY (%(keys)s)
)
SELECT f.*, x.recorded_at, v.source, v.title, v.effective_at, p.text, {_ENDED}, {cuts_sql()} AS cuts
FROM facts f JOIN extractions x USING (document_id, hash) JOIN {_EVER} ON v.document_id = f.document_id
JOIN passages p ON (p.version_id, p.hash) = (v.id, f.hash)
WHERE (subject_key, relation) IN (SELECT subject_key, relation FROM mine) ORDER BY p.id, relation, object_key
"""

_RELATED = f"""
SELECT min(name) AS name FROM passages p JOIN mentions m ON (m.version_id, m.passage_id) = (p.version_id, p.id)
WHERE p.id = ANY (%(ids)s::bigint[]) AND key <> ALL (%(keys)s) AND NOT starts_with(key, '{MARK}')
AND {is_visible("p.version_id")} GROUP BY key ORDER BY count(*) DESC, key LIMIT {_MAX_RELATED}
"""

_IN_FORCE = f"""
SELECT {STANDING_COLUMNS} FROM unnest(%(ids)s::bigint[]) WITH ORDINALITY i (id, n) JOIN passages p USING (id)
JOIN readable_versions(%(audiences)s::text[], %(as_of)s::timestamptz) v ON v.id = p.version_id
JOIN documents d ON d.id = v.document_id WHERE {NOT_SUPERSEDED} ORDER BY n
"""


class Profile(BaseModel):
    name: str
    aliases: list[str]
    related: list[str]
    facts: list[Fact]
    """From the small model, if extraction has run."""
    statements: list[Fact]
    """The sentences that name it, and the opening of each document or section about it."""
    passages: list[Passage]
    """Those in force that the statements come from."""
    evidence: frozenset[UUID]
    """Every document that any of this draws on."""

    def public(self) -> dict[str, Any]:
        """What `vouch graph --json` gives."""
        return self.model_dump(mode="json", exclude={"passages", "evidence"})


async def profile_of(db: Database, scope: Scope, name: str) -> Profile | None:
    if not (key := key_of(name)):
        return None
    given = scope.parameters | {"key": key, "terms": list(set(terms(name)))}
    aliases = await db.all(_ALIASES, given)
    keys = [key, *(alias["key"] for alias in aliases)]
    given["keys"] = keys
    stated = [(row["id"], fact) for row in await db.all(_PASSAGES, given) for fact in _statements(row, keys)]
    facts = in_time(_facts(await db.all(_FACTS, given), keys))
    if not (stated or facts):
        return None
    given["ids"] = list(dict.fromkeys(passage for passage, _ in stated))
    spelling = await db.one(_SPELLING, given)
    sources = [source.document for fact in (*facts, *(fact for _, fact in stated)) for source in fact.sources]
    return Profile(
        name=spelling["name"] if spelling else name,
        aliases=[alias["name"] for alias in aliases],
        related=[row["name"] for row in await db.all(_RELATED, given)],
        facts=[fact for fact in facts if key in fact.claim.split("|")[::2]],
        statements=in_time(fact for _, fact in stated),
        passages=standing_passages(await db.all(_IN_FORCE, given)),
        evidence=frozenset(sources).union(*(alias["documents"] for alias in aliases)),
    )


def _statements(row: dict[str, Any], keys: list[str]) -> Iterator[Fact]:
    found = units(without_targets(standing_text(row)))
    headers = {unit.header for unit in found}
    for number, text in enumerate(readable(unit) for unit in found if unit.text not in headers):
        words = f" {key_of_text(text)} "
        if (row["opens"] and number < _OPENING) or any(f" {key} " in words for key in keys):
            period = {"valid_from": row["effective_at"], "valid_until": row["ended_at"]}
            yield _fact(row, text=text, claim=normalise(text), **period)


def _facts(rows: list[dict[str, Any]], keys: list[str]) -> Iterator[Fact]:
    main_key = dict.fromkeys(keys, keys[0])  # The others are its aliases.
    for row in rows:
        subject = main_key.get(row["subject_key"], row["subject_key"])
        thing = main_key.get(row["object_key"], row["object_key"])
        slot = f"{subject}|{key_of(row['relation'])}"
        start = row["valid_from"] or row["effective_at"]
        end = min(filter(None, (row["valid_until"], row["ended_at"], _superseded_at(row))), default=None)
        if end and start >= end:  # Told in hindsight, or withdrawn before it began.
            if not row["valid_until"] or row["valid_from"]:
                continue
            start = end
        yield _fact(
            row,
            text=f"{row['subject']} {row['relation']} {row['object']}",
            claim=f"{slot}|{thing}",
            slot=slot if row["exclusive"] else None,
            valid_from=start,
            valid_until=end,
        )


def _superseded_at(row: dict[str, Any]) -> datetime | None:
    """Facts are stored by passage. One is taken to be from a superseded statement if only that had a word of it."""
    if not row["cuts"]:
        return None
    gone = set(terms(without_targets(row["text"]))) - set(terms(without_targets(standing_text(row))))
    if gone.isdisjoint(terms(f"{row['subject']} {row['relation']} {row['object']}")):
        return None
    return min(datetime.fromisoformat(cut["since"]) for cut in row["cuts"])


def _fact(row: dict[str, Any], **fields: Any) -> Fact:
    source = Source(document=row["document_id"], source=row["source"], title=row["title"])
    return Fact(recorded_at=row["recorded_at"], sources=[source], **fields)
