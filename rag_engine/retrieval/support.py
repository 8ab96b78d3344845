"""Finds the sentences of the documents that support a person's answer."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from uuid import UUID

from rag_engine.answer import Citation
from rag_engine.errors import VouchError
from rag_engine.knowledge.conflicts import Claim, Judge, Relation, Statement, statements_in
from rag_engine.knowledge.evidence import Documents, bare_words
from rag_engine.knowledge.scope import NOT_SUPERSEDED, VISIBLE, Scope
from rag_engine.knowledge.superseded import STANDING_COLUMNS, standing_passages
from rag_engine.knowledge.verified import Replaced, Support
from rag_engine.language.figures import numbers_in, spelled_numbers_in
from rag_engine.language.inline_links import without_targets
from rag_engine.language.sentences import readable, units
from rag_engine.language.terms import jaccard, terms
from rag_engine.retrieval.search import SearchContext
from rag_engine.retrieval.statements import similar_statements

log = logging.getLogger(__name__)
_SENTENCES = 6
_CANDIDATES = 3
_SHORTLIST = 12
_COPIED_WORDS = 4
# The reranker's logits for a statement as an answer to the question.
_MAY_ANSWER, _ANSWERS, _SURELY_ANSWERS = 0.0, 3.0, 5.0

_PASSAGES = f"""
WITH {VISIBLE} SELECT {STANDING_COLUMNS}
FROM visible JOIN versions v ON v.id = visible.id JOIN documents d ON d.id = v.document_id
JOIN passages p ON p.version_id = v.id WHERE d.id = %(document)s AND {NOT_SUPERSEDED} ORDER BY p.position
"""


@dataclass(frozen=True)
class _Candidate:
    citation: Citation
    claim: Claim


async def find_support(
    context: SearchContext, judge: Judge, scope: Scope, question: str, text: str, before: Sequence[Citation] = ()
) -> Support:
    """One source for each sentence that has one. `before` is what the answer cited until now, which is tried first."""
    async with context.db.transaction() as connection:
        today = Documents(connection)
        before = [current for cited in before if (current := await today.successor(cited))]
    earlier = [candidate for cited in before for candidate in _sentences_of(cited)]
    chosen: list[Citation] = []
    for unit in units(text)[:_SENTENCES]:
        claim = Claim(without_targets(readable(unit)), question)
        found = await similar_statements(context, scope, f"{question} {claim.text}", _CANDIDATES)
        closest = sorted(earlier, key=lambda one: -_overlap(claim.text, one.claim.text))[:_CANDIDATES]
        candidates = list({one.claim: one for one in (*closest, *map(_candidate, found))}.values())
        relations = await _relations(judge, claim, candidates)
        for one, relation in zip(candidates, relations, strict=True):
            if await _supports(context, one.claim, claim, relation):
                chosen.append(one.citation)
                break
    citations = list({cited.quote: cited for cited in chosen}.values())
    replaced = []
    for cited in before:
        if all(cited.quote != kept.quote for kept in citations):
            relevance = await _relevance(context, question, Claim(cited.quote, cited.label))
            replaced.append(Replaced(**dict(cited) | {"watched": relevance >= _SURELY_ANSWERS}))
    return Support(citations, replaced)


async def source_in(context: SearchContext, scope: Scope, document: UUID, question: str, text: str) -> Citation | None:
    """The sentence of this document that is most like the answer. The person who chose it is the judge."""
    rows = await context.db.all(_PASSAGES, scope.parameters | {"document": document})
    wanted = f"{question} {without_targets(text)}"
    found = [one for passage in standing_passages(rows) for one in statements_in(passage)]
    shortlist = sorted(found, key=lambda one: -_overlap(wanted, one.text))[:_SHORTLIST]
    if not shortlist:
        return None
    vector, *vectors = await context.index.embedder.embed_passages([wanted, *(one.text for one in shortlist)])
    _, best = max(zip(vectors, shortlist, strict=True), key=lambda pair: float(vector @ pair[0]))
    return _candidate(best).citation


async def _relations(judge: Judge, claim: Claim, candidates: Sequence[_Candidate]) -> list[Relation]:
    """A sentence supports the claim if either says what the other does, since people add to what a document says."""
    if any(copied := [_is_copied(claim.text, one.claim.text) for one in candidates]):
        return ["repeats" if is_copied else "unrelated" for is_copied in copied]
    try:
        found = await judge.relations([pair for one in candidates for pair in ((claim, one.claim), (one.claim, claim))])
    except VouchError as error:
        log.warning("No source is proposed: %s", error)
        return ["unrelated"] * len(candidates)
    return [_either(*both) for both in zip(found[::2], found[1::2], strict=True)]


async def _supports(context: SearchContext, statement: Claim, claim: Claim, relation: Relation) -> bool:
    """A judge of sentences makes little of "18 weeks.", which is supported by an answer to the question that has it."""
    figures = _figures(claim.text, small=False)
    stated = _figures(statement.text, small=True)
    if relation == "repeats":
        return not figures or bool(figures & stated)
    if relation == "contradicts" or not figures <= stated:
        return False
    own = set(terms(claim.text)) - set(terms(claim.label))
    shared = own & set(terms(f"{statement.label} {statement.text}"))
    if own and shared == own:
        return await _relevance(context, claim.label, statement) >= _MAY_ANSWER
    return bool(figures) and await _relevance(context, claim.label, statement) >= _ANSWERS


async def _relevance(context: SearchContext, question: str, statement: Claim) -> float:
    if not context.reranker.reads(question):
        return -inf
    [logit] = await context.reranker.score(question, [f"{statement.label}\n{without_targets(statement.text)}"])
    return logit


def _figures(text: str, *, small: bool) -> set[str]:
    return set().union(*numbers_in(text).values(), *spelled_numbers_in(text, small=small).values())


def _either(one: Relation, other: Relation) -> Relation:
    """`one` is how the document's sentence stands to the claim. If it says all of that, nothing outweighs it."""
    if one != "repeats" and "contradicts" in (one, other):
        return "contradicts"
    return "repeats" if "repeats" in (one, other) else "unrelated"


def _is_copied(sentence: str, source: str) -> bool:
    words = bare_words(source)
    return len(words.split()) >= _COPIED_WORDS and words == bare_words(sentence)


def _overlap(one: str, other: str) -> float:
    return jaccard(set(terms(one)), set(terms(other)))


def _candidate(statement: Statement) -> _Candidate:
    return _Candidate(Citation.of(statement.passage, statement.unit.text), statement.claim)


def _sentences_of(cited: Citation) -> list[_Candidate]:
    plain = Citation(**dict(cited) | {"fact": None})
    return [
        _Candidate(plain.model_copy(update={"quote": unit.text}), Claim(without_targets(readable(unit)), cited.label))
        for unit in units(cited.quote)
    ]
