"""Puts a question into the documents' words: mends its typos, and finds other names for its phrases."""

from rag_engine.retrieval.vocabulary.glossary import (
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
)
from rag_engine.retrieval.vocabulary.keys import same_term
from rag_engine.retrieval.vocabulary.wording import Wording, reword

__all__ = [
    "Group",
    "Wording",
    "add_group",
    "add_groups",
    "built_in_groups",
    "checked_terms",
    "group_of",
    "list_groups",
    "own_groups",
    "remove_terms",
    "replace_group",
    "reword",
    "same_term",
]
