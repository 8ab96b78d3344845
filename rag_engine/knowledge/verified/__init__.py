"""Answers that a reviewer has vouched for. They are reused until their evidence changes, or they expire."""

from rag_engine.knowledge.verified.changes import hold_unchanged, renew, retire, set_support, set_upkeep, verify
from rag_engine.knowledge.verified.listing import (
    NO_OWNER,
    Listed,
    cited_documents,
    count_verified,
    next_in_doubt,
    search_verified,
    verified_owners,
)
from rag_engine.knowledge.verified.records import (
    CURRENT_CITATIONS,
    REUSABLE,
    Replaced,
    Stage,
    Support,
    Upkeep,
    Verified,
    count_hidden_verified,
    find_verified,
    list_verified,
    reusable_verified,
    verified_for,
)
from rag_engine.knowledge.verified.suspension import suspend_aged, suspend_changed, suspend_removed

__all__ = [
    "CURRENT_CITATIONS",
    "NO_OWNER",
    "REUSABLE",
    "Listed",
    "Replaced",
    "Stage",
    "Support",
    "Upkeep",
    "Verified",
    "cited_documents",
    "count_hidden_verified",
    "count_verified",
    "find_verified",
    "hold_unchanged",
    "list_verified",
    "next_in_doubt",
    "renew",
    "retire",
    "reusable_verified",
    "search_verified",
    "set_support",
    "set_upkeep",
    "suspend_aged",
    "suspend_changed",
    "suspend_removed",
    "verified_for",
    "verified_owners",
    "verify",
]
