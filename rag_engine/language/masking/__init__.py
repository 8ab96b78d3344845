"""Masks personal data and secrets, in documents and in what people type."""

import re
from collections import Counter
from collections.abc import Collection
from functools import partial
from typing import Literal

from rag_engine.language.masking.labels import labelled_values
from rag_engine.language.masking.rules import RULES, Rule, follows_reference, whole_keys
from rag_engine.language.masking.secrets import PIECE

__all__ = ["Kind", "count_masked", "mask", "mask_overflow"]

Kind = Literal["key", "token", "iban", "national_id", "card", "email", "phone"]
DEFAULT_KINDS: frozenset[Kind] = frozenset({"key", "token", "iban", "national_id", "card"})
_LABELS: dict[Kind, str] = {
    "key": "private key",
    "token": "secret",
    "iban": "IBAN",
    "national_id": "national id",
    "card": "card number",
    "email": "e-mail address",
    "phone": "phone number",
}
_MASKED = re.compile(rf"\[masked ({'|'.join(_LABELS.values())})\]")
_SECRET = f"[masked {_LABELS['token']}]"
_TAIL = re.compile(rf"\A{PIECE}(?:\s{{1,2}}{PIECE})*+")


def mask(text: str, kinds: Collection[Kind]) -> str:
    # Keys first, since one may span many lines and hold what looks like a label.
    if "key" in kinds:
        text = _by_pattern(_without_whole_keys(text), ["key"])
    others = [kind for kind in kinds if kind != "key"]
    if not others:
        return text
    done: list[str] = []
    pending: list[str] = []
    end = 0
    for value in labelled_values(text):
        if value.meaning == "reference":
            done.append(_by_pattern("".join([*pending, text[end : value.start]]), others))
            done.append(_by_pattern(text[value.start : value.end], others, is_reference=True))
            pending = []
            end = value.end
        elif value.meaning in kinds:
            pending += [text[end : value.start], f"[masked {_LABELS[value.meaning]}]"]
            end = value.end
    return "".join([*done, _by_pattern("".join([*pending, text[end:]]), others)])


def mask_overflow(page_before: str, text: str) -> str:
    """Mask the rest of a token that the page before ended in. Both have been through `mask`."""
    if page_before.endswith(_SECRET):
        return _TAIL.sub(_SECRET, text)
    return text


def count_masked(text: str) -> Counter[str]:
    return Counter(_MASKED.findall(text))


def _without_whole_keys(text: str) -> str:
    kept = []
    position = 0
    for start, end in whole_keys(text):
        kept.append(text[position:start])
        position = end
    return f"[masked {_LABELS['key']}]".join([*kept, text[position:]])


def _by_pattern(text: str, kinds: Collection[str], *, is_reference: bool = False) -> str:
    # In the order of the labels: an IBAN may hold what looks like a card.
    for kind, label in _LABELS.items():
        if kind not in kinds:
            continue
        for rule in RULES[kind]:
            if not (is_reference and rule.numeric):
                text = rule.pattern.sub(partial(_replace, rule, label), text)
    return text


def _replace(rule: Rule, label: str, match: re.Match[str]) -> str:
    start, end = match.span(rule.pattern.groupindex.get("it", 0))
    if not rule.holds(match.string[start:end]) or (rule.numeric and follows_reference(match.string, start)):
        return match[0]
    return f"{match.string[match.start() : start]}[masked {label}]{match.string[end : match.end()]}"
