"""Which writing systems a model has learnt, told from its vocabulary, so that it gets no vote on the others."""

from collections import Counter
from collections.abc import Iterable

import regex

_SCRIPTS = ("Latin", "Han", "Hangul", "Cyrillic", "Arabic", "Hebrew", "Greek", "Thai", "Devanagari")
_PATTERN = regex.compile(
    "|".join(rf"(?P<{name}>\p{{{name}}})" for name in _SCRIPTS).replace(
        r"\p{Han}", r"[\p{Han}\p{Hiragana}\p{Katakana}]"
    )
)
# English models hold a few hundred tokens of other scripts; multilingual ones hold thousands of each.
_MIN_TOKENS = 1500
_DENSE = ("Han", "Hangul")  # One such character says about as much as three letters.


def learnt_scripts(vocabulary: Iterable[str]) -> list[str]:
    counts = Counter(match.lastgroup for token in vocabulary if (match := _PATTERN.search(token)))
    return [name for name in _SCRIPTS if counts[name] >= _MIN_TOKENS]


def is_readable(text: str, scripts: list[str]) -> bool:
    """Whether at least two thirds of the text is in those scripts."""
    weights: Counter[bool] = Counter()
    for match in _PATTERN.finditer(text):
        weights[match.lastgroup in scripts] += 3 if match.lastgroup in _DENSE else 1
    return weights[True] >= 2 * weights[False]
