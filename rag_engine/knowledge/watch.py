"""Compares what a document has just gained with the verified answers that it may be about."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from pgvector import HalfVector

from rag_engine.answer import Citation
from rag_engine.audience import Viewer
from rag_engine.knowledge.conflicts.found import FoundConflict
from rag_engine.knowledge.conflicts.judge import Claims, Judge, Relation
from rag_engine.knowledge.conflicts.statements import Claim, Statement, statements_in
from rag_engine.knowledge.disputes import Dispute, save_disputes
from rag_engine.knowledge.evidence import bare_words
from rag_engine.knowledge.scope import PASSAGE_COLUMNS
from rag_engine.knowledge.vector_index import VectorIndex
from rag_engine.knowledge.verified import Verified
from rag_engine.knowledge.verified_index import index_verified
from rag_engine.language.inline_links import without_targets
from rag_engine.language.markdown import as_plain
from rag_engine.language.names import names_in
from rag_engine.language.sentences import readable, units
from rag_engine.language.terms import terms
from rag_engine.language.word_diff import figures_in
from rag_engine.models.encoders import Reranker
from rag_engine.passage import Passage
from rag_engine.store.database import Database

_MAX_STATEMENTS = 2000
_ANSWERS_A_STATEMENT = 5
_STATEMENTS_AN_ANSWER = 3
_MAX_MEETINGS = 60
_MAX_CLAIMS = 8
_MEMO = 50  # Statements. With more, the judge's rare mistakes would add up.
_SHORT_ANSWER = 5  # Words.
# The reranker's logits for a statement as an answer to the verified question.
_MAY_BE_ABOUT, _BEARS_ON, _ANSWERS = -8.0, -2.0, 2.0

_WATCHED = "state IN ('active', 'contradicted')"
# Edits may follow each other faster than they are checked, so the version before is the last that was checked.
_VERSIONS = """
SELECT v.id, greatest(v.effective_at, v.recorded_at) AS began, (
    SELECT o.id FROM versions o WHERE o.document_id = v.document_id AND o.id <> v.id
    AND o.effective_at <= v.effective_at
    AND NOT EXISTS (SELECT FROM checks WHERE version_id = o.id AND audiences IS NOT NULL)
    ORDER BY o.effective_at DESC, o.id DESC LIMIT 1
) AS before
FROM versions v WHERE document_id = %s AND tstzrange(effective_at, ended_at) @> clock_timestamp()
"""
_PASSAGES = f"""
SELECT {PASSAGE_COLUMNS} FROM passages p JOIN versions v ON v.id = p.version_id JOIN documents d ON d.id = v.document_id
WHERE v.id = %s ORDER BY p.position
"""
# Whoever verified an answer after the statement came could have known of it.
_NEAREST = f"""
WITH questions AS MATERIALIZED (
    SELECT a.id, e.embedding FROM verified a JOIN verified_vectors e ON e.verified_id = a.id
    WHERE e.embedder_id = %(embedder)s AND {_WATCHED} AND verified_at < %(since)s
)
SELECT s.number - 1 AS statement, q.id, min(q.distance) AS distance
FROM unnest(%(vectors)s::halfvec[]) WITH ORDINALITY s (vector, number), LATERAL (
    SELECT id, embedding <#> s.vector AS distance FROM questions ORDER BY distance LIMIT {_ANSWERS_A_STATEMENT}
) q GROUP BY s.number, q.id ORDER BY distance
"""


_Meeting = tuple[Verified, Statement, float]
"""With the reranker's logit."""


async def any_watched(db: Database) -> bool:
    return await db.one(f"SELECT 1 FROM verified WHERE {_WATCHED} LIMIT 1") is not None


@dataclass(frozen=True)
class Watch:
    db: Database
    index: VectorIndex
    reranker: Reranker
    judge: Judge

    async def check(self, document: UUID, conflicts: Sequence[FoundConflict] = ()) -> None:
        """`conflicts` are those that the document has just raised. Who may read it is weighed when they are saved."""
        version = await self.db.one(_VERSIONS, [document])
        if not version:
            return
        before = await self._statements(version["before"])
        gains = [one for words, one in (await self._statements(version["id"])).items() if words not in before]
        if not gains:
            return
        disputes = await self._against_citations(conflicts, version["began"])
        meetings = await self._meetings(gains[:_MAX_STATEMENTS], version["began"])
        disputes += await self._judged(meetings, strict=len(gains) > _MEMO)
        if disputes:
            async with self.db.transaction() as connection:
                await save_disputes(connection, document, disputes)

    async def _statements(self, version: int | None) -> dict[str, Statement]:
        """By their words."""
        passages = [Passage(**row) for row in await self.db.all(_PASSAGES, [version])]
        return await asyncio.to_thread(
            lambda: {bare_words(one.text): one for passage in passages for one in statements_in(passage)}
        )

    async def _against_citations(self, conflicts: Sequence[FoundConflict], since: datetime) -> list[Dispute]:
        """These have been judged already, and need no search."""
        disputes = []
        for conflict in conflicts:
            new = [one for one in statements_in(conflict.new) if one.statement == conflict.new_statement]
            old = [
                bare_words(one.unit.text)
                for one in statements_in(conflict.old)
                if one.statement == conflict.old_statement
            ]
            for verified in await self._load(
                "documents @> ARRAY[%s] AND verified_at < %s", conflict.old.document_id, since
            ):
                if any(f" {words} " in f" {bare_words(cited.quote)} " for words in old for cited in verified.citations):
                    disputes += [_dispute(verified, one, contradicts=True) for one in new]
        return disputes

    async def _meetings(self, gains: list[Statement], since: datetime) -> list[_Meeting]:
        """The answers and the statements that may be about the same thing."""
        await index_verified(self.db, self.index, Viewer.everything())
        vectors = await self.index.embedder.embed_passages([gain.claim.text for gain in gains])
        given = {
            "embedder": self.index.id,
            "vectors": [HalfVector(vector).to_text() for vector in vectors],
            "since": since,
        }
        near: dict[UUID, list[Statement]] = defaultdict(list)
        for row in await self.db.all(_NEAREST, given):
            if len(near.get(row["id"], ())) < _STATEMENTS_AN_ANSWER and sum(map(len, near.values())) < _MAX_MEETINGS:
                near[row["id"]].append(gains[row["statement"]])
        meetings = []
        for verified in await self._load("id = ANY (%s::uuid[])", list(near)):
            own = near[verified.id]
            logits = [_MAY_BE_ABOUT] * len(own)
            if self.reranker.reads(verified.question):
                texts = [f"{gain.claim.label}\n{gain.claim.text}" for gain in own]
                logits = await self.reranker.score(verified.question, texts)
            # "KeePassXC is retired" does not answer which password manager to use, but names the answer.
            named = _named(verified)
            for gain, logit in zip(own, logits, strict=True):
                if logit >= _MAY_BE_ABOUT or not named.isdisjoint(terms(gain.text)):
                    meetings.append((verified, gain, logit))
        return meetings

    async def _judged(self, meetings: list[_Meeting], *, strict: bool) -> list[Dispute]:
        pairs = [_pairs(*meeting) for meeting in meetings]
        relations = iter(await self.judge.relations([pair for own in pairs for pair in own], strict=strict))
        disputes = []
        for own, (verified, gain, logit) in zip(pairs, meetings, strict=True):
            found = {next(relations) for _ in own}
            if "contradicts" in found:
                disputes.append(_dispute(verified, gain, contradicts=True))
            elif not verified.citations and logit >= _BEARS_ON and not _only_repeats(gain, verified, found):
                disputes.append(_dispute(verified, gain, contradicts=False))
        return disputes

    async def _load(self, condition: str, *parameters: object) -> list[Verified]:
        rows = await self.db.all(f"SELECT * FROM verified WHERE {_WATCHED} AND {condition}", parameters)
        return [Verified(**row) for row in rows]


def _pairs(verified: Verified, statement: Statement, logit: float) -> list[Claims]:
    """The new claim goes first, as in the check for conflicts.

    The local judge finds more the other way round, and errs more, so that is for another figure in the answer's unit.
    """
    new, claims = statement.claim_in_context, _claims(verified)
    pairs = [(new, claim) for claim in claims]
    if logit >= _ANSWERS and _has_other_figure(statement, verified) and _named(verified) & set(terms(statement.text)):
        pairs += [(claim, new) for claim in claims[:1]]
    return pairs


def _only_repeats(statement: Statement, verified: Verified, found: set[Relation]) -> bool:
    """A rise "from 24 hours to 40" has the answer's words too."""
    has_its_words = f" {bare_words(verified.text)} " in f" {bare_words(statement.text)} "
    # The judge may take a statement to repeat a short answer for the sake of its question alone.
    is_reworded = "repeats" in found and len(verified.text.split()) > _SHORT_ANSWER
    return (is_reworded or has_its_words) and not _has_other_figure(statement, verified)


def _has_other_figure(statement: Statement, verified: Verified) -> bool:
    return not figures_in(statement.claim.text) <= figures_in(f"{verified.question} {verified.text}")


def _named(verified: Verified) -> set[str]:
    """The terms of a short answer, or of the names in a longer one."""
    text = as_plain(verified.text)
    return set(terms(text if len(text.split()) <= _SHORT_ANSWER else " ".join(names_in(text).values())))


def _dispute(verified: Verified, statement: Statement, *, contradicts: bool) -> Dispute:
    return Dispute(verified.id, Citation.of(statement.passage, statement.unit.text), contradicts)


def _claims(verified: Verified) -> list[Claim]:
    """What it says, and what it cites. A quoted answer says nothing of its own."""
    claims = []
    for unit in units(as_plain(verified.text)) if verified.markdown or verified.by_person else ():
        text = readable(unit)
        if len(text.split()) <= _SHORT_ANSWER:  # "24 hours" says nothing without its question.
            text = f"{verified.question} {text}"
        claims.append(Claim(text, verified.question))
    for cited in verified.citations:
        claims += [Claim(without_targets(readable(unit)), cited.label) for unit in units(cited.quote)]
    return list({claim.text: claim for claim in claims}.values())[:_MAX_CLAIMS]
