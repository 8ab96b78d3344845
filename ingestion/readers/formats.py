"""The supported formats, and which of them a document is in."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath

from ingestion.content import RawDocument
from ingestion.readers import containers
from rag_engine.errors import VouchError
from rag_engine.language.text import clean


@dataclass(frozen=True)
class Format:
    label: str
    module: str
    suffixes: tuple[str, ...]
    media_types: tuple[str, ...]
    signature: bytes | None = None
    """A pattern for the first bytes. It outranks the name and the media type, which are often wrong."""


_PDF_START = rb"(?:\xef\xbb\xbf)?[\s\0]*%PDF-\d"
_HTML_START = rb"(?is)(?:\xef\xbb\xbf)?(?:\s|<\?xml[^>]*>|<!--.*?-->)*+<(?:!doctype\s+html|html|head|body)[\s>]"

TEXT = Format("text", "plain", (".txt", ".text"), ("text/plain",))
MARKDOWN = Format("Markdown", "markdown", (".md", ".markdown", ".mdown"), ("text/markdown", "text/x-markdown"))
HTML = Format("HTML", "html", (".html", ".htm", ".xhtml"), ("text/html", "application/xhtml+xml"), _HTML_START)
CSV = Format("CSV", "delimited", (".csv", ".tsv", ".tab"), ("text/csv", "application/csv", "text/tab-separated-values"))
_OFFICE = "application/vnd.openxmlformats-officedocument"
DOCX = Format("DOCX", "office.docx", (".docx", ".docm", ".dotx"), (f"{_OFFICE}.wordprocessingml.document",))
PPTX = Format("PPTX", "office.pptx", (".pptx", ".pptm", ".ppsx", ".potx"), (f"{_OFFICE}.presentationml.presentation",))
XLSX = Format("XLSX", "office.xlsx", (".xlsx", ".xlsm", ".xltx"), (f"{_OFFICE}.spreadsheetml.sheet",))
_BY_FOLDER = {"word": DOCX, "ppt": PPTX, "xl": XLSX}
FORMATS = (
    Format("PDF", "pdf", (".pdf",), ("application/pdf", "application/x-pdf"), _PDF_START),
    DOCX,
    PPTX,
    XLSX,
    CSV,
    MARKDOWN,
    HTML,
    TEXT,
)
SUFFIXES = frozenset(suffix for each in FORMATS for suffix in each.suffixes)

_FOREIGN_START = re.compile(rb"\x1f\x8b|\x7fELF|\{\\rtf")
_PICTURE_START = re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*")


def detect(raw: RawDocument) -> Format:
    if not raw.data:
        raise empty(raw)
    suffix = PurePosixPath(raw.name.strip()).suffix.lower()
    media_type = (raw.media_type or "").partition(";")[0].strip().lower()
    named = next((each for each in FORMATS if suffix in each.suffixes), None)
    declared = next((each for each in FORMATS if media_type in each.media_types), None)
    start = raw.data[:4096]
    if start.startswith(containers.ZIP_START):
        return _BY_FOLDER[containers.office_folder(raw)]
    if start.startswith(containers.OLE_START):
        raise containers.ole_refusal(raw) or unsupported(raw)
    for each in (named, declared, *FORMATS):
        if each and each.signature and re.match(each.signature, start):
            return each
    if _FOREIGN_START.match(start):
        raise unsupported(raw)
    if _PICTURE_START.match(start):
        raise VouchError(
            f"{clean(raw.name)} is a picture, which is an unsupported format. "
            "If it shows text, save it as a PDF, which OCR can read, and add that."
        )
    # Many programs' "export to Excel" is separated text under a workbook's name.
    if suffix in (".xls", ".xlsx") and re.match(rb"[^<{\n]*[,;\t]", start):
        return CSV
    # A code host shows `leave.md` as a web page; but servers and chat platforms call any text `text/plain`.
    if found := (HTML if declared is HTML else named or declared):
        return found
    # In `Minutes 12.03` or `Mr. Lee's notes` the dot starts no suffix.
    if not re.fullmatch(r"\.\w*[a-z]\w*", suffix) and media_type in ("", "application/octet-stream"):
        return TEXT
    raise unsupported(raw)


def unsupported(raw: RawDocument) -> VouchError:
    *others, last = (each.label for each in FORMATS)
    return VouchError(
        f"{clean(raw.name)} is in an unsupported format. Save it as {', '.join(others)} or {last} and add it again."
    )


def not_text(raw: RawDocument) -> VouchError:
    return VouchError(
        f"{clean(raw.name)} is not text: it holds binary data in an unsupported format, or is damaged. "
        "Export it from its program as PDF or UTF-8 text and add that."
    )


def empty(raw: RawDocument) -> VouchError:
    return VouchError(f"{clean(raw.name)} is empty: it has no text. Check that it is the right file and add it again.")
