"""Asks what else contradicts a claim, once one statement is known to."""

from collections.abc import Sequence

from rag_engine.knowledge.conflicts.judge import Judge
from rag_engine.knowledge.conflicts.statements import Claim


async def also_contradict(
    judge: Judge, claim: Claim, known: Claim, others: Sequence[Claim], *, strict: bool = False
) -> list[bool]:
    """They compete with the known one. On its own, the local judge takes sick leave for a contradiction of annual."""
    if not others:
        return []
    _, *rulings = await judge.rulings([(claim, other) for other in (known, *others)], strict=strict)
    return [ruling.relation == "contradicts" for ruling in rulings]
