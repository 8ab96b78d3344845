"""Vouch's own sentences in the asker's language, and the small talk that needs no model."""

import tomllib
from functools import cache
from importlib import resources
from typing import Literal

import regex

from rag_engine.language.identify import language_of

Phrase = Literal[
    "quoting",
    "unavailable",
    "declined",
    "not_found",
    "part_not_found",
    "unsupported",
    "disagreement",
    "saved",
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
    "other_language",
    "closest",
    "indexing",
]


@cache
def _languages() -> dict[str, dict[str, str]]:
    return tomllib.loads(resources.files("rag_engine.language").joinpath("phrases.toml").read_text("utf-8"))


def has_phrases(question: str) -> bool:
    """Whether it is surely in one of the languages of `phrases.toml`."""
    return language_of(question) in _languages()


def phrase(name: Phrase, question: str) -> str:
    """In English, unless the question is surely in another language that has phrases."""
    languages = _languages()
    return languages.get(language_of(question) or "en", languages["en"])[name]


def is_note_on_quoting(paragraph: str) -> bool:
    """Whether it is, in any language, the sentence with which Vouch says that it quotes."""
    names = ("quoting", "unavailable", "declined")
    return any(paragraph.strip() == own[name] for own in _languages().values() for name in names)


def small_talk(message: str) -> str | None:
    """The reply, if the message is only a greeting or thanks."""
    words = " ".join(regex.findall(r"[\p{L}\d]+", regex.sub(r"(?i)\bvouch\b|:[\w+-]+:", "", message).casefold()))
    for own in _languages().values():
        for heard, reply in (("greeting", "hello"), ("thanks", "welcome")):
            if regex.fullmatch(rf"(?:(?:{own[heard]}) ?)+", words):
                return own[reply]
    return None
