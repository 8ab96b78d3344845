"""Marks the words in which two texts differ, or puts a small edit into a few words, such as "24 hours" and "40"."""

from difflib import SequenceMatcher
from typing import NamedTuple

import regex

from rag_engine.language.terms import UNSPACED, terms

_FIGURE = r"(?:(?<![\w)])[-−+])?\p{Sc}?[-−]?\d+(?:[.,:/-]\d+)*(?: ?[%\p{Sc}]|°?[a-zA-Z]+|°)?"
_TOKEN = regex.compile(rf"{_FIGURE}|[{UNSPACED}]|\w+(?:['’.@/-]\w+)*|[<>≤≥]")
_BARE_NUMBER = regex.compile(r"[-−+]?[\d.,]+")
_UNIT = regex.compile(r"(?: \p{Ll}+)?? (?:\p{Ll}+(?<!s)s|percent|°\p{Lu})\b")  # "hours", or "business days".
_MOST_SWAPS = 2
_MOST_WORDS = 4
_LEAST_SHARED = 0.6
_ANNOUNCING = {"now"}
_MOST_MATCHED_EXACTLY = 1000  # Words. Matching the common ones too takes quadratic time.
_Tokens = list[regex.Match[str]]


class Swap(NamedTuple):
    old: str
    new: str

    @property
    def is_figure(self) -> bool:
        return all(regex.search(r"\b\d+\b", side) for side in self)


class Run(NamedTuple):
    """A stretch of a text. Joined, its runs give the text back."""

    text: str
    differs: bool


def marked_words(before: str, after: str) -> tuple[list[Run], list[Run]]:
    """Each text, with the words that the other lacks in that place. Case and punctuation make no difference."""
    old, new, matcher = _compared(before, after)
    edits = [edit for edit in matcher.get_opcodes() if edit[0] != "equal"]
    return (
        _runs(before, [old[start:end] for _, start, end, _, _ in edits]),
        _runs(after, [new[start:end] for _, _, _, start, end in edits]),
    )


def marked_disagreement(one: str, other: str) -> tuple[list[Run], list[Run]]:
    """Two authors differ in most of their words, so where they also differ in figures, only those are marked."""
    ours, theirs, matcher = _compared(one, other)
    only_ours, only_theirs = _figures_missing(ours, theirs), _figures_missing(theirs, ours)
    if matcher.ratio() < _LEAST_SHARED and only_ours and only_theirs:
        return _runs(one, only_ours), _runs(other, only_theirs)
    return marked_words(one, other)


def swaps(before: str, after: str) -> list[Swap]:
    """The words that took others' place. Empty if they would not tell the whole difference."""
    old, new, matcher = _compared(before, after)
    if matcher.ratio() < _LEAST_SHARED and max(len(old), len(new)) > 2:
        return []
    found = []
    for kind, start, end, new_start, new_end in matcher.get_opcodes():
        if kind == "equal" or (kind == "insert" and set(_words(new[new_start:new_end])) <= _ANNOUNCING):
            continue
        if kind != "replace" or max(end - start, new_end - new_start) > _MOST_WORDS:
            return []
        swap = Swap(_span(before, old[start:end]), _span(after, new[new_start:new_end]))
        unit = _UNIT.match(before, old[end - 1].end())
        if unit and _BARE_NUMBER.fullmatch(swap.old) and all(map(terms, unit[0].split())):
            swap = swap._replace(old=swap.old + unit[0])
        found.append(swap)
    found = list(dict.fromkeys(found))
    return found if len(found) <= _MOST_SWAPS else []


def figures_in(text: str) -> set[str]:
    """As they are written, with their signs. Citation marks are none."""
    return set(regex.findall(_FIGURE, regex.sub(r"\[\d+\]", "", text)))


def _compared(before: str, after: str) -> tuple[_Tokens, _Tokens, SequenceMatcher[str]]:
    old, new = list(_TOKEN.finditer(before)), list(_TOKEN.finditer(after))
    return old, new, SequenceMatcher(None, _words(old), _words(new), autojunk=len(new) > _MOST_MATCHED_EXACTLY)


def _words(tokens: _Tokens) -> list[str]:
    return [token[0].casefold() for token in tokens]


def _figures_missing(tokens: _Tokens, others: _Tokens) -> list[_Tokens]:
    shared = {token[0] for token in others}
    return [[token] for token in tokens if token[0] not in shared and regex.fullmatch(_FIGURE, token[0])]


def _runs(text: str, differing: list[_Tokens]) -> list[Run]:
    runs, done = [], 0
    for tokens in filter(None, differing):
        runs += [Run(text[done : tokens[0].start()], False), Run(_span(text, tokens), True)]
        done = tokens[-1].end()
    return [run for run in (*runs, Run(text[done:], False)) if run.text]


def _span(text: str, tokens: _Tokens) -> str:
    return text[tokens[0].start() : tokens[-1].end()]
