"""The words of English, from pyspellchecker's list, which has rare ones, and SymSpell's, which has British ones."""

import gzip
import re
import unicodedata
from collections import defaultdict
from functools import cache
from importlib import resources
from itertools import islice

_EVERYDAY = 20_000
_SYMSPELL = "frequency_dictionary_en_82_765.txt"  # The most frequent first.


@cache
def _shelves() -> dict[tuple[str, int], str]:
    """The words by first letter and length, joined by spaces. As a set they would take ten times the memory."""
    shelves: dict[tuple[int, int], bytearray] = defaultdict(lambda: bytearray(b" "))
    american = gzip.decompress(resources.files("spellchecker").joinpath("resources/en.json.gz").read_bytes())
    for listed in (american, resources.files("symspellpy").joinpath(_SYMSPELL).read_bytes()):
        for match in re.finditer(rb'(?m)(?:^|")([a-z]+)[" ]', listed):
            word = match[1]
            shelves[word[0], len(word)] += word + b" "
    return {(chr(letter), length): words.decode() for (letter, length), words in shelves.items()}


@cache
def _everyday() -> str:
    with resources.files("symspellpy").joinpath(_SYMSPELL).open(encoding="utf-8") as lines:
        return " " + "".join(line.split()[0] + " " for line in islice(lines, _EVERYDAY))


def is_everyday(word: str) -> bool:
    return f" {word.lower()} " in _everyday()


def is_english(word: str) -> bool:
    word = unicodedata.normalize("NFD", word.lower()).replace("\u0301", "").replace("\u0308", "")  # Café, naïve.
    return is_everyday(word) or f" {word} " in _shelves().get((word[0], len(word)), "")


def words_like(word: str, edits: int) -> set[str]:
    """The words with its first letter, whose length is within that many edits of its own."""
    lengths = range(len(word) - edits, len(word) + edits + 1)
    return {other for length in lengths for other in _shelves().get((word[0], length), "").split()}
