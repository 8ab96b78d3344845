"""Takes an English question apart: what it asks for, who acts, and the words that carry its subject."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache

import regex

from rag_engine.language.terms import terms
from rag_engine.retrieval.matching.phrasing import american, ask_of, spelt_out, stance_of
from rag_engine.retrieval.matching.vocabulary import FILLER, IRREGULAR, LIGHT_VERBS, PREPOSITIONS, SYNONYMS, UNSTEMMED

_TOKEN = regex.compile(r"(?:(?<!\w)[-.](?=\d))?\d+(?:[.,:/]\d+)*\w*|\w+|[\p{Sc}\p{Sm}\p{So}%#]")
_CJK_SPACE = regex.compile(r"(?<=[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]) (?=\D)")
_AUXILIARY = frozenset(("do", "does", "did", "can", "must", "should", "will", "would"))
_PARTIES = {"i": "i", "me": "i", "we": "we", "us": "we", "you": "we", "company": "company", "employer": "company"}
_DONE_TO_ASKER = regex.compile(r"\b(?:(?:i|we) (?:get|be|am|are)|am i|are we) (?:\w+ed|paid)$")
_LONGEST_PHRASE = 4
_REMEMBERED = 20_000


@dataclass(frozen=True)
class Word:
    stem: str
    senses: frozenset[str]
    """Its stem, and the lines of the vocabulary that it is on."""
    role: str
    """content, light, party or link. Only content must have a counterpart."""
    position: int
    after: str
    """The preposition that governs it, if any."""
    undergone: bool = False
    """Whether it is done to the asker, as in "I get paid"."""


@dataclass(frozen=True)
class Wording:
    ask: str
    stance: str
    past: bool
    words: tuple[Word, ...]
    doer: int | None
    """Where in `words` the subject of an active question is."""


@lru_cache(maxsize=_REMEMBERED)
def normalised(text: str) -> str:
    """Without case, spacing and punctuation, but with the signs that tell $5 from €5, and C# from C++."""
    folded = unicodedata.normalize("NFKC", text).casefold().replace("'", "").replace("’", "")
    return _CJK_SPACE.sub("", " ".join(_TOKEN.findall(folded)))


@lru_cache(maxsize=_REMEMBERED)
def parse(question: str) -> Wording:
    text = " ".join(_TOKEN.findall(spelt_out(question)))
    ask, past, text = ask_of(text)
    stance, text = stance_of(text, ask)
    tokens = text.split()
    words = tuple(_words(tokens))
    return Wording(ask, stance, past, words, _doer(tokens, words))


def _words(tokens: list[str]) -> Iterator[Word]:
    stems = [_stem(token) for token in tokens]
    position, after = 0, ""
    while position < len(tokens):
        token = tokens[position]
        phrases = (tuple(stems[position : position + size]) for size in range(_LONGEST_PHRASE, 0, -1))
        phrase = next((phrase for phrase in phrases if phrase in _lines()), (stems[position],))
        stem = "".join(phrase)
        lines = _lines().get(phrase, set())
        if len(phrase) == 1 and token in PREPOSITIONS:
            after = "to" if token == "into" else token
            yield Word(after, frozenset([after]), "link", position, "")
        elif len(phrase) == 1 and token in _PARTIES:
            party = _PARTIES[token]
            yield Word(party, frozenset(["company" if party == "company" else "i"]), "party", position, after)
            after = ""
        elif len(phrase) > 1 or token not in FILLER | _AUXILIARY:
            role = "light" if any(line.startswith("light") for line in lines) else "content"
            yield Word(stem, frozenset([stem, *lines]), role, position, after, _undergone(tokens, position))
            after = ""
        position += len(phrase)


@cache
def senses_of(entries: str) -> frozenset[str]:
    """The senses of a list of single words, written as a line of the vocabulary."""
    stems = [_stem(entry) for entry in entries.split(", ")]
    return frozenset(stems).union(*(_lines().get((stem,), ()) for stem in stems))


def _undergone(tokens: list[str], position: int) -> bool:
    return bool(_DONE_TO_ASKER.search(" ".join(tokens[: position + 1])))


def _doer(tokens: list[str], words: tuple[Word, ...]) -> int | None:
    start = next((position for position, token in enumerate(tokens) if token in _AUXILIARY), None)
    if start is None or "be" in tokens:
        return None
    return next((index for index, word in enumerate(words) if word.position > start), None)


@lru_cache(maxsize=_REMEMBERED)
def _stem(token: str) -> str:
    if token in UNSTEMMED or not (token.isalpha() and len(found := terms(american(IRREGULAR.get(token, token)))) == 1):
        return token
    return found[0]


@cache
def _lines() -> dict[tuple[str, ...], set[str]]:
    lines = defaultdict(set)
    for name, table in (("synonym", SYNONYMS), ("light", LIGHT_VERBS)):
        for number, line in enumerate(table.strip().splitlines()):
            for entry in line.split(", "):
                lines[tuple(_stem(token) for token in entry.split())].add(f"{name} {number}")
    return dict(lines)
