"""Look inside ZIP and OLE files, which many formats share, to tell what they are."""

from io import BytesIO
from zipfile import BadZipFile, ZipFile

from ingestion.content import RawDocument
from rag_engine.errors import VouchError
from rag_engine.language.text import clean

ZIP_START = b"PK\x03\x04"
OLE_START = b"\xd0\xcf\x11\xe0"
_LEGACY = {
    "worddocument": ("Word", ".doc"),
    "workbook": ("Excel", ".xls"),
    "book": ("Excel", ".xls"),
    "powerpoint document": ("PowerPoint", ".ppt"),
}


def damaged(raw: RawDocument) -> VouchError:
    return VouchError(
        f"{clean(raw.name)} is damaged, or is not what its name says. Download or save it again and add that."
    )


def open_zip(raw: RawDocument) -> ZipFile:
    try:
        archive = ZipFile(BytesIO(raw.data))
    except (BadZipFile, NotImplementedError, ValueError):
        raise damaged(raw) from None
    if any(entry.flag_bits & 1 for entry in archive.infolist()):
        raise locked(raw.name)
    return archive


def office_folder(raw: RawDocument) -> str:
    """`word`, `ppt` or `xl`: where an Office file keeps its content. Any other ZIP file is refused."""
    names = {name.lower().replace("\\", "/") for name in open_zip(raw).namelist()}
    folders = {name.partition("/")[0] for name in names}
    if "xl/workbook.bin" in names:
        raise _unsupported(raw, "a binary Excel workbook (.xlsb)", "Save it as .xlsx and add that.")
    if "_rels/.rels" in names and (found := folders & {"word", "ppt", "xl"}):
        return min(found)
    if {"mimetype", "content.xml"} <= names:
        raise _unsupported(raw, "an OpenDocument file", "Save it as .docx, .xlsx, .pptx or PDF and add that.")
    raise _unsupported(raw, "a ZIP archive", "Unpack it, or export it from its program as PDF, and add the result.")


def ole_refusal(raw: RawDocument) -> VouchError | None:
    """Office wraps an encrypted file of today in the container of its old formats, so the two look alike."""
    from olefile import OleFileIO

    try:
        with OleFileIO(BytesIO(raw.data)) as container:
            streams = {path[0].lower() for path in container.listdir()}
    except MemoryError:
        raise
    except Exception:  # olefile reports a broken file in many ways.
        return damaged(raw)
    if "encryptedpackage" in streams:
        return locked(raw.name)
    for stream, (program, suffix) in _LEGACY.items():
        if stream in streams:
            cure = f"Open it in {program}, save it as {suffix}x and add that."
            return _unsupported(raw, f"an old {program} 97-2003 file ({suffix})", cure)
    return None


def locked(name: str) -> VouchError:
    return VouchError(f"{clean(name)} is password-protected. Remove the password and add it again.")


def _unsupported(raw: RawDocument, kind: str, cure: str) -> VouchError:
    return VouchError(f"{clean(raw.name)} is in an unsupported format: it is {kind}. {cure}")
