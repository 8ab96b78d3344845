"""The supported formats, which of them a document is in, and the refusals that their readers share."""

import re
from dataclasses import dataclass
from io import BytesIO
from pathlib import PurePosixPath
from zipfile import is_zipfile

import anydoc

from ingestion.content import RawDocument
from rag_engine.errors import VouchError
from rag_engine.language.text import clean

ZIP_START = b"PK\x03\x04"
OLE_START = b"\xd0\xcf\x11\xe0"


@dataclass(frozen=True)
class Format:
    label: str
    module: str
    suffixes: tuple[str, ...]
    """The first is also anydoc's name for the format."""
    media_types: tuple[str, ...]
    signature: bytes | None = None
    """A pattern for the first bytes, for a format that anydoc does not know and that comes under other names."""


_HTML_START = rb"(?is)(?:\xef\xbb\xbf)?(?:\s|<\?xml[^>]*>|<!--.*?-->)*+<(?:!doctype\s+html|html|head|body)[\s>]"
_PICTURE_START = rb"(?s)\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II\*\0|MM\0\*"
_MIME_START = rb"(?i)(?:\xef\xbb\xbf)?\s*(?:[\w-]+:.*\n(?:[ \t].*\n)*)*?MIME-Version: *1"
_TAG_START = re.compile(rb"[\xef\xbb\xbf\xfe\xff\s]*<[!a-zA-Z]")
_OFFICE = "application/vnd.openxmlformats-officedocument"
_OPEN = "application/vnd.oasis.opendocument"

TEXT = Format("text", "plain", (".txt", ".text"), ("text/plain",))
HTML = Format("HTML", "html.page", (".html", ".htm", ".xhtml"), ("text/html", "application/xhtml+xml"), _HTML_START)
CSV = Format(
    "CSV", "tables.delimited", (".csv", ".tsv", ".tab"), ("text/csv", "application/csv", "text/tab-separated-values")
)
PICTURE = Format("picture", "picture", (".png", ".jpg", ".jpeg", ".gif", ".webp", ".tif", ".tiff"), (), _PICTURE_START)
MDX = Format("MDX", "markdown.document", (".mdx",), ("text/mdx",))
MAIL = Format("EML", "mail.message", (".eml", ".mht", ".mhtml"), ("message/rfc822", "multipart/related"), _MIME_START)
MSG = Format("MSG", "mail.message", (".msg",), ("application/vnd.ms-outlook",))
FORMATS = (
    Format("PDF", "pdf", (".pdf",), ("application/pdf", "application/x-pdf")),
    Format("DOCX", "office.docx", (".docx", ".docm", ".dotx"), (f"{_OFFICE}.wordprocessingml.document",)),
    Format("PPTX", "office.pptx", (".pptx", ".pptm", ".ppsx", ".potx"), (f"{_OFFICE}.presentationml.presentation",)),
    Format("XLSX", "sheets.xlsx", (".xlsx", ".xlsm", ".xltx", ".xlsb"), (f"{_OFFICE}.spreadsheetml.sheet",)),
    Format("DOC", "office.doc", (".doc",), ("application/msword",)),
    Format("PPT", "office.ppt", (".ppt", ".pps"), ("application/vnd.ms-powerpoint",)),
    Format("XLS", "sheets.xls", (".xls",), ("application/vnd.ms-excel",)),
    Format("ODT", "office.odf", (".odt",), (f"{_OPEN}.text",)),
    Format("ODP", "office.odf", (".odp",), (f"{_OPEN}.presentation",)),
    Format("ODS", "sheets.ods", (".ods",), (f"{_OPEN}.spreadsheet",)),
    Format("RTF", "office.rtf", (".rtf",), ("application/rtf", "text/rtf")),
    CSV,
    Format("Markdown", "markdown.document", (".md", ".markdown", ".mdown"), ("text/markdown", "text/x-markdown")),
    MDX,
    Format("reStructuredText", "rst", (".rst",), ("text/x-rst",)),
    MAIL,
    MSG,
    HTML,
    PICTURE,
    TEXT,
)
_BY_SUFFIX = {suffix: each for each in FORMATS for suffix in each.suffixes}
SUFFIXES = frozenset(_BY_SUFFIX)


def detect(raw: RawDocument) -> Format:
    """The content outranks the name and the media type, which are often wrong."""
    if not raw.data:
        raise empty(raw)
    if found := _by_content(raw):
        return found
    suffix = PurePosixPath(raw.name.strip()).suffix.lower()
    media_type = (raw.media_type or "").partition(";")[0].strip().lower()
    declared = next((each for each in FORMATS if media_type in each.media_types), None)
    # Many programs' "export to Word" or "to Excel" is a piece of HTML, or separated text, under such a name.
    if suffix in (".doc", ".xls") and _TAG_START.match(raw.data[:4096].replace(b"\0", b"")):
        return HTML
    if suffix in (".xls", ".xlsx") and re.match(rb"[^<{\n]*[,;\t]", raw.data[:4096]):
        return CSV
    # A code host shows `leave.md` as a web page; but servers and chat platforms call any text `text/plain`.
    if found := (HTML if declared is HTML else _BY_SUFFIX.get(suffix) or declared):
        return found
    # In `Minutes 12.03` or `Mr. Lee's notes` the dot starts no suffix.
    if not re.fullmatch(r"\.\d*[a-z_]\w*", suffix) and media_type in ("", "application/octet-stream"):
        return TEXT
    raise unsupported(raw)


def _by_content(raw: RawDocument) -> Format | None:
    data = raw.data
    kind = anydoc.format_from_bytes(data)
    if kind == "xlsx" and data.startswith(OLE_START):  # anydoc has one name for all of Excel's formats.
        return _BY_SUFFIX[".xls"]
    only_mentions_pdf = kind == "pdf" and not data.startswith(b"%PDF-") and b"endobj" not in data
    if kind and not only_mentions_pdf:
        if f".{kind}" not in SUFFIXES:
            raise unsupported(raw)
        return _BY_SUFFIX[f".{kind}"]
    if data.startswith(OLE_START) and "__substg1.0_".encode("utf-16-le") in data:  # How Outlook names its streams.
        return MSG
    if data.startswith(OLE_START):  # Office wraps an encrypted file of today in the container of its old formats.
        raise locked(raw.name) if "EncryptedPackage".encode("utf-16-le") in data else damaged(raw)
    if data.startswith(ZIP_START):
        raise _zip_refusal(raw)
    return next((each for each in FORMATS if each.signature and re.match(each.signature, data[:4096])), None)


def _zip_refusal(raw: RawDocument) -> VouchError:
    if int.from_bytes(raw.data[6:7]) & 1:  # The first entry's flag.
        return locked(raw.name)
    if b"[Content_Types].xml" in raw.data or not is_zipfile(BytesIO(raw.data)):
        return damaged(raw)
    return VouchError(
        f"{clean(raw.name)} is in an unsupported format: it is a ZIP archive. "
        "Unpack it, or export it from its program as PDF, and add the result."
    )


def unsupported(raw: RawDocument) -> VouchError:
    *others, last = (each.label for each in FORMATS if each is not PICTURE)
    return VouchError(
        f"{clean(raw.name)} is in an unsupported format. Save it as {', '.join(others)} or {last} and add it again."
    )


def not_text(raw: RawDocument) -> VouchError:
    return VouchError(
        f"{clean(raw.name)} is not text: it holds binary data in an unsupported format, or is damaged. "
        "Export it from its program as PDF or UTF-8 text and add that."
    )


class Empty(VouchError):
    pass


def empty(raw: RawDocument) -> Empty:
    return Empty(f"{clean(raw.name)} is empty: it has no text. Check that it is the right file and add it again.")


def damaged(raw: RawDocument) -> VouchError:
    return VouchError(
        f"{clean(raw.name)} is damaged, or is not what its name says. Download or save it again and add that."
    )


def locked(name: str) -> VouchError:
    return VouchError(f"{clean(name)} is password-protected. Remove the password and add it again.")
