"""Check boxes, whether they are form fields or characters."""

import re

from ingestion.readers.pdf.annotations import Field
from ingestion.readers.pdf.geometry import Word

STATE = re.compile(r"\[[x ]\] .|[✓✔✗✘□❏❑] ?.")
"""The start of an option's line."""

_STATES = {"☑": "[x]", "☒": "[x]", "🗹": "[x]", "☐": "[ ]"}
_TICKS, _SQUARES = "✓✔", "□◻❏❐❑❒"
_BOXES = {*_STATES, *_STATES.values(), *_SQUARES}


def is_box(text: str) -> bool:
    return text in _BOXES


def count(text: str) -> int:
    return text.count("[x]") + text.count("[ ]")


def place(words: list[Word], boxes: list[Field]) -> list[Field]:
    """Put each box among the words on its line. Gives those that have no words beside them."""
    unplaced = []
    for each in boxes:
        left, top, right, bottom = each.box
        words[:] = [word for word in words if not (word.centres and is_box(word.text) and each.box.holds(word))]
        beside = [index for index, word in enumerate(words) if top - 2 < word.middle < bottom + 2]
        if not beside:
            unplaced.append(each)
            continue
        index = min(beside, key=lambda at: max(words[at].left - right, left - words[at].right))
        label = words[index]
        follows = label.left < left
        left, right = (max(left, label.right), right) if follows else (left, min(right, label.left))
        box = Word(each.value, left, right, label.y, label.size, order=label.order, spaced=True)
        label.spaced |= follows
        words.insert(index + follows, box)
    return unplaced


def spellings(text: str) -> dict[int, str]:
    """How to write the boxes in a page's text. Ticks alone, or squares alone, are the bullets of a list."""
    states = dict(_STATES)
    if re.search(f"[☑☒{_TICKS}]", text) and re.search(f"[☐{_SQUARES}]", text):
        states |= dict.fromkeys(_TICKS, "[x]") | dict.fromkeys(_SQUARES, "[ ]")
    return {ord(symbol): f" {state} " for symbol, state in states.items()}
