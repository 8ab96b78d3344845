"""How much the readable documents use a word or a phrase."""

from collections.abc import Iterable

import regex
from psycopg.types.json import Jsonb

from rag_engine.knowledge.scope import Scope, is_visible
from rag_engine.knowledge.term_index import SAMPLED, holding
from rag_engine.language.terms import terms
from rag_engine.retrieval.vocabulary.keys import words_of
from rag_engine.store.database import Connection, fetch_planned

_BOUNDS = {"counted": 300, "passages": 30}

# Of the passages with all of a name's terms, the first few readable ones are searched for the name itself. That share
# is taken to hold for the others, of which there are at most as many as have its rarest term.
_USES = f"""
SELECT n.name, hits * CASE
    WHEN count < %(passages)s THEN 1
    WHEN held < %(counted)s THEN held::float8 / reached
    ELSE greatest(held, (
        SELECT {SAMPLED} * min((SELECT count(*) FROM sampled_terms WHERE term = t.term COLLATE "C"))
        FROM unnest(n.terms) t (term)
    ))::float8 / reached
END AS uses
FROM jsonb_to_recordset(%(names)s) n (name text, terms text[], pattern text), LATERAL (
    WITH holders AS MATERIALIZED (
        SELECT passage_id, version_id, row_number() OVER () AS place FROM {holding("n.terms")} held
    )
    SELECT count(*), max(place) AS reached, (SELECT count(*) FROM (TABLE holders LIMIT %(counted)s) first) AS held,
        count(*) FILTER (WHERE (
            SELECT concat_ws(' ', p.text, array_to_string(p.headings, ' '), v.title) ~ n.pattern
            FROM passages p JOIN versions v ON v.id = p.version_id WHERE p.id = candidates.passage_id
        )) AS hits
    FROM (
        SELECT * FROM (TABLE holders LIMIT 10 * %(counted)s) first
        WHERE {is_visible("first.version_id")} LIMIT %(passages)s
    ) candidates
) read WHERE cardinality(n.terms) > 0
"""

# The sample is quicker for a common term, since GIN lists all of its passages before it gives the first.
_INDEXED = f"""
SELECT t.term FROM unnest(%(terms)s::text[]) t (term), LATERAL (
    SELECT FROM (
        SELECT version_id FROM sampled_terms WHERE term = t.term COLLATE "C"
        UNION ALL SELECT version_id FROM {holding("ARRAY[t.term]")} held OFFSET 0
    ) holders WHERE {is_visible("holders.version_id")} LIMIT 1
) found
"""


async def indexed(connection: Connection, scope: Scope, words: Iterable[str]) -> set[str]:
    """Those of the words that a readable passage has in some form."""
    stems = {word: terms(word) for word in words}
    if not stems:
        return set()
    wanted = list({stem for own in stems.values() for stem in own})
    found = {row["term"] for row in await fetch_planned(connection, _INDEXED, scope.parameters | {"terms": wanted})}
    return {word for word, own in stems.items() if own and found.issuperset(own)}


async def uses(
    connection: Connection, scope: Scope, names: Iterable[str], *, match_case: bool = False
) -> dict[str, float]:
    """About how many readable passages have each name, in the singular or the plural. Unused names are left out."""
    flags = "" if match_case else "(?i)"
    rows = [{"name": name, "terms": terms(name), "pattern": flags + _pattern(name)} for name in set(names)]
    if not rows:
        return {}
    found = await fetch_planned(connection, _USES, scope.parameters | _BOUNDS | {"names": Jsonb(rows)})
    return {row["name"]: row["uses"] for row in found if row["uses"]}


def _pattern(name: str) -> str:
    """Postgres knows the case and the edges of words outside ASCII only in some locales, so those are spelt out."""
    if name.isascii():
        return r"\m" + r"s?\W+".join(words_of(name)) + r"s?\M"
    spelt_out = [regex.sub(r"\p{Ll}", lambda letter: f"[{letter[0]}{letter[0].upper()}]", w) for w in words_of(name)]
    return r"s?[\s[:punct:]’]*".join(spelt_out)
