"""Documents that disagree: finding them, and choosing between them."""

from rag_engine.knowledge.conflicts.records import (
    SHORT_ID,
    Conflict,
    FoundConflict,
    Keep,
    Side,
    choose,
    load_conflicts,
    undo_choice,
)

__all__ = ["SHORT_ID", "Conflict", "FoundConflict", "Keep", "Side", "choose", "load_conflicts", "undo_choice"]
