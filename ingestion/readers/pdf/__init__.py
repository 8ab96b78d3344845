"""PDF: `extract` finds text and its position, `margins`, `tables` and `layout` order it, `flow` writes it out."""

from ingestion.content import Content, RawDocument
from ingestion.limits import Limits
from ingestion.readers.builder import SectionBuilder
from ingestion.readers.pdf import extract, flow, margins, ocr
from ingestion.readers.places import name_places
from rag_engine.errors import VouchError
from rag_engine.language.text import clean

_INSTALL_OCR = (
    "Install OCR (text recognition) with `pip install 'vouchbot[ocr]'` and add it again, or add the original."
)
_OCR_FAILED = "OCR found no text that it could read. If there is some, add a clearer scan or the original."


def read(raw: RawDocument, limits: Limits) -> Content:
    name = clean(raw.name)
    pages, metadata = extract.pages(raw.data, name, limits)
    recognised = ocr.recognise(raw.data, pages) if ocr.is_installed() else []
    cure = _OCR_FAILED if ocr.is_installed() else _INSTALL_OCR
    scanned = [page.number for page in pages if page.scanned]
    damaged = [page.number for page in pages if page.damaged]
    if all(page.scanned or not (page.spans or page.notes) for page in pages):
        if scanned:
            raise VouchError(
                f"{name} has no text layer: it is scanned, or made of pictures. "
                f"{name_places(scanned)} could not be read. {cure}"
            )
        if damaged:
            raise extract.damaged(name)
    warnings = []
    if scanned:
        warnings.append(
            f"{name_places(scanned)} of {name} could not be read: no text layer (scanned, or a picture). {cure}"
        )
    if recognised:
        warnings.append(
            f"{name_places(recognised)} of {name} had to be read by OCR, which can misread. "
            "Check the figures that matter."
        )
    if damaged:
        warnings.append(
            f"{name_places(damaged)} of {name} could not be read: damaged. Export the file again and add that."
        )
    metadata["running_text"] = "; ".join(margins.remove_running_text(pages))
    builder = SectionBuilder()
    flow.write(pages, builder)
    return builder.build(raw, metadata.pop("title"), metadata, warnings)
