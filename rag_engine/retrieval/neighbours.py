"""Local search: spreads one step from the question's entities and the best passages, to the passages they lead to."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from rag_engine.knowledge.scope import NOT_SUPERSEDED, SIMILARITY, Scope, is_visible
from rag_engine.knowledge.superseded import STANDING_COLUMNS, standing_passage
from rag_engine.language.inline_links import without_targets
from rag_engine.language.names import names_in, phrases_in
from rag_engine.language.terms import coverage, terms
from rag_engine.passage import Passage
from rag_engine.retrieval.results import Hit, Probe
from rag_engine.store.database import Database, fetch_planned

SEEDS = 4
_QUESTION = 0
"""Stands for the question among the seeds' ids."""
_QUESTION_WEIGHT = 0.5
_DECAY = 0.5
_QUESTION_CHARACTERS = 1000
_SHORTLIST = 6
_KEPT = 2
_MIN_SCORE = 0.15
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

# An edge's weight is shared among the places that its key leads to. Among this many, none could reach `_MIN_SCORE`.
_TOO_MANY = 8
_TOO_MANY_MENTIONS = 3

# Degrees are counted among readable rows, so a hidden document moves nobody's results.
_NEIGHBOURS = f"""
WITH seeds AS (SELECT * FROM unnest(%(seeds)s::bigint[], %(versions)s::bigint[]) s (seed, version)),
seed_keys AS (
    SELECT seed, key, 'name' AS how FROM seeds JOIN mentions ON (version_id, passage_id) = (version, seed)
    UNION ALL SELECT seed, key, 'own' FROM seeds JOIN entities ON version_id = version AND kind <> 'heading'
    UNION ALL SELECT seed::bigint, unnest(string_to_array(keys, '|')) COLLATE "C", how
    FROM unnest(%(key_seeds)s::bigint[], %(keys)s::text[], %(hows)s::text[]) p (seed, keys, how)
),
keys AS (
    SELECT * FROM seed_keys UNION ALL SELECT seed, alias_key, how FROM seed_keys, LATERAL (
        SELECT DISTINCT alias_key FROM (
            SELECT alias_key FROM aliases a
            WHERE a.key = seed_keys.key AND {is_visible("a.version_id")} LIMIT {_TOO_MANY}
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
    SELECT {STANDING_COLUMNS}, {SIMILARITY} AS similarity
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

    def contains(self, passage: Passage) -> bool:
        return passage.version_id == self.version and self.first <= passage.id <= self.last


Neighbourhood = dict[int, dict[Span, float]]
"""For each seed, where it leads and how strongly."""


class _Path(NamedTuple):
    """The strongest way to a span."""

    strength: float
    via: Passage | None
    """None if it starts at the question."""


async def neighbourhood(db: Database, scope: Scope, question: str, seeds: Sequence[Passage]) -> Neighbourhood:
    question = question[:_QUESTION_CHARACTERS]
    question_phrases = phrases_in(question)
    seed_keys = [(_QUESTION, set(names_in(question)), "name"), (_QUESTION, question_phrases, "phrase")]
    seed_keys += [(seed.id, phrases_in(without_targets(seed.text)), "phrase") for seed in seeds]
    parameters = {
        "seeds": [seed.id for seed in seeds],
        "versions": [seed.version_id for seed in seeds],
        "key_seeds": [seed_id for seed_id, _, _ in seed_keys],
        "keys": ["|".join(keys) for _, keys, _ in seed_keys],
        "hows": [how for _, _, how in seed_keys],
    }
    targets: defaultdict[tuple[int, str, str, str], list[Span]] = defaultdict(list)
    async with db.searching() as connection:
        rows = await fetch_planned(connection, _NEIGHBOURS, scope.parameters | parameters)
    for row in rows:
        in_question = row["seed"] == _QUESTION or row["key"] in question_phrases
        if in_question and row["how"] == "name" and row["kind"] == "mention":
            continue  # Passage search has found what mentions the question's own names.
        span = Span(row["version_id"], row["first_passage"], row["last_passage"])
        targets[row["seed"], row["key"], row["how"], row["kind"]].append(span)
    edges: Neighbourhood = defaultdict(dict)
    seeds_by_id = {seed.id: seed for seed in seeds}
    for (seed_id, _, how, kind), spans in targets.items():
        seed = seeds_by_id.get(seed_id)
        if seed and any(span.contains(seed) for span in spans):
            continue  # What is named in its own document or section leads nowhere new.
        strength = _EDGES.get((how, kind), 0) / len(spans)
        for span in spans:
            if seed and how == "own" and span.version == seed.version_id:
                continue
            edges[seed_id][span] = max(edges[seed_id].get(span, 0), strength)
    return edges


async def spread(db: Database, probe: Probe, edges: Neighbourhood, hits: Sequence[Hit]) -> list[Hit]:
    """The passages that are closely tied to a good seed, and have the words of the question that it lacks."""
    seeds = [hit.passage for hit in hits[:SEEDS]]
    paths = _strongest_paths(edges, seeds)
    promising = [span for span, path in paths.items() if path.strength * (1 + _BASE_RELEVANCE) >= _MIN_SCORE]
    spans = sorted(promising, key=lambda span: (-paths[span].strength, span))[:_SHORTLIST]
    if not spans:
        return []
    parameters = {
        "versions": [span.version for span in spans],
        "firsts": [span.first for span in spans],
        "lasts": [span.last for span in spans],
    }
    best_seed = seeds[0] if seeds else None
    scored = []
    async with db.searching() as connection:
        rows = await fetch_planned(connection, _BEST_PASSAGES, probe.parameters | parameters)
    for row in rows:
        path = paths[spans[row["n"] - 1]]
        if not (passage := standing_passage(row)):
            continue
        score = path.strength * _relevance(probe, path.via or best_seed, passage)
        if score >= _MIN_SCORE:
            scored.append(Hit(passage, min(score, 1), bm25=0, similarity=row["similarity"] or 0.0, via=path.via))
    ranked: dict[int, Hit] = {}
    for hit in sorted(scored, key=lambda hit: (-hit.score, hit.passage.id)):
        ranked.setdefault(hit.passage.id, hit)
    return list(ranked.values())[:_KEPT]


def _strongest_paths(edges: Neighbourhood, seeds: list[Passage]) -> dict[Span, _Path]:
    """A span that holds one of the two best passages is left out, as it has been found already."""
    starts: list[tuple[int, Passage | None, float]] = [(_QUESTION, None, _QUESTION_WEIGHT)]
    starts += [(seed.id, seed, _DECAY**rank) for rank, seed in enumerate(seeds)]
    paths: dict[Span, _Path] = {}
    for seed_id, seed, weight in starts:
        for span, strength in edges.get(seed_id, {}).items():
            if any(span.contains(best) for best in seeds[:2]):
                continue
            strongest = paths[span].strength if span in paths else 0
            if weight * strength > strongest:
                paths[span] = _Path(weight * strength, seed)
    return paths


def with_second_hop(probe: Probe, edges: Neighbourhood, hits: list[Hit]) -> list[Hit]:
    """Notes if the best passage leads to the runner-up. That needs no lift, but an answer should quote it."""
    if len(hits) < 2:
        return hits
    best, second = hits[0].passage, hits[1].passage
    strengths = [strength for span, strength in edges.get(best.id, {}).items() if span.contains(second)]
    if strengths and max(strengths) * _relevance(probe, best, second) >= _MIN_SCORE:
        return [hits[0], replace(hits[1], via=best), *hits[2:]]
    return hits


def _relevance(probe: Probe, known: Passage | None, passage: Passage) -> float:
    covered = set(terms(known.labelled_text)) if known else set()
    lacking = {term: weight for term, weight in probe.weights.items() if term not in covered}
    return _BASE_RELEVANCE + coverage(lacking, passage.labelled_text)
