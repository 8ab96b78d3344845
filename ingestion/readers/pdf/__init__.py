"""PDF: `extract` finds text and its position, `margins`, `tables` and `layout` order it, `flow` writes it out."""

from ingestion.content import Content, RawDocument
from ingestion.readers.builder import SectionBuilder
from ingestion.readers.pdf import extract, flow, margins
from rag_engine.errors import VouchError
from rag_engine.text import clean

_OCR = "Run OCR (text recognition) on the file, or export it again from the original, and add that."


def read(raw: RawDocument) -> Content:
    name = clean(raw.name)
    pages, metadata = extract.pages(raw.data, name)
    scanned = [page.number for page in pages if page.scanned]
    damaged = [page.number for page in pages if page.damaged]
    if all(page.scanned or not (page.spans or page.notes) for page in pages):
        if scanned:
            raise VouchError(f"{name} has no text layer: it is scanned, or made of pictures. {_OCR}")
        if damaged:
            raise extract.damaged(name)
    warnings = []
    if scanned:
        warnings.append(
            f"{_name_pages(scanned)} of {name} could not be read: no text layer (scanned, or a picture). {_OCR}"
        )
    if damaged:
        warnings.append(
            f"{_name_pages(damaged)} of {name} could not be read: damaged. Export the file again and add that."
        )
    metadata["running_text"] = "; ".join(margins.remove_running_text(pages))
    builder = SectionBuilder()
    flow.write(pages, builder)
    return builder.build(raw, metadata.pop("title"), metadata, warnings)


def _name_pages(numbers: list[int]) -> str:
    runs: list[list[int]] = []
    for number in numbers:
        if runs and runs[-1][-1] == number - 1:
            runs[-1].append(number)
        else:
            runs.append([number])
    listed = ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 2 else ", ".join(map(str, run)) for run in runs)
    return f"Pages {listed}" if len(numbers) > 1 else f"Page {listed}"
