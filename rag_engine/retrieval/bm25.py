"""BM25 in SQL. Rarity is counted among readable passages only, so a hidden document moves nobody's scores."""

import math
from dataclasses import dataclass
from typing import Any

from psycopg.types.json import Jsonb

from rag_engine.knowledge.scope import VISIBLE
from rag_engine.store.database import Connection, fetch_all

_CONSTANTS = {"k1": 1.2, "b": 0.75}
_PRIOR_PASSAGES = 20  # In a library of three passages, a word that is in two of them is still not a common word.
_SAMPLED = 31  # As in the index `postings_sample`.
_BUDGET = 5000
"""About how many postings one search reads. The commonest terms that do not fit only add to the candidates' scores."""
_SHORTLIST = 4

_WEIGHT = "ln(1 + (passages - least(count, passages) + 0.5) / (count + 0.5))::float8 * (%(boosts)s ->> term)::float8"
_SCORE = "sum(weight * frequency * (%(k1)s + 1) / (frequency + %(k1)s * (1 - %(b)s + %(b)s * length / mean_length)))"

_BY_RARE_TERMS = f"""
WITH {VISIBLE},
size AS MATERIALIZED (
    SELECT sum(passage_count) AS passages, greatest(sum(term_count)::float8 / sum(passage_count), 1) AS mean_length
    FROM visible
),
estimates AS MATERIALIZED (
    SELECT term, count, count > 0 AND row_number() OVER (PARTITION BY count > 0 ORDER BY count, term) > 1
        AND sum(count) OVER (ORDER BY count, term) > %(budget)s AS common
    FROM unnest(%(terms)s::text[]) t (term), LATERAL (
        SELECT {_SAMPLED} * count(*) AS count FROM postings WHERE term = t.term COLLATE "C"
        AND passage_id %% {_SAMPLED} = 0 AND (version_id IN (SELECT id FROM visible)) IS TRUE
    ) sampled
),
matches AS MATERIALIZED (
    SELECT m.* FROM estimates e, LATERAL (
        SELECT term, passage_id, frequency, length FROM postings
        WHERE term = e.term COLLATE "C" AND (version_id IN (SELECT id FROM visible)) IS TRUE OFFSET 0
    ) m WHERE NOT common
),
weights AS MATERIALIZED (
    SELECT term, count, {_WEIGHT} AS weight FROM size, (
        SELECT term, count(*) FROM matches GROUP BY term UNION ALL SELECT term, count FROM estimates WHERE common
    ) counts
)
SELECT passages, mean_length,
    (SELECT jsonb_object_agg(term, count) FROM weights) AS counts,
    (SELECT jsonb_object_agg(term, weight) FROM weights) AS weights,
    ARRAY(
        SELECT passage_id FROM matches JOIN weights USING (term) GROUP BY passage_id
        ORDER BY {_SCORE} DESC, passage_id
        LIMIT %(limit)s * CASE WHEN EXISTS (SELECT FROM estimates WHERE common) THEN {_SHORTLIST} ELSE 1 END
    ) AS shortlist
FROM size
"""

_BY_ALL_TERMS = f"""
SELECT passage_id, {_SCORE} AS score
FROM (SELECT key, value::float8 AS weight, %(mean_length)s AS mean_length FROM jsonb_each_text(%(weights)s)) w,
LATERAL (
    SELECT passage_id, frequency, length FROM postings
    WHERE term = w.key COLLATE "C" AND passage_id = ANY (%(ids)s::bigint[]) OFFSET 0
) m GROUP BY passage_id ORDER BY score DESC, passage_id
"""


@dataclass(frozen=True)
class Matches:
    passages: int
    """How many the viewer may read."""
    mean_length: float
    counts: dict[str, int]
    weights: dict[str, float]
    shortlist: list[int]

    def rarity(self, term: str) -> float:
        return math.log((self.passages + _PRIOR_PASSAGES) / (min(self.counts.get(term, 0), self.passages) + 0.5))


async def match(connection: Connection, scope: dict[str, Any], boosts: dict[str, float], limit: int) -> Matches:
    parameters = {"terms": list(boosts), "boosts": Jsonb(boosts), "limit": limit, "budget": _BUDGET}
    [row] = await fetch_all(connection, _BY_RARE_TERMS, scope | parameters | _CONSTANTS)
    return Matches(
        passages=row["passages"] or 0,
        mean_length=row["mean_length"],
        counts=row["counts"] or {},
        weights=row["weights"] or {},
        shortlist=row["shortlist"],
    )


async def score(connection: Connection, matches: Matches, others: list[int]) -> dict[int, float]:
    """The scores of the shortlist and of `others`, best first. The caller has checked that `others` are readable."""
    parameters = {
        "weights": Jsonb(matches.weights),
        "mean_length": matches.mean_length,
        "ids": matches.shortlist + others,
    }
    rows = await fetch_all(connection, _BY_ALL_TERMS, parameters | _CONSTANTS)
    return {row["passage_id"]: row["score"] for row in rows}
