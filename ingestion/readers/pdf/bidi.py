"""Hebrew and Arabic. A PDF holds them as they look, and pdfium's own reordering scrambles words around a figure."""

import re
import unicodedata

from ingestion.readers.pdf.geometry import Page, Rule, Word, lines_of

_LETTERS = "\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
LETTER = re.compile(f"[{_LETTERS}]")
_OTHER_LETTER = re.compile(rf"[^\W\d_{_LETTERS}]")
_FIGURE = r"[$€£₪]?\d+(?:[-.,:/^٫٬]\d+)*[%٪]?"
_LATIN = rf"(?:{_FIGURE})?{_OTHER_LETTER.pattern}(?:[^{_LETTERS}]*[^\W_{_LETTERS}])?"
_FORWARD_OR_ONE = re.compile(rf"{_LATIN}|{_FIGURE}|.", re.S)
_QUOTED = re.compile(rf"[{_LETTERS}](?:[\W\d{_LETTERS}]*[{_LETTERS}])?")
_OPENS, _CLOSES = re.compile(r"(?<!\S)\)(?=\w)"), re.compile(r"(?<=\S)\((?!\w)")
_LAM = "ل"


def is_mostly_right_to_left(text: str, share: float = 0.5) -> bool:
    return (count := len(LETTER.findall(text))) > 0 and count >= (count + len(_OTHER_LETTER.findall(text))) * share


def as_seen(words: list[Word]) -> list[Word]:
    """Words and their letters from left to right, spaced by their gaps alone."""
    for word in words:
        word.spaced = False
    found: list[Word] = []
    for line in lines_of(words):
        found.append(line[0])
        for word in line[1:]:
            last = found[-1]
            has_sign = any(all(map(unicodedata.combining, each.text)) for each in (last, word))
            if has_sign and word.left < last.right + 1 and last.centres and word.centres:
                last.text, last.centres = last.text + word.text, last.centres + word.centres
                last.right = max(last.right, word.right)
            else:
                found.append(word)
    for word in (word for word in found if word.centres):
        placed = list(zip(word.centres, word.text, strict=True))
        bases = [centre for centre, letter in placed if not unicodedata.combining(letter)] or word.centres
        for index, (centre, letter) in enumerate(placed):
            if unicodedata.combining(letter):  # A vowel sign is read after the letter that it stands over.
                placed[index] = (min((abs(base - centre), base) for base in bases)[1] - 0.01, letter)
        # The letters of a ligature share a place, and lam is the first of its own.
        word.text = "".join(letter for _, letter in sorted(placed, key=lambda each: (each[0], each[1] == _LAM)))
    return found


def reading_order(seen: str, right_to_left: bool) -> list[int]:
    """The places of a line's characters, in the order in which they are read."""
    order = list(range(len(seen)))
    for start, end in [(0, len(seen))] if right_to_left else [run.span() for run in _QUOTED.finditer(seen)]:
        runs = list(_FORWARD_OR_ONE.finditer(seen, start, end))
        order[start:end] = [at for run in reversed(runs) for at in range(*run.span())]
    return order


def with_brackets_facing(text: str) -> str:
    """Files differ in whether they store a bracket's shape or its meaning."""
    return _CLOSES.sub(")", _OPENS.sub("(", text))


def mirror(page: Page) -> None:
    """After this, the page's lines, columns and tables start on the left like any other's."""
    for span in page.spans:
        span.left, span.right = -span.right, -span.left
    page.horizontals = [Rule(rule.at, -rule.end, -rule.start) for rule in page.horizontals]
    page.verticals = [Rule(-rule.at, rule.start, rule.end) for rule in page.verticals]
