"""Asks the reviewed questions again, and compares the answers with the verdicts. See docs/reference/evaluation.md."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rag_engine.answer import Answer
from rag_engine.audience import Viewer
from rag_engine.engine import Engine
from rag_engine.evaluation.metrics import mean
from rag_engine.knowledge.answers import Record, load_record
from rag_engine.knowledge.evidence import Documents
from rag_engine.language.figures import currencies_in, numbers_in, spelled_numbers_in
from rag_engine.language.phrases import phrase
from rag_engine.language.terms import terms
from rag_engine.settings import AnswerSettings, ReviewMode
from rag_engine.store.database import Database

_THRESHOLDS = (0.95, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.0)
_TRUST = {"verified": 2, "answered": 2, "caution": 1}
_SHARED_TERMS = 0.5
_MARKUP = re.compile(r"(?m)\[\d+\]|\*|^\W*\d+\.\s")
_NEGATION = re.compile(r"(?i)\b(?:not|no|never|cannot)\b|n['’]t\b")
_YES_OR_NO = re.compile(r"(?i)^\W*(?:yes|no)\s*(?:[,.!:;–—]|$)")
_CLAUSE_END = re.compile(r"[.,;:!?](?!\d)|\n")
_UNIT = r"[- ](?:\w+ )??(minute|hour|day|week|month|year)s?\b"

# A later verdict on the same question overrules an earlier one.
_REVIEWED = """
SELECT id FROM (
    SELECT DISTINCT ON (lower(standalone), audiences, as_of) a.id, r.decided_at
    FROM readable_answers(%s::text[]) a JOIN reviews r ON r.answer_id = a.id
    WHERE r.state IN ('approved', 'revised', 'rejected') AND a.status NOT IN ('chitchat', 'refused', 'error')
    ORDER BY lower(standalone), audiences, as_of, r.decided_at DESC
) latest ORDER BY decided_at DESC LIMIT %s
"""


@dataclass(frozen=True)
class Replayed:
    record: Record
    answer: Answer
    evidence_changed: bool

    @property
    def right(self) -> bool | None:
        """None if the verdict cannot tell."""
        if self._too_terse:
            return None
        if self._agrees(self.answer):
            return self.record.review != "rejected"
        if self.record.review == "rejected" or self.evidence_changed:
            return None
        return False

    @property
    def regression(self) -> str | None:
        before = self.record.answer
        was_right = self.record.review != "rejected" and not self._too_terse and self._agrees(before)
        trust = _TRUST.get(self.answer.status, 0) - _TRUST.get(before.status, 0)
        if was_right and not self.right:
            if self.answer.citations:
                return "changed"
            return "lost"
        if was_right and trust < 0:
            return "demoted"
        if self.right is False and trust > 0:
            return "promoted"
        return None

    @property
    def _too_terse(self) -> bool:
        """A revision such as "Yes." has no words to compare."""
        revision = self.record.revision
        return bool(revision and not terms(_YES_OR_NO.sub("", revision)))

    def _agrees(self, answer: Answer) -> bool:
        """Whether it says what the reviewer wrote, or else what they judged."""
        judged = self.record.answer
        if not self.record.revision and not judged.citations:  # The verdict was on "not found".
            return not answer.citations
        if not answer.citations:
            return False
        return says_the_same(answer.text, self.record.revision or judged.text, judged.standalone)


def says_the_same(reply: str, reference: str, question: str) -> bool:
    """Whether the reply has all of the reference's figures, half of the terms that it adds, and reverses nothing."""
    reply, reference = _claims(reply, question), _claims(reference, question)
    given = set[str]().union(*numbers_in(reply).values(), *spelled_numbers_in(reply, small=True).values())
    figures = numbers_in(reference) | spelled_numbers_in(reference, small=False)
    if not all(readings & given for readings in figures.values()):
        return False
    if _reverses(reply, reference) or _changes_a_unit(reply, reference):
        return False
    reference = _YES_OR_NO.sub("", reference)  # A document answers without saying so.
    added = set(terms(reference)) - set(terms(question)) or set(terms(reference))
    wanted = added - set(terms(" ".join(figures)))  # Those may be written in digits or in words.
    return len(wanted.intersection(terms(reply))) >= _SHARED_TERMS * len(wanted)


def _reverses(reply: str, reference: str) -> bool:
    """Each clause is held against the reply's closest, since a quote may go on to deny something else."""
    if _NEGATION.search(reference) and not _NEGATION.search(reply):
        return True
    said = _clauses(reply)
    for words, negated in _clauses(reference):
        most = max((len(words & theirs) for theirs, _ in said), default=0)
        closest = {denied for theirs, denied in said if len(words & theirs) == most}
        if most > _SHARED_TERMS * len(words) and negated not in closest:
            return True
    return False


def _clauses(text: str) -> list[tuple[set[str], bool]]:
    """The terms of each, and whether it is negated."""
    return [(set(terms(_NEGATION.sub(" ", one))), bool(_NEGATION.search(one))) for one in _CLAUSE_END.split(text)]


def _changes_a_unit(reply: str, reference: str) -> bool:
    if currencies_in(reply) and currencies_in(reference) - currencies_in(reply):
        return True
    given = _durations(reply)
    return any(value in dict(given) for value, _ in _durations(reference) - given)


def _durations(text: str) -> set[tuple[str, str]]:
    return {
        (value, unit.lower())
        for figure, values in (numbers_in(text) | spelled_numbers_in(text, small=False)).items()
        for unit in re.findall(rf"(?i)\b{re.escape(figure)}{_UNIT}", text)
        for value in values
    }


def _claims(text: str, question: str) -> str:
    for opening in ("quoting", "unavailable", "declined"):  # Any two quoted answers would have these words in common.
        text = text.replace(phrase(opening, question), "")
    return _MARKUP.sub("", text)


async def reviewed_records(db: Database, viewer: Viewer, limit: int | None = None) -> list[Record]:
    """The newest verdict first."""
    records = [await load_record(db, viewer, row["id"]) for row in await db.all(_REVIEWED, [viewer.sql, limit])]
    return [record for record in records if record]


async def replay_review(engine: Engine, record: Record, mode: ReviewMode, tags: Mapping[str, str]) -> Replayed:
    asked = record.answer
    answer = await engine.ask(
        asked.standalone, record.viewer, as_of=asked.as_of, reuse=False, review_mode=mode, tags=tags
    )
    async with engine.db.transaction() as connection:
        changed = not asked.as_of and await Documents(connection).changed(asked.citations)
    return Replayed(record, answer, bool(changed))


def replay_report(replays: Sequence[Replayed], settings: AnswerSettings) -> dict[str, Any]:
    judged = [one for one in replays if one.right is not None]
    in_use = {"deliver": settings.deliver_confidence, "caution": settings.caution_confidence}

    def at(least: float) -> dict[str, Any]:
        passing = [one for one in judged if one.answer.citations and one.answer.confidence >= least]
        return {
            "confidence": least,
            "answers": len(passing),
            "coverage": round(len(passing) / len(judged), 4),
            "error": mean(not one.right for one in passing),
        }

    thresholds = []
    if judged:
        thresholds = sorted({*_THRESHOLDS, *in_use.values()}, reverse=True)
    return {
        "questions": len(replays),
        "verdicts": Counter(one.record.review for one in replays),
        "right": sum(one.right is True for one in replays),
        "wrong": sum(one.right is False for one in replays),
        "unknown": len(replays) - len(judged),
        "regressions": [_described(one) for one in replays if one.regression],
        "thresholds": in_use,
        "error_by_coverage": [at(least) for least in thresholds],
        "model_calls": sum(one.answer.usage.model_calls for one in replays),
        "model_failures": sum(step.detail.startswith("failed") for one in replays for step in one.answer.trace),
    }


def _described(one: Replayed) -> dict[str, Any]:
    before = one.record.answer
    fields = {"status", "confidence", "text"}
    return {
        "id": str(before.id),
        "question": before.standalone,
        "kind": one.regression,
        "verdict": one.record.review,
        "revision": one.record.revision,
        "evidence_changed": one.evidence_changed,
        "before": before.model_dump(include=fields),
        "now": one.answer.model_dump(include=fields),
    }
