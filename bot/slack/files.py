"""Downloads a file that someone shared with Vouch."""

from typing import Any

import aiohttp
from yarl import URL

from bot.chat.requests import File
from bot.slack.api import Api, Refused
from ingestion.content import RawDocument
from ingestion.sources.limits import read_within, too_large
from rag_engine.errors import VouchError
from rag_engine.store import RetryLater

_REDIRECTS = 4
_SLACK_DOMAINS = (".slack.com", ".slack-gov.com", ".slack-edge.com", ".slack-files.com")
_NO_SCOPE = (
    "Slack sent its sign-in page instead of the file. "
    "An admin must give the app the files:read scope and reinstall it; then add the file again."
)


async def download(api: Api, file: File, max_bytes: int) -> RawDocument:
    try:
        info = (await api.call("files.info", file=file.handle))["file"]
    except Refused as error:
        if error.code == "missing_scope":
            raise VouchError(
                "The app lacks the files:read scope. An admin must add it and reinstall the app."
            ) from None
        raise VouchError(f"Slack would not hand over the file ({error.code}). Upload it again.") from None
    if info.get("size", 0) > max_bytes:
        raise too_large(file.name, max_bytes)
    address = info.get("url_private_download") or info.get("url_private")
    if info.get("is_external") or not address:
        raise VouchError("It is kept outside Slack. Download it, and upload the file itself.")
    try:
        data, media_type = await _get(api, URL(address), max_bytes)
    except (aiohttp.ClientError, TimeoutError) as error:
        raise VouchError(f"The download from Slack failed ({type(error).__name__}). Add the file again.") from None
    if media_type == "text/html" and _is_sign_in_page(data, file.name, info):
        raise VouchError(_NO_SCOPE)
    return RawDocument(file.name, file.name, data, info.get("mimetype"), info.get("permalink"))


def _is_sign_in_page(page: bytes, name: str, info: dict[str, Any]) -> bool:
    """It comes with status 200, so it shows only in the type and the size."""
    if "size" in info:
        return bool(len(page) != info["size"])
    expects_html = "html" in info.get("mimetype", "") or name.lower().endswith((".html", ".htm"))
    return not expects_html


async def _get(api: Api, address: URL, max_bytes: int) -> tuple[bytes, str]:
    for _ in range(_REDIRECTS):
        if not _is_slack(address, URL(api.client.base_url)):  # The token goes nowhere else.
            break
        headers = {"Authorization": f"Bearer {api.token}"}
        timeout = aiohttp.ClientTimeout(total=300)
        async with api.session.get(address, headers=headers, allow_redirects=False, timeout=timeout) as response:
            if location := response.headers.get("Location"):
                address = address.join(URL(location))
                continue
            if response.status == 429:
                raise RetryLater("a download is rate limited", 5)
            if response.status in (401, 403):
                break
            response.raise_for_status()
            return await read_within(response, "The file", max_bytes), response.content_type
    raise VouchError(_NO_SCOPE)


def _is_slack(address: URL, api: URL) -> bool:
    return address.origin() == api.origin() or (
        address.scheme == "https" and f".{address.host}".endswith(_SLACK_DOMAINS)
    )
