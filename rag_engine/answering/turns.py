"""The earlier turns of a conversation that Vouch has no record of."""

from collections.abc import Iterable

from rag_engine.answer import Turn
from rag_engine.retrieval.query import in_context


def as_turns(exchanges: Iterable[tuple[str, str]]) -> tuple[Turn, ...]:
    """Questions and their answers, oldest first, as a conversation with no key would have recorded them."""
    turns = []
    standalone = None
    for question, answer in exchanges:
        standalone = in_context(question, standalone).text
        turns.append(Turn(question=question, standalone=standalone, answer=answer))
    return tuple(turns)
