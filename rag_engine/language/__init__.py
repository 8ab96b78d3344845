"""Every rule about words: sentences, terms, figures, dates, names, phrases and masking."""

from rag_engine.language.change_questions import asks_for_changes
from rag_engine.language.dates import AmbiguousDay, checked_day, day_of, end_of, read_day, today, typed_day
from rag_engine.language.identify import language_of
from rag_engine.language.inline_links import LINK, without_targets
from rag_engine.language.markdown import as_markdown, as_plain
from rag_engine.language.marks import has_marks, without_marks
from rag_engine.language.messages import sentences_of, without_courtesies
from rag_engine.language.phrases import small_talk
from rag_engine.language.sentences import units
from rag_engine.language.terms import terms
from rag_engine.language.text import clean, clean_all, digest, shorten
from rag_engine.language.word_diff import Run, Swap, figures_in, marked_disagreement, marked_words, swaps

__all__ = [
    "LINK",
    "AmbiguousDay",
    "Run",
    "Swap",
    "as_markdown",
    "as_plain",
    "asks_for_changes",
    "checked_day",
    "clean",
    "clean_all",
    "day_of",
    "digest",
    "end_of",
    "figures_in",
    "has_marks",
    "language_of",
    "marked_disagreement",
    "marked_words",
    "read_day",
    "sentences_of",
    "shorten",
    "small_talk",
    "swaps",
    "terms",
    "today",
    "typed_day",
    "units",
    "without_courtesies",
    "without_marks",
    "without_targets",
]
