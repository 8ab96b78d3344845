"""BM25 in SQL. Rarity is counted among readable passages only, so a hidden document moves nobody's scores."""

import math
from dataclasses import dataclass
from typing import Any

from psycopg.types.json import Jsonb

from rag_engine.knowledge.scope import VISIBLE, is_visible
from rag_engine.knowledge.term_index import SAMPLED, frequency_of, holding
from rag_engine.store.database import Connection, fetch_planned, fetch_tailored

_CONSTANTS = {"k1": 1.2, "b": 0.75}
_PRIOR_PASSAGES = 20  # In a library of three passages, a word that is in two of them is still not a common word.
_BUDGET = 2500
"""About how many passages one search reads for its rarest terms. The others only add to the candidates' scores."""
_SHORTLIST = 4
_EXPECTED_TOGETHER = 10

_WEIGHT = "ln(1 + (passages - least(count, passages) + 0.5) / (count + 0.5))::float8 * (%(boosts)s ->> term)::float8"
_SCORE = "sum(weight * frequency * (%(k1)s + 1) / (frequency + %(k1)s * (1 - %(b)s + %(b)s * length / mean_length)))"

# Listing a reader's versions costs more than checking each match, once there are this many.
_MANY_VERSIONS = 8000
_VERSIONS_TRIED, _LEAST_FOUND = 400, 80
_SAMPLES_CHECKED = 50

_SAMPLE_OF_VERSIONS = f"""
SELECT count(*) AS found, sum(step * passage_count)::bigint AS passages,
    greatest(sum(term_count)::float8 / sum(passage_count), 1) AS mean_length
FROM (SELECT min(id) AS first, max(id) AS last, 1 + (max(id) - min(id)) / {_VERSIONS_TRIED} AS step FROM versions) ids,
generate_series(first, CASE WHEN last - first >= %(many)s THEN last END, step) tried (id), LATERAL (
    SELECT passage_count, term_count FROM versions own WHERE own.id = tried.id AND {is_visible("own.id")} OFFSET 0
) readable
"""
_LISTED = f"""{VISIBLE},
size AS MATERIALIZED (
    SELECT sum(passage_count) AS passages, greatest(sum(term_count)::float8 / sum(passage_count), 1) AS mean_length
    FROM visible
)"""
_ESTIMATED = "size AS (SELECT %(passages)s::bigint AS passages, %(mean_length)s::float8 AS mean_length)"

_IN_THE_INDEX = f"""
SELECT e.term, m.* FROM estimates e, LATERAL (
    SELECT passage_id, {frequency_of("e.term")} AS frequency, length FROM passage_terms own
    WHERE terms @> ARRAY[e.term COLLATE "C"] AND {{readable}} OFFSET 0
) m WHERE NOT common
"""
# Someone who may read little is served more quickly by reading all of that.
_READS_LITTLE = "(SELECT passages < (SELECT sum(stored) FROM estimates WHERE NOT common) / 2 FROM size)"
_IN_ALL_THEY_READ = f"""
AND {_READS_LITTLE} IS NOT TRUE UNION ALL SELECT * FROM (
    SELECT e.term, passage_id, {frequency_of("e.term")} AS frequency, length FROM estimates e, visible v,
    LATERAL (SELECT * FROM passage_terms WHERE version_id = v.id OFFSET 0) own WHERE NOT common AND {_READS_LITTLE}
) scanned WHERE frequency IS NOT NULL
"""

# Where a question has common terms, passages that have several of them together are candidates too.
_BY_RARE_TERMS = f"""
WITH {{size}},
estimates AS MATERIALIZED (
    SELECT term, count, stored, count > 0 AND sum(count) OVER (ORDER BY count, term) > %(budget)s AS common
    FROM unnest(%(terms)s::text[]) t (term),
    LATERAL (SELECT {SAMPLED} * count(*) AS stored FROM sampled_terms WHERE term = t.term COLLATE "C") everywhere,
    LATERAL (
        SELECT stored * count(*) FILTER (WHERE {{readable}}) / greatest(count(*), 1) AS count FROM sampled_terms own
        WHERE term = t.term COLLATE "C" AND hashint8(version_id) %% {{one_in}} = 0
    ) sampled
),
matches AS MATERIALIZED ({_IN_THE_INDEX} {{otherwise}}),
weights AS MATERIALIZED (
    SELECT term, count, {_WEIGHT} AS weight FROM size, (
        SELECT term, count(*) FROM matches GROUP BY term UNION ALL SELECT term, count FROM estimates WHERE common
    ) counts
),
together AS MATERIALIZED (
    SELECT array_agg(term) AS terms FROM (
        SELECT term, passages * exp(sum(ln(count::float8 / passages)) OVER (ORDER BY count, term)) AS expected
        FROM estimates, size WHERE common
    ) rarest_first WHERE expected >= {_EXPECTED_TOGETHER}
)
SELECT passages, mean_length,
    (SELECT jsonb_object_agg(term, count) FROM weights) AS counts,
    (SELECT jsonb_object_agg(term, weight) FROM weights) AS weights,
    ARRAY(
        SELECT passage_id FROM matches JOIN weights USING (term) GROUP BY passage_id
        ORDER BY {_SCORE} DESC, passage_id
        LIMIT %(limit)s * CASE WHEN EXISTS (SELECT FROM estimates WHERE common) THEN {_SHORTLIST} ELSE 1 END
    ) || ARRAY(
        SELECT passage_id FROM together, LATERAL {holding("together.terms")} own
        WHERE together.terms IS NOT NULL AND {{readable}} LIMIT %(limit)s * {_SHORTLIST}
    ) AS shortlist
FROM size
"""
_AMONG_LISTED = _BY_RARE_TERMS.format(
    size=_LISTED, readable="(version_id IN (SELECT id FROM visible)) IS TRUE", one_in=1, otherwise=_IN_ALL_THEY_READ
)
_AMONG_MANY = _BY_RARE_TERMS.format(
    size=_ESTIMATED,
    readable=f"{is_visible('own.version_id')} IS TRUE",
    one_in=f"(1 + stored / {SAMPLED * _SAMPLES_CHECKED})",
    otherwise="",
)

_BY_ALL_TERMS = f"""
WITH weights AS MATERIALIZED (SELECT key, value::float8 AS weight FROM jsonb_each_text(%(weights)s))
SELECT passage_id, score FROM (
    SELECT passage_id, (
        SELECT {_SCORE} FROM (
            SELECT weight, {frequency_of("key")} AS frequency, %(mean_length)s AS mean_length FROM weights OFFSET 0
        ) found
    ) AS score
    FROM passage_terms WHERE passage_id = ANY (%(ids)s::bigint[]) OFFSET 0
) scored WHERE score IS NOT NULL ORDER BY score DESC, passage_id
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
    [sample] = await fetch_planned(connection, _SAMPLE_OF_VERSIONS, scope | {"many": _MANY_VERSIONS})
    if sample["found"] >= _LEAST_FOUND:
        [row] = await fetch_planned(connection, _AMONG_MANY, scope | sample | parameters | _CONSTANTS)
    else:
        [row] = await fetch_tailored(connection, _AMONG_LISTED, scope | parameters | _CONSTANTS)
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
    rows = await fetch_planned(connection, _BY_ALL_TERMS, parameters | _CONSTANTS)
    return {row["passage_id"]: row["score"] for row in rows}
