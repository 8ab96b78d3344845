"""Pages with no text layer: hands them to Claude or to OCR, and says which of them were read, and how."""

import base64
from dataclasses import dataclass, replace
from io import BytesIO
from itertools import groupby

from PIL import Image

from ingestion.content import NO_TEXT, Content, NoText, RawDocument, Scanned, Section
from ingestion.readers.builder import SectionBuilder, one_line
from ingestion.readers.pdf import extract, ocr
from ingestion.readers.pdf.geometry import Page
from ingestion.readers.places import name_places
from rag_engine.errors import VouchError
from rag_engine.language.text import clean
from rag_engine.passage import UNCLEAR_LAYOUT

PIXELS = 2000
"""The longer side of what Claude is shown. As a JPEG file, even noise of that size is under the service's 5 MB."""
HOW_TO_READ = (
    "Set VOUCH_READ_PICTURES=true and ANTHROPIC_API_KEY or VOUCH_CLAUDE_PROVIDER for Claude to read it, or install "
    "OCR (text recognition) with `pip install 'vouchbot[ocr]'`. Then add it again, or add the original."
)
_OCR_FAILED = "OCR found no text that it could read. If there is some, add a clearer scan or the original."
_TOO_MANY = "Claude reads {limit} scanned pages of a document. Split it, or raise VOUCH_MAX_PICTURES."


@dataclass(frozen=True)
class Scans:
    raw: RawDocument
    warnings: list[str]
    next_scan: int | None

    def build(self, builder: SectionBuilder, title: str, metadata: dict[str, str], warnings: list[str]) -> Content:
        """`SectionBuilder.build`, with the pages that Claude read in their places."""
        warnings = [*self.warnings, *warnings]
        transcribed = sorted(self.raw.transcript.sections, key=lambda section: section.page or 0)
        if builder.is_empty and transcribed:
            title = one_line(title) or next(iter(transcribed[0].headings), one_line(self.raw.name))
            kept = {key: one_line(value) for key, value in metadata.items() if one_line(value)}
            content = Content(title, (), kept, tuple(warnings))
        else:
            content = builder.build(self.raw, title, metadata, warnings)
        return replace(content, sections=_in_page_order(content, transcribed), next_scan=self.next_scan)


def read(raw: RawDocument, pages: list[Page]) -> Scans:
    """Empties the pages that Claude has read, and fills those that OCR can. Raises if no page has any text."""
    transcript = raw.transcript
    scanned = [page.number for page in pages if page.scanned]
    transcribed = sorted({section.page or 0 for section in transcript.sections})
    unseen = [number for number in scanned if number not in transcribed and number not in transcript.unreadable]
    if wanted := sorted(set(scanned[: raw.scans_for_claude]) & set(unseen) - transcript.failed.keys()):
        raise Scanned({number: _jpeg(raw.data, number) for number in wanted})
    for number in transcribed:
        pages[number - 1] = Page(number)
    left = [page for page in pages if page.scanned and transcript.unreadable.get(page.number) != NO_TEXT]
    recognised = ocr.recognise(raw.data, left) if ocr.is_installed() else []

    name = clean(raw.name)
    unread = [page.number for page in pages if page.scanned]
    causes = [(name_places(list(numbers)), why) for why, numbers in groupby(unread, lambda each: _why(raw, each))]
    if unread and not transcribed and all(page.scanned or not (page.spans or page.notes) for page in pages):
        refusal = VouchError if left else NoText
        reasons = " ".join(f"{places} could not be read. {why}" for places, why in causes)
        raise refusal(f"{name} has no text layer: it is scanned, or made of pictures. {reasons}")
    warnings = [
        f"{places} of {name} could not be read: no text layer (scanned, or a picture). {why}" for places, why in causes
    ]
    for numbers, reader in ((transcribed, "Claude"), (recognised, "OCR")):
        if numbers:
            warnings.append(
                f"{name_places(numbers)} of {name} had to be read by {reader}, which can misread. "
                "Check the figures that matter."
            )
    return Scans(raw, warnings, scanned.index(unseen[0]) + 1 if unseen else None)


def _why(raw: RawDocument, page: int) -> str:
    if reason := raw.transcript.unreadable.get(page) or raw.transcript.failed.get(page):
        return reason
    if raw.scans_for_claude:
        return _TOO_MANY.format(limit=raw.scans_for_claude)
    return _OCR_FAILED if ocr.is_installed() else HOW_TO_READ


def _jpeg(data: bytes, page: int) -> str:
    pixels, _ = extract.picture(data, page, PIXELS)
    file = BytesIO()
    Image.fromarray(pixels[:, :, ::-1]).save(file, "JPEG", quality=85)
    return base64.b64encode(file.getvalue()).decode()


def _in_page_order(content: Content, transcribed: list[Section]) -> tuple[Section, ...]:
    """A scanned page that opens with no heading goes on under that of the page before."""
    pages = {section.page for section in transcribed}
    sections: list[Section] = []
    for section in sorted([*content.sections, *transcribed], key=lambda section: section.page or 0):
        if section.page in pages and section.text:
            headings = section.headings
            if not headings and sections:
                headings = tuple(heading for heading in sections[-1].headings if heading != UNCLEAR_LAYOUT)
            if headings[:1] == (content.title,):
                headings = headings[1:]
            section = replace(section, headings=headings)
        sections.append(section)
    return tuple(sections)
