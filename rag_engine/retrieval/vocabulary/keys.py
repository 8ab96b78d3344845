"""The form in which terms are compared: case, punctuation and plural endings make no difference."""

from dataclasses import dataclass

import regex

from rag_engine.language.terms import UNSPACED

MAX_WORDS = 8
_WORD = regex.compile(rf"(?V1)[{UNSPACED}]|[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED}]]+")
_PLURAL = regex.compile(r"(?<=\w{3})s$")
# Addresses, file names, mentions, emoji and code, whose words are not prose.
VERBATIM = regex.compile(r"`[^`]*`|<[^<>\s]+>|:[\w+-]+:|(?<!\S)\S*?(?:[@#_\\]\w|://|\w\.\w\w)\S*")


@dataclass(frozen=True)
class Span:
    start: int
    end: int
    text: str
    key: str


def words_of(term: str) -> list[str]:
    return [_PLURAL.sub("", word.lower()) for word in _WORD.findall(term)]


def key_of(term: str) -> str:
    return " ".join(words_of(term))


def same_term(one: str, other: str) -> bool:
    return key_of(one) == key_of(other)


def spans(question: str) -> list[Span]:
    """Each run of words that could be a term, from left to right and the longest first."""
    prose = VERBATIM.sub(lambda match: "," * len(match[0]), question)
    found = []
    for clause in regex.finditer(r"[^,;:!?.\n]+", prose):
        words = list(_WORD.finditer(prose, clause.start(), clause.end()))
        keys = [key_of(word[0]) for word in words]
        for first, word in enumerate(words):
            for last in reversed(range(first, min(first + MAX_WORDS, len(words)))):
                start, end = word.start(), words[last].end()
                if question[start:end].count("(") > question[start:end].count(")") and question[end : end + 1] == ")":
                    end += 1  # As in "401(k)".
                found.append(Span(start, end, question[start:end], " ".join(keys[first : last + 1])))
    return found
