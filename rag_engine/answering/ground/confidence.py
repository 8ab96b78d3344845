"""The confidence of a written answer, which follows from the grader's verdict and the check of its claims."""

from rag_engine.answering.confidence import DOUBTFUL, UNCHECKED
from rag_engine.answering.ground.checker import Check
from rag_engine.answering.write import Verdict

PASSED = 0.9
"""An answer that is supported and complete. This is a chosen level, and not a fitted chance."""
PARTIAL = 0.7
"""An answer that is supported, and leaves a part of the question open: it carries a caution."""


def written_confidence(verdict: Verdict | None, check: Check | None, local_score: float) -> float:
    """`check` is None if it could not be run. Only then can the local score hold an answer back."""
    if check is None:
        return min(local_score, UNCHECKED)
    if check.flaws:
        return DOUBTFUL
    if verdict == "partial" or not check.complete:
        return PARTIAL
    return max(local_score, PASSED)
