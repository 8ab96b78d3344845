"""Rich Text Format."""

import re

from ingestion.content import Content, RawDocument
from ingestion.limits import Limits
from ingestion.readers.formats import damaged
from ingestion.readers.notation import check_box
from ingestion.readers.office.converted import Writer
from ingestion.readers.office.package import finish

# The library would read deleted text as current. Each word keeps its length, since a picture's bytes may hold one.
_RESTYLED = {
    b"b": b"z",
    b"i": b"z",
    b"v": b"b",
    b"super": b"i0001",
    b"nosupersub": b"i000000000",
    b"deleted": b"striked",
}
_WORD = re.compile(rb"\\([a-z]+|\\)")
_FORM_FIELD = re.compile(rb"\\fftype([12])((?:(?!\\fftype|\\fldrslt).)*+)\\fldrslt ?", re.S)
_UNSET = b"25"


def read(raw: RawDocument, limits: Limits) -> Content:
    if not raw.data.rstrip(b"\0\r\n\t \x1a").endswith(b"}"):  # The library reads a file that was cut short.
        raise damaged(raw)
    data = _WORD.sub(lambda word: b"\\" + _RESTYLED.get(word[1], word[1]), raw.data)
    writer = Writer(raw)
    writer.write(_FORM_FIELD.sub(_with_value, data), "rtf")
    return finish(raw, writer.builder, writer.warnings())


def _with_value(field: re.Match[bytes]) -> bytes:
    """The library shows a field's result, which Word leaves empty for a check box or a drop-down."""
    settings = dict(re.findall(rb"\\ff(res|defres)([0-9]{1,2})", field[2]))
    chosen = int(settings.get(b"defres", 0) if settings.get(b"res", _UNSET) == _UNSET else settings[b"res"])
    if field[1] == b"1":
        return field[0] + b"{%s}" % check_box(chosen == 1).encode()
    entries = re.findall(rb"\\ffl ((?:[^{}\\]|\\.)*+)", field[2])
    return field[0] + b"{%s}" % b"".join(entries[chosen : chosen + 1])
