"""How much a reader takes on before it refuses a document."""

from dataclasses import dataclass

from rag_engine.errors import VouchError
from rag_engine.language.text import clean


@dataclass(frozen=True)
class Limits:
    pages: int = 3000
    """Pages of a PDF, or slides."""
    rows: int = 200_000
    """Rows that hold something, in a CSV file or in all of a workbook's sheets."""
    unpacked_mb: float = 500
    """An Office file's size once unzipped."""

    def check_pages(self, name: str, count: int, unit: str = "pages") -> None:
        if count > self.pages:
            raise _refusal(name, f"has {count:,} {unit}, and the limit is {self.pages:,}", "VOUCH_MAX_PAGES")

    def check_rows(self, name: str, count_so_far: int) -> None:
        if count_so_far > self.rows:
            raise _refusal(name, f"has more rows than the limit of {self.rows:,}", "VOUCH_MAX_ROWS")

    def check_unpacked(self, name: str, size: int) -> None:
        megabytes = size / 2**20
        if megabytes > self.unpacked_mb:
            cause = f"unpacks to {megabytes:,.1f} MB, and the limit is {self.unpacked_mb:g} MB"
            raise _refusal(name, cause, "VOUCH_MAX_UNPACKED_MB")


def _refusal(name: str, cause: str, setting: str) -> VouchError:
    return VouchError(f"{clean(name)} {cause}. Split it into smaller files, or raise {setting}.")
