"""PDF: `extract` finds text and its position, `margins` and `layout` order it, `flow` writes it out.

Converter libraries misread raised digits, right-to-left text, form fields, links and the cells of unruled tables.
"""

from ingestion.content import Content, RawDocument
from ingestion.limits import Limits
from ingestion.readers import formats
from ingestion.readers.builder import SectionBuilder
from ingestion.readers.pdf import extract, flow, margins, scans
from ingestion.readers.places import name_places
from rag_engine.errors import VouchError
from rag_engine.language.text import clean


def read(raw: RawDocument, limits: Limits) -> Content:
    name = clean(raw.name)
    pages, metadata = extract.pages(raw, limits)
    scanned = scans.read(raw, pages)
    damaged = [page.number for page in pages if page.damaged]
    if damaged and not raw.transcript.sections and not any(page.spans or page.notes for page in pages):
        raise formats.damaged(raw)
    warnings = []
    if damaged:
        warnings.append(
            f"{name_places(damaged)} of {name} could not be read: damaged. Export the file again and add that."
        )
    if hidden := [page.number for page in pages if page.has_hidden_text]:
        warnings.append(
            f"{name_places(hidden)} of {name}: text that is invisible, white on white or off the page was left out. "
            "If it should be read, make it visible and export the file again."
        )
        if not any(page.spans or page.notes for page in pages):
            raise VouchError(warnings[-1])
    metadata["running_text"] = "; ".join(margins.remove_running_text(pages))
    builder = SectionBuilder()
    flow.write(pages, builder)
    return scanned.build(builder, metadata.pop("title"), metadata, warnings)
