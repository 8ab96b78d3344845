"""The chance that an answer is right, estimated from its evidence, and the status that follows from it."""

import math
import re

from rag_engine.answer import Status
from rag_engine.retrieval.excerpts import Excerpt, coverage
from rag_engine.retrieval.search import Results
from rag_engine.settings import ReviewMode

DELIVER, CAUTION, USABLE = 0.8, 0.5, 0.15
DOUBTFUL = 0.4
"""The most that an answer with a known flaw can score: it becomes a draft."""

_WANTS_FIGURE = re.compile(r"(?i)\bhow (?:much|many)\b|\bwhat\b.*\b(?:costs?|prices?)\b|多少|몇|얼마|いくら")
_FIGURE = re.compile(
    r"(?i)\d|[一二两三四五六七八九十百千万]|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|million|half|once|twice|free|unlimited|no limit)\b"
)


def evidence_confidence(results: Results, excerpts: list[Excerpt]) -> float:
    if not excerpts:
        return 0.0
    best = excerpts[0]
    covered = coverage(results.weights, best.hit.passage.labelled_text)
    if best.hit.logit is None:
        odds = 9 * covered - 3
    else:
        odds = 0.4 * best.hit.logit + 4 * covered - 2
    chance = 1 / (1 + math.exp(-odds))
    if _WANTS_FIGURE.search(results.query.text) and not _FIGURE.search(best.hit.passage.text):
        return min(chance, DOUBTFUL)
    return chance


def status_of(confidence: float, mode: ReviewMode) -> Status:
    if mode == "strict":
        return "needs_review"
    if confidence >= DELIVER:
        return "answered"
    return "caution" if confidence >= CAUTION or mode == "off" else "needs_review"
