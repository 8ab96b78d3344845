"""The size limit, worded the same for every source."""

from typing import TYPE_CHECKING

from rag_engine.errors import VouchError

if TYPE_CHECKING:
    from aiohttp import ClientResponse

_UNITS = ((2**20, "MB"), (10**6, "MB"), (2**10, "KB"))


class TooLarge(VouchError):
    pass


def too_large(name: str, max_bytes: int) -> TooLarge:
    exact = (f"{max_bytes // size} {unit}" for size, unit in _UNITS if max_bytes % size == 0)
    limit = next(exact, f"{max_bytes:,} bytes")
    return TooLarge(
        f"{name} is too large: the limit is {limit}. Split it into smaller files, or raise VOUCH_MAX_FILE_MB."
    )


async def read_within(response: "ClientResponse", name: str, max_bytes: int) -> bytes:
    """The body is counted as it arrives, since its length may be unstated, or be that of its compressed form."""
    if (response.content_length or 0) > max_bytes:
        raise too_large(name, max_bytes)
    data = bytearray()
    async for chunk in response.content.iter_chunked(65_536):
        data += chunk
        if len(data) > max_bytes:
            raise too_large(name, max_bytes)
    return bytes(data)
