"""Word 97-2003 documents. The names of structures are those of Microsoft's specification, MS-DOC."""

import re
import struct
from io import BytesIO

from olefile import OleFileIO

from ingestion.content import Content, RawDocument
from ingestion.limits import Limits
from ingestion.readers.formats import damaged, locked
from ingestion.readers.office.converted import Writer
from ingestion.readers.office.package import finish
from rag_engine.errors import VouchError
from rag_engine.language.text import clean

_BOLD, _ITALIC, _STRUCK, _OUTLINED, _HIDDEN, _DELETED, _POSITION = (
    struct.pack("<H", sprm) for sprm in (0x0835, 0x0836, 0x0837, 0x0838, 0x083C, 0x0800, 0x2A48)
)
# The library would read deleted text as current. It ignores outlining.
_RESTYLED = {_BOLD: _OUTLINED, _ITALIC: _OUTLINED, _HIDDEN: _BOLD, _DELETED: _STRUCK, _POSITION: _ITALIC}
_SWITCHED_ON = re.compile(b"(?:%s)(?=[\x01\x81])" % b"|".join(map(re.escape, _RESTYLED)))
_PAGE = 512
_WORD_97, _ENCRYPTED, _SECOND_TABLE = 0xC0, 0x100, 0x200
_VERSION, _FLAGS, _COMMENTS, _TEXT_BOXES, _STYLES, _FORMAT_PAGES = 0x02, 0x0A, 0x5C, 0x64, 0xA2, 0xFA  # In the Fib.


def read(raw: RawDocument, limits: Limits) -> Content:
    try:
        data, text = _restyled(raw)
    except (OSError, ValueError, IndexError, struct.error):
        raise damaged(raw) from None
    writer = Writer(raw)
    writer.write(data, "doc")
    unread = {
        "text boxes": any(text[_TEXT_BOXES : _TEXT_BOXES + 4]),
        "comments": any(text[_COMMENTS : _COMMENTS + 4]),
        "check boxes and drop-downs": re.search(rb"FORM(?:CHECKBOX|DROPDOWN)", text.replace(b"\0", b"")),
    }
    warnings = [
        f"The {what} in {clean(raw.name)} were not read. Save it as .docx and add that."
        for what, is_there in unread.items()
        if is_there
    ]
    return finish(raw, writer.builder, writer.warnings() + warnings)


def _restyled(raw: RawDocument) -> tuple[bytes, bytes]:
    """The file and its main stream, with the character formats rewritten in the styles and in the text."""
    file = BytesIO(raw.data)
    container = OleFileIO(file)
    text = bytearray(container.openstream("WordDocument").read())
    (version,), (flags,) = struct.unpack_from("<H", text, _VERSION), struct.unpack_from("<H", text, _FLAGS)
    if flags & _ENCRYPTED or container.exists("EncryptedPackage"):
        raise locked(raw.name)
    if version < _WORD_97:
        raise VouchError(f"{clean(raw.name)} is in an unsupported format: Word 95 or older. Save it as .docx.")
    table_name = "1Table" if flags & _SECOND_TABLE else "0Table"
    if not container.exists(table_name):
        return raw.data, bytes(text)
    table = bytearray(container.openstream(table_name).read())
    start, size = struct.unpack_from("<2I", text, _STYLES)
    _restyle(table, start, start + size)
    start, size = struct.unpack_from("<2I", text, _FORMAT_PAGES)
    count = max(size - 4, 0) // 8
    for page in set(struct.unpack_from(f"<{count}I", table, start + 4 * (count + 1))):
        end = (page + 1) * _PAGE - 1
        _restyle(text, page * _PAGE + 4 + 5 * text[end], end)  # A ChpxFkp has its formats after its runs' places.
    container.write_stream("WordDocument", bytes(text))
    container.write_stream(table_name, bytes(table))
    return file.getvalue(), bytes(text)


def _restyle(stream: bytearray, start: int, end: int) -> None:
    stream[start:end] = _SWITCHED_ON.sub(lambda sprm: _RESTYLED[sprm[0]], bytes(stream[start:end]))
