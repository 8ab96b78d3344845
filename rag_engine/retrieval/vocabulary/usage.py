"""How much the readable documents use a word or a phrase."""

from collections.abc import Iterable

import regex
from psycopg.types.json import Jsonb

from rag_engine.knowledge.scope import Scope, is_visible
from rag_engine.language.terms import terms
from rag_engine.retrieval.vocabulary.keys import words_of
from rag_engine.store.database import Connection, fetch_all

_BOUNDS = {"postings": 3000, "passages": 30}

# The passages that have a name's rarest term are narrowed to those with all of its terms. The first few readable
# ones are searched for the name itself, and that share is taken to hold for the postings that were not reached.
_USES = f"""
SELECT n.name, hits * CASE WHEN count < %(passages)s THEN 1 ELSE greatest(1, estimate::float8 / reached) END AS uses
FROM jsonb_to_recordset(%(names)s) n (name text, terms text[], pattern text),
LATERAL (
    SELECT t.term, 31 * (
        SELECT count(*) FROM postings WHERE term = t.term COLLATE "C" AND passage_id %% 31 = 0
    ) AS estimate
    FROM unnest(n.terms) t (term) ORDER BY estimate, t.term LIMIT 1
) rarest,
LATERAL (
    SELECT count(*), max(place) AS reached, count(*) FILTER (WHERE (
        SELECT concat_ws(' ', p.text, array_to_string(p.headings, ' '), v.title) ~ n.pattern
        FROM passages p JOIN versions v ON v.id = p.version_id WHERE p.id = candidates.passage_id
    )) AS hits
    FROM (
        SELECT * FROM (
            SELECT * FROM (
                SELECT passage_id, version_id, row_number() OVER (ORDER BY passage_id ROWS UNBOUNDED PRECEDING) AS place
                FROM postings WHERE term = rarest.term COLLATE "C" LIMIT %(postings)s
            ) r WHERE NOT EXISTS (
                SELECT FROM unnest(array_remove(n.terms, rarest.term)) t (term) WHERE NOT EXISTS (
                    SELECT FROM postings WHERE term = t.term COLLATE "C" AND passage_id = r.passage_id OFFSET 0
                )
            ) OFFSET 0
        ) with_all WHERE {is_visible("with_all.version_id")} LIMIT %(passages)s
    ) candidates
) read
"""

_INDEXED = f"""
SELECT t.term FROM unnest(%(terms)s::text[]) t (term), LATERAL (
    SELECT FROM postings WHERE term = t.term COLLATE "C" AND {is_visible("postings.version_id")} LIMIT 1
) found
"""


async def indexed(connection: Connection, scope: Scope, words: Iterable[str]) -> set[str]:
    """Those of the words that a readable passage has in some form."""
    stems = {word: terms(word) for word in words}
    if not stems:
        return set()
    wanted = list({stem for own in stems.values() for stem in own})
    found = {row["term"] for row in await fetch_all(connection, _INDEXED, scope.parameters | {"terms": wanted})}
    return {word for word, own in stems.items() if own and found.issuperset(own)}


async def uses(
    connection: Connection, scope: Scope, names: Iterable[str], *, match_case: bool = False
) -> dict[str, float]:
    """About how many readable passages have each name, in the singular or the plural. Unused names are left out."""
    flags = "" if match_case else "(?i)"
    rows = [{"name": name, "terms": terms(name), "pattern": flags + _pattern(name)} for name in set(names)]
    if not rows:
        return {}
    found = await fetch_all(connection, _USES, scope.parameters | _BOUNDS | {"names": Jsonb(rows)})
    return {row["name"]: row["uses"] for row in found if row["uses"]}


def _pattern(name: str) -> str:
    """Postgres knows the case and the edges of words outside ASCII only in some locales, so those are spelt out."""
    if name.isascii():
        return r"\m" + r"s?\W+".join(words_of(name)) + r"s?\M"
    spelt_out = [regex.sub(r"\p{Ll}", lambda letter: f"[{letter[0]}{letter[0].upper()}]", w) for w in words_of(name)]
    return r"s?[\s[:punct:]’]*".join(spelt_out)
