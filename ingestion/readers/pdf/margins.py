"""Running headers, footers and page numbers."""

import re
from collections import Counter, defaultdict
from itertools import pairwise

from ingestion.readers.pdf.geometry import Line, Page, lines_of, merged

_MARGIN = 0.12
_PAGE_NUMBER = re.compile(r"[-–\s]*(?:page\s+)?(\d{1,4})(?:\s*(?:/|of)\s*\d+)?[-–\s]*", re.I)


def remove_running_text(pages: list[Page]) -> list[str]:
    """Take them off the pages. Gives the wording of each, once, since it may hold a date or a version."""
    body = body_size(pages)
    seen: dict[tuple[bool, str], list[tuple[Page, Line]]] = defaultdict(list)
    dropped: list[tuple[Page, Line]] = []
    for page in pages:
        for at_top, line in _outlying(page):
            span = merged(line)
            if span.size > body * 1.15:  # A title, though each slide may repeat it.
                continue
            if (number := _PAGE_NUMBER.fullmatch(span.text)) and int(number[1]) == page.number:
                dropped.append((page, line))
                continue
            for pattern in _patterns(span.text, page.number):
                seen[at_top, pattern].append((page, line))
    wordings: dict[str, None] = {}
    readable = sum(bool(page.spans) for page in pages)
    for places in seen.values():
        # Books alternate two headers, and change them with the chapter.
        if len({page.number for page, _ in places}) >= max(2, min(readable * 0.4, 5)):
            dropped += places
            wordings[merged(places[0][1]).text] = None
    gone = {id(span) for _, line in dropped for span in line}
    for page in pages:
        kept = [span for span in page.spans if id(span) not in gone]
        # What is all that a page says is not a header.
        page.spans = kept or [span for span in page.spans if not _PAGE_NUMBER.fullmatch(span.text)]
    return [text for text in wordings if not _PAGE_NUMBER.fullmatch(text)]


def body_size(pages: list[Page]) -> float:
    sizes = Counter[float]()
    for page in pages:
        for span in page.spans:
            # Code is often set small, and would make headings of the text around it.
            sizes[round(span.size * 2) / 2] += 1 if span.fixed else len(span.text)
    return max(sizes, key=sizes.__getitem__, default=0)


def _outlying(page: Page) -> list[tuple[bool, Line]]:
    """Lines in the top or bottom margin that white space sets apart from the body, with whether they are at the top."""
    lines = lines_of(page.spans)
    margin = (page.bottom - page.top) * _MARGIN
    found = []
    for at_top, edge, inward in ((True, page.top, lines), (False, page.bottom, lines[::-1])):
        count = 0
        for index, (line, following) in enumerate(pairwise(inward[:4])):
            span = line[0]
            ruled = any(
                rule.start < span.y < rule.end and rule.end - rule.start > 60 and span.left < rule.at < line[-1].right
                for rule in page.verticals
            )
            if ruled or abs(span.y - edge) > margin * (1.7 if _PAGE_NUMBER.fullmatch(span.text) else 1):
                break
            if abs(following[0].y - span.y) > span.size * 2:
                count = index + 1
        found += [(at_top, line) for line in inward[:count]]
    return found


def _patterns(text: str, page: int) -> set[str]:
    """The text as it is, and with a page number masked. Lines that differ in any other number are different facts."""
    patterns = {text}
    for number in re.finditer(r"(?:^|(?<=page )|(?<=[|·–-] ))\d{1,4}\b|\b\d{1,4}(?=$| ?/ ?\d+$| of \d+$)", text, re.I):
        patterns.add(f"{text[: number.start()]}\0{int(number[0]) - page}\0{text[number.end() :]}")
    return patterns
