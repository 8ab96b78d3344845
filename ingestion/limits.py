"""How much a reader takes on before it refuses a document."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    pages: int = 3000
    """Pages of a PDF, or slides."""
    rows: int = 200_000
    unpacked_mb: float = 500
    """An Office file's size once unzipped."""
