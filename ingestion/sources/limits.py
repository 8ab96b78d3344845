"""The size limit, worded the same for every source."""

from rag_engine.errors import VouchError

_UNITS = ((2**20, "MB"), (10**6, "MB"), (2**10, "KB"))


class TooLarge(VouchError):
    pass


def too_large(name: str, max_bytes: int) -> TooLarge:
    exact = (f"{max_bytes // size} {unit}" for size, unit in _UNITS if max_bytes % size == 0)
    limit = next(exact, f"{max_bytes:,} bytes")
    return TooLarge(
        f"{name} is too large: the limit is {limit}. Split it into smaller files, or raise VOUCH_MAX_FILE_MB."
    )
