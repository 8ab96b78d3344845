"""Turn a document's bytes into sections. Each format is a module with a `read` function, and a line in `formats`."""

from importlib import import_module

from ingestion.content import Content, RawDocument
from ingestion.limits import Limits
from ingestion.readers.formats import SUFFIXES, detect

__all__ = ["SUFFIXES", "read"]

_DEFAULT_LIMITS = Limits()


def read(raw: RawDocument, limits: Limits = _DEFAULT_LIMITS) -> Content:
    """Read a document of any supported format, or raise a `VouchError` that says why it cannot be read."""
    # Imported on demand, so that commands which read nothing do not load the parsers.
    content: Content = import_module(f"{__name__}.{detect(raw).module}").read(raw, limits)
    return content
