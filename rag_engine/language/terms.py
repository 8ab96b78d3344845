"""The terms that BM25 counts. They are stored, so a change here needs a migration that rebuilds their index."""

import unicodedata
from collections.abc import Mapping
from functools import lru_cache

import regex
import Stemmer

# Written without spaces, or with particles attached, so words cannot be told without a dictionary.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}ー"
_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED}]]"
_TOKEN = regex.compile(rf"(?V1)([{UNSPACED}]+)|{_LETTER}+(?:[-_./]{_LETTER}+)*")
_THOUSANDS = regex.compile(r"(?<=\d),(?=\d{3}\b)")
_CLITIC = regex.compile(r"(?i)(?<=\p{L})['’](?:s|re|ve|ll|d|m|t)\b")
_ACCENT = regex.compile(r"(?<=\p{Latin})\p{M}+")
_SEPARATOR = regex.compile(r"[-_./]")
_CODE = regex.compile(r"[\d_]")
_HAN = regex.compile(r"\p{Han}")
_MAX_LENGTH = 64
STOP_WORDS = frozenset(
    """a about am an and are as at be been being but by can could did do does for from had has have he her him his how
    i if in into is it its me my of on or our please she should so than that the their them then there these they this
    those to us was we were what when where which who whom whose why will with would you your""".split()  # noqa: SIM905
)


def terms(text: str) -> list[str]:
    text = _CLITIC.sub("", _THOUSANDS.sub("", unicodedata.normalize("NFKC", text)))
    shouted = text.isupper() and " " in text
    found: list[str] = []
    for match in _TOKEN.finditer(text):
        run = match[1]
        if not run:
            word = match[0].lower() if shouted else match[0]
            found += _word_terms(word)
        elif len(run) == 1:
            found.append(run)
        else:
            found += [run[i : i + 2] for i in range(len(run) - 1)]
            found += _HAN.findall(run)
    return found


def coverage(weights: Mapping[str, float], text: str) -> float:
    """The share of the question's terms that the text holds, with rare terms counting for more."""
    present = set(terms(text))
    return sum(weight for term, weight in weights.items() if term in present) / (sum(weights.values()) or 1)


def jaccard(one: set[str], other: set[str]) -> float:
    """The share of all their words that both have."""
    return len(one & other) / (len(one | other) or 1)


@lru_cache(maxsize=50_000)
def _word_terms(word: str) -> tuple[str, ...]:
    folded = _ACCENT.sub("", unicodedata.normalize("NFD", word.casefold()))
    parts = _SEPARATOR.split(folded)
    # "IT" and "US" are names, though "it" and "us" are not.
    if not (word.isupper() and len(word) > 1):
        parts = [part for part in parts if part not in STOP_WORDS]
    stems: list[str] = Stemmer.Stemmer("english", 0).stemWords(parts)  # A stemmer may not be shared between threads.
    if _SEPARATOR.search(folded) and _CODE.search(folded):
        stems.append(folded)
    return tuple(stem[:_MAX_LENGTH] for stem in stems)
