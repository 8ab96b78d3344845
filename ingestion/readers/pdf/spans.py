"""Join words into spans, and write out what their look means."""

import re
import unicodedata
from collections import Counter, defaultdict
from itertools import groupby, pairwise, product

from ingestion.readers.pdf import bidi, marks, ticks
from ingestion.readers.pdf.geometry import Ink, Rule, Span, Word
from ingestion.readers.pdf.words import SUPERSCRIPTS

MARKER = re.compile(r"[^\w\s]|o|\(?\w{1,2}[.)]|\d+(?:\.\d+)+\.?")

_SHAPES = [*range(0xFB00, 0xFE00), *range(0xFE70, 0xFEFD)]  # Ligatures, and the joined forms of Arabic letters.
_LETTERS = {code: unicodedata.normalize("NFKC", chr(code)) for code in _SHAPES}
_EXPONENT = re.compile(r"(?!(?:st|nd|rd|th|[eè]re?|[eè]me|TM|SM)\b)[-−–+(]?[^\W_]")
_AMOUNT = re.compile(r"[-−$€£]?\d(?:[\d.,]*\d)?%?|\$")
_RAISED_DIGITS = re.compile(rf"(?<=[\d.,])⁻?[{SUPERSCRIPTS}]+")
# In ems.
_SPACE, _WIDE_SPACE, _WIDEST_SPACE = 0.15, 0.65, 1.0
_BETWEEN_AMOUNTS, _AFTER_BOX, _AFTER_SIGN = 0.45, 3.0, 8.0

_Piece = tuple[str, bool, str]
"""Text, whether it is struck out, and its link's target."""


def of(words: list[Word], verticals: list[Rule]) -> list[Span]:
    text = "".join(word.text for word in words)
    words = bidi.as_seen(words) if bidi.LETTER.search(text) else _with_marks_in_place(words)
    right_to_left = bidi.is_mostly_right_to_left(text)
    spellings = _LETTERS | ticks.spellings(text)
    spans = []
    for run in _runs(words, verticals):
        main = max(run, key=lambda word: (len(word.text) > 3, word.size, len(word.text)))
        left, right = min(word.left for word in run), max(word.right for word in run)
        bold, fixed = all(word.bold for word in run), all(word.fixed for word in run)
        if written := _written(_pieces(run), right_to_left, spellings):
            raised = _shift(main, run[0]) > 0 and run[0].ink is not Ink.NONE
            spans.append(Span(written, left, right, main.y, main.size, bold, run[0].order, fixed, starts_raised=raised))
    return spans


def _with_marks_in_place(words: list[Word]) -> list[Word]:
    """Some programs draw a line's raised and lowered characters before or after the rest."""
    baselines = sorted({word.y for word in words})
    shifted = {y for pair in pairwise(baselines) if 0.5 < pair[1] - pair[0] < 8 for y in pair}
    by_end = defaultdict(list)
    for word in words if shifted else ():
        by_end[round(word.right / 3), round(word.y / 12)].append(word)
    places = {}
    for last, word in zip(words[-1:] + words, words, strict=False):
        if len(word.text) > 4 or word.y not in shifted:
            continue
        if abs(word.y - last.y) < last.size * 0.7 and -0.3 < _gap(last, word) < _WIDEST_SPACE:
            continue
        x, y = round(word.left / 3), round(word.y / 12)
        for base in (each for key in product((x - 1, x, x + 1), (y - 1, y, y + 1)) for each in by_end.get(key, ())):
            beside = abs(_gap(base, word)) < _SPACE and abs(base.y - word.y) < base.size * 0.7
            if beside and _shift(base, word) and (word.size < base.size * 0.85 or word.text.isdigit()):
                places[id(word)] = base.order + 0.5
    return sorted(words, key=lambda word: places.get(id(word), word.order))


def _runs(words: list[Word], verticals: list[Rule]) -> list[list[Word]]:
    # Cells can be closer than the words of a justified line, but they start exactly under each other.
    starts = Counter(round(word.left, 1) for last, word in pairwise(words) if _gap(last, word) > _WIDE_SPACE)
    runs = [[word] for word in words[:1]]
    for last, word in pairwise(words):
        gap, size = _gap(last, word), max(last.size, word.size)
        level = abs(word.y - last.y) <= size * (0.7 if abs(gap) < _SPACE else 0.5)
        is_accent = gap < 0 and word.right > last.left and 1 in (len(last.text), len(word.text))
        if len(runs[-1]) == 1 and ticks.is_box(last.text):
            near = -0.5 < gap < _AFTER_BOX and not ticks.is_box(word.text)
        else:
            widest = _widest_gap(runs[-1], word, starts[round(word.left, 1)] > 2)
            near = level and (-0.5 < gap < widest or is_accent) and not _walled(last, word, verticals)
        if level and near:
            runs[-1].append(word)
        else:
            runs.append([word])
    return runs


def _widest_gap(run: list[Word], word: Word, lines_up: bool) -> float:
    last = run[-1].text
    if word.fixed:
        return _WIDEST_SPACE
    if len(run) == 1 and last in "$€£" and word.text[0].isdigit():  # Accountants set the sign at the cell's far left.
        return _AFTER_SIGN
    if len(run) == 1 and _AMOUNT.fullmatch(last) and _AMOUNT.fullmatch(word.text):
        return _BETWEEN_AMOUNTS
    return _WIDE_SPACE if lines_up and not MARKER.fullmatch(last) else _WIDEST_SPACE


def _gap(last: Word, word: Word) -> float:
    return (word.left - last.right) / max(last.size, word.size)


def _walled(last: Word, word: Word, verticals: list[Rule]) -> bool:
    return any(last.right - 1 < rule.at < word.left + 1 and rule.start < word.y < rule.end for rule in verticals)


def _pieces(run: list[Word]) -> list[_Piece]:
    pieces = [(run[0].text, run[0].struck, run[0].target)]
    base = run[0]
    for last, word in pairwise(run):
        shared = (last.struck and word.struck, word.target if word.target == last.target else "")
        pieces += [(_joint(base, last, word), *shared), (word.text, word.struck, word.target)]
        if not _shift(base, word) or word.size > base.size * 1.1 or _gap(last, word) > _SPACE:
            base = word
    return pieces


def _shift(base: Word, word: Word) -> int:
    """1 if the word is raised, and -1 if it is lowered."""
    rise = (base.y - word.y) / max(base.size, word.size)
    return 1 if rise > 0.12 else -1 if rise < -0.08 else 0


def _joint(base: Word, last: Word, word: Word) -> str:
    """What goes between two words. Without a sign there, 900 with footnote 2 would read as 9002."""
    apart = _gap(last, word) > _SPACE
    space = " " if apart or last.spaced else ""
    if word.ink is Ink.NONE:  # The sizes and baselines of a scan's words are guesses.
        return space
    smaller = word.size < last.size * 0.85
    digits = last.text[-1].isdigit() and word.text[0].isdigit()
    shift = _shift(last, word)
    if not shift or word.size < last.size * 0.4:  # The second is a paragraph's large initial.
        return "^" if digits and smaller and not apart else space
    # pdfium takes a change of baseline for the end of a line, so only a gap counts as a space.
    space = " " if apart else ""
    if word.size > last.size * 1.1 or (last is not base and not _shift(base, word)):  # Back on the line.
        return " " if digits or (shift < 0 and word.text[0].isalnum()) else space
    if shift > 0 and (not apart or (smaller and len(word.text) < 4)) and _EXPONENT.match(word.text):
        return space + "^"
    return space or ("_" if digits else "")


def _written(pieces: list[_Piece], right_to_left: bool, spellings: dict[int, str]) -> str:
    seen = "".join(piece[0] for piece in pieces)
    reordered = bool(bidi.LETTER.search(seen))
    if reordered:
        characters = [(character, struck, target) for text, struck, target in pieces for character in text]
        order = bidi.reading_order(seen, bidi.is_mostly_right_to_left(seen, 0.25 if right_to_left else 0.5))
        pieces = [characters[at] for at in order]
    parts = []
    for (struck, target), run in groupby((piece for piece in pieces if piece[0]), lambda piece: piece[1:]):
        # pdfium gives characters beyond the basic plane as two surrogates.
        text = "".join(piece[0] for piece in run).encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
        text = bidi.with_brackets_facing(text) if reordered else text
        text = _RAISED_DIGITS.sub(lambda raised: "^" + unicodedata.normalize("NFKC", raised[0]), text)
        parts.append(marks.written(text.translate(spellings), struck, target))
    return " ".join("".join(parts).split())
