"""Local search: spreads one step from the question's entities and the best passages, to the passages they lead to."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from rag_engine.knowledge.scope import NOT_SUPERSEDED, PASSAGE_COLUMNS, SIMILARITY, Scope, is_visible
from rag_engine.language.names import names_in, phrases_in
from rag_engine.language.terms import coverage, terms
from rag_engine.passage import Passage
from rag_engine.retrieval.results import Hit, Probe
from rag_engine.store.database import Database

SEEDS = 4
_QUESTION = 0
"""Stands for the question among the seeds' ids."""
_QUESTION_WEIGHT, _DECAY = 0.5, 0.5
_QUESTION_CHARACTERS = 1000
_SHORTLIST, _KEPT, _LEAST = 6, 2, 0.15
_BASE_RELEVANCE = 0.1

# How a seed has a key, and where the key leads.
_EDGES = {
    ("name", "title"): 1.0,
    ("name", "address"): 1.0,
    ("name", "heading"): 0.5,
    ("phrase", "title"): 0.5,
    ("phrase", "heading"): 0.2,
    ("own", "mention"): 0.4,
    ("name", "mention"): 0.2,
}

# An edge's weight is shared among the places that its key leads to. Among this many, none could reach `_LEAST`.
_TOO_MANY, _TOO_MANY_MENTIONS = 8, 3

# Degrees are counted among readable rows, so a hidden document moves nobody's results.
_NEIGHBOURS = f"""
WITH seeds AS (SELECT * FROM unnest(%(seeds)s::bigint[], %(versions)s::bigint[]) s (seed, version)),
said AS (
    SELECT seed, key, 'name' AS how FROM seeds JOIN mentions ON (version_id, passage_id) = (version, seed)
    UNION ALL SELECT seed, key, 'own' FROM seeds JOIN entities ON version_id = version AND kind <> 'heading'
    UNION ALL SELECT seed::bigint, unnest(string_to_array(keys, '|')) COLLATE "C", how
    FROM unnest(%(sayers)s::bigint[], %(keys)s::text[], %(hows)s::text[]) p (seed, keys, how)
),
keys AS (
    SELECT * FROM said UNION ALL SELECT seed, alias_key, how FROM said, LATERAL (
        SELECT DISTINCT alias_key FROM (
            SELECT alias_key FROM aliases a WHERE a.key = said.key AND {is_visible("a.version_id")} LIMIT {_TOO_MANY}
        ) a
    ) a WHERE how <> 'phrase'
)
SELECT seed, key, how, kind, version_id, first_passage, last_passage FROM keys, LATERAL (
    SELECT kind, version_id, first_passage, last_passage FROM entities e
    WHERE e.key = keys.key AND {is_visible("e.version_id")} ORDER BY kind = 'heading' LIMIT {_TOO_MANY}
) e WHERE how <> 'own'
UNION SELECT seed, key, how, 'mention', version_id, passage_id, passage_id FROM keys, LATERAL (
    SELECT version_id, passage_id FROM mentions m
    WHERE m.key = keys.key AND passage_id <> seed AND {is_visible("m.version_id")} LIMIT {_TOO_MANY_MENTIONS}
) m WHERE how <> 'phrase'
"""

_BEST_PASSAGES = f"""
SELECT n, found.* FROM unnest(%(versions)s::bigint[], %(firsts)s::bigint[], %(lasts)s::bigint[])
    WITH ORDINALITY t (version, first, last, n),
LATERAL (
    SELECT {PASSAGE_COLUMNS}, {SIMILARITY} AS similarity
    FROM (SELECT * FROM passages WHERE version_id = version AND id BETWEEN first AND last ORDER BY position LIMIT 300) p
    JOIN readable_versions(%(audiences)s::text[], %(as_of)s::timestamptz) v ON v.id = version
    JOIN documents d ON d.id = v.document_id
    WHERE {NOT_SUPERSEDED} ORDER BY similarity DESC NULLS LAST, p.id LIMIT 1
) found
"""


class Span(NamedTuple):
    """A document, a section or one passage."""

    version: int
    first: int
    last: int

    def holds(self, passage: Passage) -> bool:
        return passage.version_id == self.version and self.first <= passage.id <= self.last


Neighbourhood = dict[int, dict[Span, float]]
"""For each seed, where it leads and how strongly."""


async def neighbourhood(db: Database, scope: Scope, question: str, seeds: Sequence[Passage]) -> Neighbourhood:
    question = question[:_QUESTION_CHARACTERS]
    asked = phrases_in(question)
    said = [(_QUESTION, set(names_in(question)), "name"), (_QUESTION, asked, "phrase")]
    said += [(seed.id, phrases_in(seed.text), "phrase") for seed in seeds]
    given = {
        "seeds": [seed.id for seed in seeds],
        "versions": [seed.version_id for seed in seeds],
        "sayers": [sayer for sayer, _, _ in said],
        "keys": ["|".join(keys) for _, keys, _ in said],
        "hows": [how for _, _, how in said],
    }
    fans: defaultdict[tuple[Any, ...], list[Span]] = defaultdict(list)
    for row in await db.all(_NEIGHBOURS, scope.parameters | given):
        # Passage search has found what mentions the question's own names.
        if not (row["kind"] == "mention" and row["how"] == "name" and (row["key"] in asked or not row["seed"])):
            span = Span(row["version_id"], row["first_passage"], row["last_passage"])
            fans[row["seed"], row["key"], row["how"], row["kind"]].append(span)
    around: Neighbourhood = defaultdict(dict)
    by_id = {seed.id: seed for seed in seeds}
    for (sayer, _, how, kind), spans in fans.items():
        seed = by_id.get(sayer)
        # What is named in its own document or section leads nowhere new.
        if not (seed and any(span.holds(seed) for span in spans)):
            for span in spans:
                if not (seed and how == "own" and span.version == seed.version_id):
                    strength = _EDGES.get((how, kind), 0) / len(spans)
                    around[sayer][span] = max(around[sayer].get(span, 0), strength)
    return around


async def spread(db: Database, probe: Probe, around: Neighbourhood, hits: Sequence[Hit]) -> list[Hit]:
    """The passages that are closely tied to a good seed, and have the words of the question that it lacks."""
    best = [hit.passage for hit in hits[:SEEDS]]
    seeds: list[tuple[Passage | None, float]] = [(None, _QUESTION_WEIGHT)]
    seeds += [(passage, _DECAY**rank) for rank, passage in enumerate(best)]
    reached: dict[Span, tuple[float, Passage | None]] = {}
    for seed, weight in seeds:
        for span, strength in around.get(seed.id if seed else _QUESTION, {}).items():
            if weight * strength > reached.get(span, (0, None))[0] and not any(map(span.holds, best[:2])):
                reached[span] = weight * strength, seed
    hopeful = [span for span in reached if reached[span][0] * (1 + _BASE_RELEVANCE) >= _LEAST]
    if not (spans := sorted(hopeful, key=lambda span: (-reached[span][0], span))[:_SHORTLIST]):
        return []
    versions, firsts, lasts = map(list, zip(*spans, strict=True))
    scored = []
    for row in await db.all(
        _BEST_PASSAGES, probe.parameters | {"versions": versions, "firsts": firsts, "lasts": lasts}
    ):
        (strength, via), passage = reached[spans[row["n"] - 1]], Passage(**row)
        score = strength * _relevance(probe, via or next(iter(best), None), passage)
        if score >= _LEAST:
            scored.append(Hit(passage, min(score, 1), 0, row["similarity"] or 0.0, via=via))
    ranked: dict[int, Hit] = {}
    for hit in sorted(scored, key=lambda hit: (-hit.score, hit.passage.id)):
        ranked.setdefault(hit.passage.id, hit)
    return list(ranked.values())[:_KEPT]


def with_second_hop(probe: Probe, around: Neighbourhood, hits: list[Hit]) -> list[Hit]:
    """Notes if the best passage leads to the runner-up. That needs no lift, but an answer should quote it."""
    if len(hits) < 2:
        return hits
    best, second = hits[0].passage, hits[1].passage
    strength = max((tie for span, tie in around.get(best.id, {}).items() if span.holds(second)), default=0)
    if strength and strength * _relevance(probe, best, second) >= _LEAST:
        return [hits[0], replace(hits[1], via=best), *hits[2:]]
    return hits


def _relevance(probe: Probe, known: Passage | None, passage: Passage) -> float:
    covered = set(terms(known.labelled_text)) if known else set()
    lacking = {term: weight for term, weight in probe.weights.items() if term not in covered}
    return _BASE_RELEVANCE + coverage(lacking, passage.labelled_text)
