"""Documents that disagree: finding them, and choosing between them."""

from rag_engine.knowledge.conflicts.checks import Batch, Check, checks_of, due_checks, note_checked, note_told, take_up
from rag_engine.knowledge.conflicts.choices import (
    AlreadyDecided,
    BuiltOn,
    NotAllowed,
    check_allowed,
    choose,
    may_change,
    undo_choice,
)
from rag_engine.knowledge.conflicts.found import FoundConflict, load_found, save_conflicts
from rag_engine.knowledge.conflicts.judge import Judge, Relation
from rag_engine.knowledge.conflicts.listing import (
    count_decided_conflicts,
    count_open_conflicts,
    find_conflict,
    list_conflicts,
    next_open_conflict,
)
from rag_engine.knowledge.conflicts.records import (
    SHORT_ID,
    Conflict,
    Keep,
    Place,
    Side,
    load_conflicts,
    overlapping,
    reader_of,
)
from rag_engine.knowledge.conflicts.release import release_losers
from rag_engine.knowledge.conflicts.statements import Claim, Statement, statements_in

__all__ = [
    "SHORT_ID",
    "AlreadyDecided",
    "Batch",
    "BuiltOn",
    "Check",
    "Claim",
    "Conflict",
    "FoundConflict",
    "Judge",
    "Keep",
    "NotAllowed",
    "Place",
    "Relation",
    "Side",
    "Statement",
    "check_allowed",
    "checks_of",
    "choose",
    "count_decided_conflicts",
    "count_open_conflicts",
    "due_checks",
    "find_conflict",
    "list_conflicts",
    "load_conflicts",
    "load_found",
    "may_change",
    "next_open_conflict",
    "note_checked",
    "note_told",
    "overlapping",
    "reader_of",
    "release_losers",
    "save_conflicts",
    "statements_in",
    "take_up",
    "undo_choice",
]
