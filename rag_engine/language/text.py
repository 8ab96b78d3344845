"""Cleaning and comparing text from outside."""

import hashlib
import re
import unicodedata
from typing import Any

_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\ufeff]")
_LINE_ENDS = re.compile(r"\r\n?|[\x0b\x0c\x85\u2028\u2029]")
_SURROGATES = re.compile(r"[\ud800-\udfff]")


def clean(text: str) -> str:
    """Make text safe to store and print: Postgres refuses NUL and lone surrogates, and terminals obey ESC."""
    text = _SURROGATES.sub("\ufffd", _CONTROLS.sub("", text))
    return unicodedata.normalize("NFC", _LINE_ENDS.sub("\n", text))


def clean_all(value: Any) -> Any:
    """`clean` for every string in a JSON value."""
    if isinstance(value, dict):
        return {key: clean_all(item) for key, item in value.items()}
    if isinstance(value, list):
        return [clean_all(item) for item in value]
    if isinstance(value, str):
        return clean(value)
    return value


def normalise(text: str) -> str:
    """The form in which two wordings are compared: case, width and spacing make no difference."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def digest(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()


def shorten(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    return text[: limit - 1].rstrip() + "…"
