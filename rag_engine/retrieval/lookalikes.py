"""Pairs statements with others that have nearly the same words. It runs no model, so it suits thousands of them."""

import asyncio
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rag_engine.knowledge.conflicts.checks import Check
from rag_engine.knowledge.conflicts.statements import Pair, Statement, rules_in
from rag_engine.knowledge.scope import NOT_SUPERSEDED, VISIBLE, Scope
from rag_engine.knowledge.superseded import STANDING_COLUMNS, standing_passages
from rag_engine.knowledge.term_index import holding
from rag_engine.language.terms import terms
from rag_engine.store.database import Database

_MAX_POSTINGS = 500
"""A term that is in so many passages is too common to find one by."""
_PASSAGES = 3
_MIN_TERMS = 3
_MIN_SHARE = 0.65

# By words and not by vectors: one sentence hardly moves the vector of a passage that is about other things too.
_HOLDERS = f"""
WITH {VISIBLE}
SELECT t.term, array_agg(h.passage_id) AS passages, (SELECT sum(passage_count) FROM visible) AS total
FROM unnest(%(terms)s::text[]) t (term), LATERAL (
    SELECT passage_id FROM {holding("ARRAY[t.term]")} held
    WHERE (version_id IN (SELECT id FROM visible WHERE document_id <> %(document)s)) IS TRUE LIMIT {_MAX_POSTINGS}
) h GROUP BY t.term
"""

# A document that came whole in the same batch, and has been checked, has been compared with this one.
_OTHERS = f"""
SELECT {STANDING_COLUMNS}
FROM passages p JOIN versions v ON v.id = p.version_id JOIN documents d ON d.id = v.document_id
WHERE p.id = ANY (%(ids)s::bigint[]) AND {NOT_SUPERSEDED} AND NOT EXISTS (
    SELECT FROM checks c
    WHERE c.version_id = v.id AND c.batch = %(batch)s AND c.audiences IS NULL AND c.passages = v.passage_count
)
"""


@dataclass(frozen=True)
class _Postings:
    holders: dict[str, list[int]]
    total: int

    def weight(self, term: str) -> float:
        return math.log((self.total + 20) / (len(self.holders.get(term, ())) + 1))

    def closest(self, words: set[str]) -> list[int]:
        """The passages that hold most of the words. A common word is taken to be in them all."""
        rare = [word for word in words if 0 < len(self.holders.get(word, ())) < _MAX_POSTINGS]
        if len(words) < _MIN_TERMS or not rare:
            return []
        common = sum(self.weight(word) for word in words if len(self.holders.get(word, ())) == _MAX_POSTINGS)
        ids, places = np.unique(np.concatenate([self.holders[word] for word in rare]), return_inverse=True)
        weights = np.repeat([self.weight(word) for word in rare], [len(self.holders[word]) for word in rare])
        shares = (np.bincount(places, weights) + common) / sum(map(self.weight, words))
        return [int(ids[n]) for n in np.argsort(-shares, kind="stable")[:_PASSAGES] if shares[n] >= _MIN_SHARE]

    def likeness(self, words: set[str], theirs: set[str]) -> float:
        """The share of each one's words that the other has, whichever is less. Of theirs, the rarity is not known."""
        if len(shared := words & theirs) < _MIN_TERMS:
            return 0
        return min(sum(map(self.weight, shared)) / sum(map(self.weight, words)), len(shared) / len(theirs))


async def lookalikes(db: Database, scope: Scope, check: Check, statements: Sequence[Statement]) -> list[Pair]:
    """Each of the document's statements with those of other documents, the most alike first."""
    words = await asyncio.to_thread(lambda: {one: _words(one) for one in statements})
    given = scope.parameters | {"document": check.document, "batch": check.batch}
    if not (rows := await db.all(_HOLDERS, given | {"terms": list(set().union(*words.values()))})):
        return []
    postings = _Postings({row["term"]: row["passages"] for row in rows}, rows[0]["total"])
    closest = await asyncio.to_thread(lambda: {one: postings.closest(own) for one, own in words.items()})
    rows = await db.all(_OTHERS, given | {"ids": list(set().union(*closest.values()))})

    def compare() -> list[Pair]:
        theirs = {one.id: {other: _words(other) for other in rules_in(one)} for one in standing_passages(rows)}
        likeness = {
            (one, other): postings.likeness(words[one], held)
            for one, ids in closest.items()
            for passage in ids
            for other, held in theirs.get(passage, {}).items()
        }
        return sorted(
            (pair for pair, share in likeness.items() if share >= _MIN_SHARE), key=lambda pair: -likeness[pair]
        )

    return await asyncio.to_thread(compare)


def _words(statement: Statement) -> set[str]:
    """Without its numbers, which are what is most likely to differ."""
    return {term for term in terms(statement.text) if not term[0].isdigit()}
