"""From a question to ranked passages."""

from rag_engine.retrieval.contradictions import find_conflicts
from rag_engine.retrieval.matching import bare_wording, best_match, has_lost_words, subject_terms
from rag_engine.retrieval.query import asked_terms, is_elliptical, is_follow_up
from rag_engine.retrieval.repeats import survey_conflict
from rag_engine.retrieval.results import Hit
from rag_engine.retrieval.search import SearchContext
from rag_engine.retrieval.statements import similar_statements
from rag_engine.retrieval.support import find_support, source_in
from rag_engine.retrieval.vocabulary import (
    Group,
    add_group,
    add_groups,
    built_in_groups,
    checked_terms,
    group_of,
    list_groups,
    own_groups,
    remove_terms,
    replace_group,
    same_term,
)

__all__ = [
    "Group",
    "Hit",
    "SearchContext",
    "add_group",
    "add_groups",
    "asked_terms",
    "bare_wording",
    "best_match",
    "built_in_groups",
    "checked_terms",
    "find_conflicts",
    "find_support",
    "group_of",
    "has_lost_words",
    "is_elliptical",
    "is_follow_up",
    "list_groups",
    "own_groups",
    "remove_terms",
    "replace_group",
    "same_term",
    "similar_statements",
    "source_in",
    "subject_terms",
    "survey_conflict",
]
