"""Masks personal data and secrets, in documents and in what people type."""

import re
from collections import Counter
from collections.abc import Collection
from functools import partial
from typing import Literal

from rag_engine.masking.rules import RULES, Rule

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


def mask(text: str, kinds: Collection[Kind]) -> str:
    # In the order of the labels: a key may hold what looks like a token, and an IBAN what looks like a card.
    for kind, label in _LABELS.items():
        for rule in RULES[kind] if kind in kinds else ():
            text = rule.pattern.sub(partial(_replace, rule, label), text)
    return text


def count_masked(text: str) -> Counter[str]:
    return Counter(_MASKED.findall(text))


def _replace(rule: Rule, label: str, match: re.Match[str]) -> str:
    start, end = match.span("it" if "it" in rule.pattern.groupindex else 0)
    if not rule.holds(match.string[start:end]) or (
        rule.unless_after and rule.unless_after.search(match.string, max(0, start - 40), start)
    ):
        return match[0]
    return f"{match.string[match.start() : start]}[masked {label}]{match.string[end : match.end()]}"
