"""Vouch's own sentences in the asker's language, and the small talk that needs no model."""

import tomllib
from functools import cache
from importlib import resources
from typing import Literal

import regex

Phrase = Literal[
    "quoting",
    "unavailable",
    "declined",
    "not_found",
    "unsupported",
    "disagreement",
    "similar",
    "own_question",
    "web",
    "topics",
    "refused",
    "hello",
    "welcome",
    "as_of",
    "only_today",
    "other_versions",
]
_BY_SCRIPT = {"ko": r"\p{Hangul}", "ja": r"[\p{Hiragana}\p{Katakana}]", "zh": r"\p{Han}"}


@cache
def _languages() -> dict[str, dict[str, str]]:
    return tomllib.loads(resources.files("rag_engine.language").joinpath("phrases.toml").read_text("utf-8"))


def language_of(text: str, votes: int = 1) -> str | None:
    """One of the languages in `phrases.toml`, known by its script or by that many of its common words."""
    words = regex.findall(r"\p{L}+", text.casefold())
    seen = {code: sum(word in own["common"].split() for word in words) for code, own in _languages().items()}
    if seen["en"] < 2:
        for code, script in _BY_SCRIPT.items():
            if regex.search(script, text):
                return code
    likeliest = max(seen, key=lambda code: seen[code])
    if seen[likeliest] < votes:
        return None
    return likeliest


def phrase(name: Phrase, question: str) -> str:
    return _languages()[language_of(question) or "en"][name]


def small_talk(message: str) -> str | None:
    """The reply, if the message is only a greeting or thanks."""
    words = " ".join(regex.findall(r"[\p{L}\d]+", regex.sub(r"(?i)\bvouch\b|:[\w+-]+:", "", message).casefold()))
    for own in _languages().values():
        for heard, reply in (("greeting", "hello"), ("thanks", "welcome")):
            if regex.fullmatch(rf"(?:(?:{own[heard]}) ?)+", words):
                return own[reply]
    return None
