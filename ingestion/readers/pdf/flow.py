"""Turn ordered lines into headings, paragraphs, lists and tables."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from ingestion.readers.builder import SectionBuilder
from ingestion.readers.pdf import footnotes, layout, marks, ticks
from ingestion.readers.pdf.geometry import Page, Span, Table, laid_out
from ingestion.readers.pdf.margins import body_size
from ingestion.readers.wrapping import BULLET, ITEM, SENTENCE_END, join_lines
from rag_engine.language.inline_links import LINK, without_targets

_WORD = re.compile(r"\w+(?:-\w+)*")
_COMPOUND_START = re.compile("all|cross|full|half|high|long|low|non|one|self|short|third|two|well|.")
_COMPOUND_END = re.compile("based|day|free|level|month|related|specific|term|time|up|week|wide|year")
_CODE_SIGN = re.compile(r"[{}=<>]|^[$#] |\w_\w|\w\(|--\w|^[a-z]+:")


@dataclass
class _Paragraph:
    text: str
    heading_style: tuple[int, bool] | None


def write(pages: list[Page], builder: SectionBuilder) -> None:
    spans = [span for page in pages for span in page.spans]
    if _is_typewritten(spans):
        for span in spans:
            span.fixed = False
    body = body_size(pages)
    bold_is_rare = sum(len(span.text) * (1 if span.bold else -1) for span in spans) < 0
    vocabulary = Counter(word for span in spans for word in _WORD.findall(span.text.lower()))
    contents: list[list[Table | layout.Listing | _Paragraph]] = []
    notes = {page.number: footnotes.take(page) for page in pages}
    for page in pages:
        last = contents[-1][-1] if contents and contents[-1] else None
        contents.append([])
        for block in _rejoin_columns(layout.blocks(page, last if isinstance(last, Table) else None), body):
            if not isinstance(block, list):
                contents[-1].append(block)
                continue
            text = _dehyphenated(marks.rejoined(line.text for line in block), vocabulary)
            contents[-1].append(_Paragraph(text, _heading_style(block, text, body, bold_is_rare)))
    styles = {each.heading_style for page in contents for each in page if isinstance(each, _Paragraph)}
    levels = {style: level for level, style in enumerate(sorted(filter(None, styles), reverse=True), 1)}
    # Only a heading that opens the document may become its title, which level 1 would make it.
    opening = next((each for page in contents for each in page), None)
    offset = 0 if isinstance(opening, _Paragraph) and opening.heading_style else 1
    for page, content in zip(pages, contents, strict=True):
        builder.page = page.number
        for each in content:
            _place_notes(each, notes[page.number])
            if isinstance(each, layout.Listing):
                builder.code("\n".join(each.lines))
            elif isinstance(each, Table) and each.unclear:
                builder.unclear_table(footnotes.placed(line, notes[page.number]) for line in laid_out(each.lines))
            elif isinstance(each, Table):
                builder.table(each.rows, each.has_header)
            elif each.heading_style:
                builder.heading(levels[each.heading_style] + offset, each.text)
                builder.lines(footnotes.named_in(each.text, notes[page.number]))
            elif BULLET.match(each.text):
                builder.item(BULLET.sub("", each.text))
            elif numbered := re.match(r"([1-9][0-9]{0,2})[.)] (.+)", each.text):
                builder.item(numbered[2], int(numbered[1]))
            else:
                builder.paragraph(each.text)
        builder.lines(page.notes)
        for label, target in page.links:
            builder.link(label, target)


def _place_notes(block: Table | layout.Listing | _Paragraph, notes: dict[str, str]) -> None:
    if isinstance(block, _Paragraph) and not block.heading_style:
        block.text = footnotes.placed(block.text, notes)
    elif isinstance(block, Table):
        for row in block.rows:  # In place, since the next page may share the header.
            row[:] = [footnotes.placed(cell, notes) for cell in row]


def _is_typewritten(spans: list[Span]) -> bool:
    """Whether a fixed-width font is the document's own, and so no sign of code."""
    fixed = [span.text for span in spans if span.fixed]
    is_most = sum(map(len, fixed)) > sum(len(span.text) for span in spans) * 0.7
    return is_most and sum(bool(_CODE_SIGN.search(text)) for text in fixed) < len(fixed) * 0.25


def _rejoin_columns(blocks: list[layout.Block], body: float) -> list[layout.Block]:
    """Split columns into paragraphs, keeping whole one that runs from the foot of a column to the top of the next."""
    found: list[layout.Block] = []
    for block in blocks:
        if not isinstance(block, list):
            found.append(block)
            continue
        paragraphs = _paragraphs(block, body)
        if (
            found
            and isinstance(last := found[-1], list)
            and block[0].text[0].islower()
            and _same_style(last[-1], block[0])
            and not SENTENCE_END.search(last[-1].text)
        ):
            last += paragraphs.pop(0)
        found += paragraphs
    return found


def _same_style(above: Span, below: Span) -> bool:
    return abs(above.size - below.size) < above.size * 0.08


def _paragraphs(lines: list[Span], body: float) -> list[list[Span]]:
    right = max(line.right for line in lines)
    steps = sorted((below.y - above.y) / below.size for above, below in pairwise(lines))
    leading = min(max(steps[len(steps) // 4], 1.15), 2.4) if steps else 0
    paragraphs = [[lines[0]]]
    for above, below in pairwise(lines):
        full = above.right + below.first_word_width > right - (right - above.left) * 0.15
        ended = bool(SENTENCE_END.search(above.text))
        runs_on = not ended and below.text[0].islower()
        indented = below.left > above.left + below.size * 0.8 and not ITEM.match(above.text)
        large = above.size > body * 1.15 and below.y - above.y < below.size * 1.5
        continues = (
            _same_style(above, below)
            and (below.y - above.y) / below.size < leading * 1.25
            and not ITEM.match(below.text)
            and not ticks.STATE.match(below.text)
            and (
                runs_on
                or (large and not ended)
                or (full and above.bold == below.bold and not (ended and indented) and len(above.text) > 25)
            )
        )
        if continues:
            paragraphs[-1].append(below)
        else:
            paragraphs.append([below])
    return paragraphs


def _heading_style(lines: list[Span], text: str, body: float, bold_is_rare: bool) -> tuple[int, bool] | None:
    if (
        len(lines) > 3
        or len(without_targets(text)) > 150
        or BULLET.match(text)
        or ticks.STATE.match(text)
        or (LINK.search(text) and lines[0].size <= body * 1.15)
        or not re.search(r"[^\W\d]{2}", text)
        or text[-1] in ".,;。"
    ):
        return None
    size, bold = lines[0].size, all(line.bold for line in lines)
    if size > body * 1.15 or (bold and bold_is_rare and size > body * 0.95 and len(lines) == 1 and len(text) <= 80):
        return round(size), bold
    return None


def _dehyphenated(lines: list[str], vocabulary: Counter[str]) -> str:
    for index, (above, below) in enumerate(pairwise(lines)):
        start, end = re.search(r"(?<![\w/.@-])([^\W\d]+)-$", above), _WORD.match(below)
        if start and end and _is_one_word(start[1], end[0], vocabulary):
            lines[index] = above[:-1] + "\0"
    return join_lines(lines).replace("\0 ", "").replace("\0", "")


def _is_one_word(start: str, end: str, vocabulary: Counter[str]) -> bool:
    """Tell `reim-bursed` from `part-time`, by how the document spells it elsewhere if it does."""
    if not end[0].islower():
        return False
    start, end = start.lower(), end.lower()
    if vocabulary[start + end] or vocabulary[f"{start}-{end}"]:
        return vocabulary[start + end] > vocabulary[f"{start}-{end}"]
    both_are_words = vocabulary[start] > 1 and vocabulary[end] > 1 and min(len(start), len(end)) > 3
    return not (both_are_words or _COMPOUND_START.fullmatch(start) or _COMPOUND_END.fullmatch(end))
