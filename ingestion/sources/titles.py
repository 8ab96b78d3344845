"""A title for text that has none."""

import re

_LONGEST = 80


def opening_words(text: str) -> str:
    line = " ".join(text.strip().partition("\n")[0].lstrip("# ").split())
    if len(line) <= _LONGEST:
        return line
    # Part of a token or of a card number would not be recognised by masking, so the cut falls before it.
    words = line[: _LONGEST + 1].split(" ")[:-1]
    if not words:  # Text without spaces is cut before its first ASCII character.
        words = re.split(r"[!-~]", line[:_LONGEST])[:1]
    while words and re.search(r"\d", words[-1]):
        words.pop()
    return " ".join(words) + "…"
