"""PowerPoint 97-2003 decks. The converter library does not tell where a slide starts, so they have no pages."""

from ingestion.content import Content, RawDocument
from ingestion.limits import Limits
from ingestion.readers.formats import damaged
from ingestion.readers.office.converted import Writer
from ingestion.readers.office.package import finish
from rag_engine.language.text import clean

_SLIDE = b"\x0f\x00\xee\x03"  # The header of a slide's record.
_TABLE = b"\x9f\x03\x01\x00\x00\x00"  # The property that makes a group of shapes a table.


def read(raw: RawDocument, limits: Limits) -> Content:
    limits.check_pages(raw.name, slides := raw.data.count(_SLIDE), "slides")
    writer = Writer(raw, slides=True, restyled=False)
    writer.write(raw.data, "ppt")
    if writer.builder.is_empty and not slides:
        raise damaged(raw)
    warnings = writer.warnings()
    if _TABLE in raw.data:
        warnings.append(f"The tables in {clean(raw.name)} were read as loose cells. Save it as .pptx and add that.")
    return finish(raw, writer.builder, warnings, fallback_title=raw.name)
