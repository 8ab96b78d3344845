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
_WEIGHTS = {"Han": 3, "Hangul": 3}  # One such character says about as much as three letters.


def learnt_scripts(vocabulary: Iterable[str]) -> list[str]:
    counts = Counter(match.lastgroup for token in vocabulary if (match := _PATTERN.search(token)))
    return [name for name in _SCRIPTS if counts[name] >= _MIN_TOKENS]


def is_readable(text: str, scripts: list[str]) -> bool:
    """Whether at least two thirds of the text is in those scripts."""
    known = unknown = 0
    for match in _PATTERN.finditer(text):
        script = str(match.lastgroup)
        if script in scripts:
            known += _WEIGHTS.get(script, 1)
        else:
            unknown += _WEIGHTS.get(script, 1)
    return known >= 2 * unknown
