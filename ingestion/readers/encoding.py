"""Decode text whose encoding is declared wrongly, or not at all."""

import codecs
import re
from contextlib import suppress

from ingestion.content import RawDocument
from ingestion.readers.formats import not_text
from rag_engine.language.text import clean

_SAMPLE = 65_536
_BOMS = (  # UTF-32's little-endian mark starts with UTF-16's.
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# Programs that write these labels mean the superset.
_SUPERSETS = {
    "iso8859-1": "cp1252",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "big5": "cp950",
}
# Each national standard puts its punctuation and everyday characters in known ranges of codes. Korean is first,
# because its bytes also spell everyday Chinese characters, while the reverse is rare.
_EVERYDAY = {
    "cp949": re.compile(rb"[\xa1-\xa3\xb0-\xc8][\xa1-\xfe]"),
    "gb18030": re.compile(rb"[\xa1-\xa3\xb0-\xd7][\xa1-\xfe]"),
    "cp932": re.compile(rb"[\x81-\x83\x88-\x98].", re.S),
    "euc_jp": re.compile(rb"[\xa1-\xa5\xb0-\xcf][\xa1-\xfe]"),
    "cp950": re.compile(rb"[\xa1-\xc6].", re.S),
}
_CONTROLS = re.compile(r"[\x01-\x08\x0e-\x1a\x1c-\x1f\ufffd]")
_COLOUR_CODES = re.compile(r"\x1b\[[0-9;]*m")  # In text saved from a terminal.
_NOT_WESTERN = re.compile(r"[À-ÿ]{4}|[a-z][³¹¿¥£¼¾][a-z]|[\ufffd]")


def decode(raw: RawDocument, declared: str | None = None) -> str:
    """The document's clean text. `declared` is a charset named inside it; the media type's outranks that."""
    return clean(decode_verbatim(raw, declared))


def decode_verbatim(raw: RawDocument, declared: str | None = None) -> str:
    """The text before cleaning, which would turn a vertical tab within a CSV cell into the end of its row."""
    header = re.search(r"charset\s*=\s*[\"']?([\w.:-]+)", raw.media_type or "", re.I)
    text = _decode(raw.data, [label for label in (header and header[1], declared) if label])
    if text is None or _is_binary(text := _COLOUR_CODES.sub("", text)):
        raise not_text(raw)
    return text


def _is_binary(text: str) -> bool:
    sample = text.rstrip("\0")[:_SAMPLE]
    return len(_CONTROLS.findall(sample)) > max(3, len(sample) / 25) or sample.count("\0") > max(3, len(sample) / 4)


def _decode(data: bytes, labels: list[str]) -> str | None:
    for mark, encoding in _BOMS:
        if data.startswith(mark):
            return data.decode(encoding, "replace")
    if wide := _wide(data):
        return wide
    if not data.isascii() and (text := _mostly_utf8(data)):
        return text
    for label in labels:
        with suppress(LookupError, UnicodeError):
            name = codecs.lookup(label).name
            # A label that could be read as ASCII is not in UTF-16, and 7-bit text needs one only if it has escapes.
            if (name.startswith(("utf-16", "utf-32")) and b"charset" in data) or (
                data.isascii() and "2022" not in name
            ):
                continue
            return data.decode(_SUPERSETS.get(name, name))
    return data.decode("ascii") if data.isascii() else _legacy(data)


def _wide(data: bytes) -> str | None:
    """UTF-16 and UTF-32 without a mark, told by where the zero bytes fall."""
    sample = data.rstrip(b"\0")[:_SAMPLE]
    if sample.count(0) < 2:
        return None
    for encoding in ("utf-32-le", "utf-32-be"):
        with suppress(UnicodeError):
            return data.decode(encoding)
    even, odd = sample[::2].count(0), sample[1::2].count(0)
    if max(even, odd) < 3 * min(even, odd):
        return None
    encoding = "utf-16-le" if odd > even else "utf-16-be"
    if max(even, odd) > len(sample) / 4:
        return data.decode(encoding, "replace")
    # Outside the Latin script only spaces, digits and line ends have a zero byte, as 8-bit text with stray NULs might.
    narrow = sample.decode("utf-8", "replace")
    if len(_CONTROLS.findall(narrow)) > len(narrow) / 8:
        with suppress(UnicodeError):
            text = data.decode(encoding)
            if "".join(text[:_SAMPLE].split()).isprintable():
                return text
    return None


def _mostly_utf8(data: bytes) -> str | None:
    """UTF-8, allowing for the odd Windows character pasted into it."""
    text = data.decode("utf-8", "surrogateescape")
    stray = re.compile(r"[\udc80-\udcff]")
    strays = len(stray.findall(text))
    if strays and strays * 3 > len(text) - len(text.encode("ascii", "ignore")):
        return None
    return stray.sub(lambda found: bytes([ord(found[0]) - 0xDC00]).decode("cp1252", "replace"), text)


def _legacy(data: bytes) -> str | None:
    """Statistical detectors misread short texts, so the commonest cases are settled before one is asked."""
    best = max(_EVERYDAY, key=lambda encoding: _everyday_share(data, encoding))
    if _everyday_share(data, best) >= 0.75:
        return data.decode(best)
    western = data.decode("cp1252", "replace")
    if len(_NOT_WESTERN.findall(western)) * 50 <= len(re.findall(rb"[\x80-\xff]", data)):
        return western

    from charset_normalizer import from_bytes

    guess = from_bytes(data).best()
    return str(guess) if guess else None


def _everyday_share(data: bytes, encoding: str) -> float:
    try:
        runs = re.findall(r"[^\x00-\x7f]+", data.decode(encoding))[:2000]
    except UnicodeError:
        return 0
    # `’s` and `°C` in cp1252 are ideographs too, but they stand alone among Latin letters.
    if sum(len(run) for run in runs if len(run) > 1) * 2 <= sum(map(len, runs)):
        return 0
    characters = "".join(runs)[:2000]
    everyday = _EVERYDAY[encoding]
    return sum(bool(everyday.fullmatch(each.encode(encoding, "replace"))) for each in characters) / len(characters)
