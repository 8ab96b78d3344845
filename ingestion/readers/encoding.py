"""Turn a file's bytes into text."""

import re
from contextlib import suppress

from chardet import EncodingEra, detect

from ingestion.content import RawDocument
from ingestion.readers.formats import not_text
from rag_engine.language.text import clean

# Offered the code pages of DOS and mainframes too, chardet takes a short German table for Hebrew.
_IN_USE = EncodingEra.MODERN_WEB | EncodingEra.LEGACY_ISO | EncodingEra.LEGACY_MAC
_CHARSET = re.compile(r"charset\s*=\s*[\"']?([\w.:-]+)", re.I)
_MEANS_WINDOWS = re.compile(r"(?i)^(?:iso[-_]?8859-1|latin-?1)$")  # As in a browser.
_COLOUR_CODES = re.compile(r"\x1b\[[0-9;]*m")  # In text saved from a terminal.


def decode(raw: RawDocument) -> tuple[str, list[str]]:
    """The text, not yet cleaned, and a warning for the receipt if its encoding was guessed."""
    found = detect(raw.data, encoding_era=_IN_USE, max_bytes=len(raw.data) or 1, prefer_superset=True)
    encoding = found["encoding"] or "utf-8"  # To chardet, one NUL or colour code makes a short text binary.
    is_unicode = encoding.lower().startswith("utf")
    if not is_unicode and (declared := _CHARSET.search(raw.media_type or "")):
        with suppress(LookupError, UnicodeError):
            return raw.data.decode(_MEANS_WINDOWS.sub("cp1252", declared[1])), []
    try:
        text = _COLOUR_CODES.sub("", raw.data.decode(encoding, "replace" if found["encoding"] else "strict"))
    except UnicodeError:
        raise not_text(raw) from None
    # chardet names a type of markup where it has followed the charset that the markup declares.
    if is_unicode or text.isascii() or found["mime_type"] != "text/plain":
        return text, []
    return text, [
        f"{clean(raw.name)} does not say how its text is encoded, so {encoding} was guessed. "
        "If letters or currency signs look wrong, save it as UTF-8 and add it again."
    ]
