"""Download the document at a link."""

import asyncio
import base64
import socket
from collections.abc import Mapping
from dataclasses import dataclass
from email.message import Message
from email.utils import collapse_rfc2231_value

import aiohttp
from yarl import URL

from ingestion.content import RawDocument
from ingestion.sources import signin
from ingestion.sources.addresses import is_public
from ingestion.sources.credentials import without_credentials
from ingestion.sources.limits import read_within
from ingestion.sources.modified import day_of_header
from ingestion.sources.refresh import refresh_target
from rag_engine.errors import VouchError
from rag_engine.language.text import clean, shorten

AGENT = "Vouch"
_MAX_REDIRECTS = 10
_REDIRECTS = {301, 302, 303, 307, 308}


class Declined(VouchError):
    """A 4xx reply that trying again will not change."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Reply:
    status: int
    raw: RawDocument | None = None
    """None if it is not modified, or is a redirect that was not followed."""
    location: str | None = None
    etag: str | None = None
    last_modified: str | None = None
    robots: tuple[str, ...] = ()
    """Its `X-Robots-Tag` headers."""


async def fetch(
    url: str,
    *,
    max_bytes: int,
    timeout: float,  # noqa: ASYNC109 - running out of time is reported as a VouchError.
    allowed_private_hosts: frozenset[str] | None,
) -> RawDocument:
    """`allowed_private_hosts` is None at the terminal, where any address may be reached."""
    reply = await request(
        url,
        max_bytes=max_bytes,
        timeout=timeout,
        allowed_private_hosts=allowed_private_hosts,
        conditions={},
        follow=True,
        refresh=True,
    )
    assert reply.raw  # It had no conditions, and followed redirects.
    return reply.raw


async def request(
    url: str,
    *,
    max_bytes: int,
    timeout: float,  # noqa: ASYNC109
    allowed_private_hosts: frozenset[str] | None,
    conditions: Mapping[str, str],
    follow: bool,
    refresh: bool,
) -> Reply:
    """`fetch` for a crawler, which sends conditional headers and may look at a redirect before it follows it.

    With `refresh`, a meta refresh counts as a permanent redirect.
    """
    link = without_credentials(url)
    # The library's own messages quote the URL with its secrets, so they are neither shown nor chained.
    try:
        async with asyncio.timeout(timeout):
            start = URL(url.strip())
            reply = await _download(start, link, max_bytes, allowed_private_hosts, conditions, follow, refresh)
    except TimeoutError:
        problem = f"timed out after {timeout:g} seconds. Try again, or download the file and add it."
    except aiohttp.ClientSSLError:
        problem = "has a security certificate that could not be verified. Download the file and add it."
    except aiohttp.ClientConnectorDNSError:
        problem = "names a host that could not be found. Check the link and try again."
    except aiohttp.ClientConnectorError:
        problem = "could not be reached: the connection failed. Check the link and try again."
    except ValueError:
        problem = "is not a valid link, or redirects to one that is not. Check it and try again."
    except (aiohttp.ClientError, OSError):
        problem = "sent a broken or incomplete reply. Try again, or download the file and add it."
    else:
        if reply.raw is not None and await asyncio.to_thread(signin.is_login_page, reply.raw):
            raise signin.refusal(link)
        return reply
    raise VouchError(f"{link} {problem}")


@dataclass
class _Guard:
    """Makes the sockets for one hop. It sees the very address about to be dialled, so DNS cannot change its answer."""

    any_address: bool
    refused: bool = False

    def __call__(self, target: aiohttp.AddrInfoType) -> socket.socket:
        family, kind, protocol, _, address = target
        if not self.any_address and not is_public(address[0]):
            self.refused = True
            raise PermissionError("private address")
        return socket.socket(family, kind, protocol)


async def _download(
    start: URL,
    link: str,
    max_bytes: int,
    allowed_private_hosts: frozenset[str] | None,
    conditions: Mapping[str, str],
    follow: bool,
    refresh: bool,
) -> Reply:
    target = start
    cookies = aiohttp.CookieJar(unsafe=True)  # "Unsafe" only lets hosts that are IP addresses set cookies too.
    for _ in range(_MAX_REDIRECTS + 1):
        if target.scheme not in ("http", "https") or not target.host:
            raise VouchError(
                f"{link} does not lead to an http or https address. Use a web link, or add the file itself."
            )
        guard = _Guard(allowed_private_hosts is None or _is_listed(target, allowed_private_hosts))
        headers = {**_headers(start, target), **conditions}
        try:
            # A session for each hop, so that no connection outlives the decision that allowed it.
            async with (
                aiohttp.ClientSession(
                    connector=aiohttp.TCPConnector(socket_factory=guard),
                    cookie_jar=cookies,
                    timeout=aiohttp.ClientTimeout(),
                ) as session,
                session.get(target.with_user(None), headers=headers, allow_redirects=False) as response,
            ):
                if response.status == 304 and conditions:
                    return Reply(response.status)
                if response.status in _REDIRECTS and "Location" in response.headers:
                    status, target = response.status, target.join(URL(response.headers["Location"]))
                else:
                    raw = await _document(response, link, max_bytes)
                    if not refresh or not (onward := await _refreshes_to(raw, target)):
                        return _reply(response, raw)
                    status, target = 301, onward
        except aiohttp.ClientConnectorError:
            if not guard.refused:
                raise
            raise VouchError(
                f"{link} leads to a private network address, which only the terminal may add. "
                f"Upload the file, or have {clean(target.host or '')} listed in VOUCH_ALLOWED_PRIVATE_HOSTS."
            ) from None
        if signin.is_login_redirect(start, target):
            raise signin.refusal(link)
        if not follow:
            return Reply(status, location=str(target))
    raise VouchError(
        f"{link} redirects too many times. Use the address that it ends at, or download the file and add it."
    )


async def _refreshes_to(raw: RawDocument, address: URL) -> URL | None:
    """None also for a page that reloads itself."""
    target = await asyncio.to_thread(refresh_target, raw)
    if not target:
        return None
    onward = address.join(URL(target))
    return None if onward.with_fragment(None) == address.with_fragment(None) else onward


def _is_listed(url: URL, hosts: frozenset[str]) -> bool:
    spellings = {url.host, url.raw_host, url.host_subcomponent, f"{url.host_subcomponent}:{url.port}"}
    listed = {host.strip().lower().rstrip(".") for host in hosts}
    return any(spelling.rstrip(".") in listed for spelling in spellings if spelling)


def _headers(start: URL, target: URL) -> dict[str, str]:
    headers = {"User-Agent": AGENT}
    upgraded = (start.scheme, start.port, target.scheme, target.port) == ("http", 80, "https", 443)
    same_site = start.host == target.host and (upgraded or (start.scheme, start.port) == (target.scheme, target.port))
    if same_site and (start.user or start.password):
        pair = f"{start.user or ''}:{start.password or ''}"
        headers["Authorization"] = "Basic " + base64.b64encode(pair.encode()).decode()
    return headers


def _reply(response: aiohttp.ClientResponse, raw: RawDocument) -> Reply:
    return Reply(
        response.status,
        raw,
        etag=_validator(response, "ETag"),
        last_modified=_validator(response, "Last-Modified"),
        robots=tuple(response.headers.getall("X-Robots-Tag", ())),
    )


def _validator(response: aiohttp.ClientResponse, header: str) -> str | None:
    """None if the header could not be sent back."""
    value = response.headers.get(header, "")
    if value.isascii() and value.isprintable():
        return value
    return None


async def _document(response: aiohttp.ClientResponse, link: str, max_bytes: int) -> RawDocument:
    if response.status in (401, 403):
        raise signin.refusal(link)
    if response.status in (404, 410):
        raise Declined(
            f"{link} was not found (HTTP {response.status}). Check the link, and that it is public.", response.status
        )
    if response.status not in (200, 203):
        problem = f"{link} answered with HTTP {response.status}. Try again later, or download the file and add it."
        if 400 <= response.status < 500 and response.status not in (408, 425, 429):
            raise Declined(problem, response.status)
        raise VouchError(problem)
    data = await read_within(response, link, max_bytes)
    media_type = response.headers.get("Content-Type")
    modified = day_of_header(response.headers.get("Last-Modified", ""))
    return RawDocument(link, _name(response), data, clean(media_type) if media_type else None, link, modified=modified)


def _name(response: aiohttp.ClientResponse) -> str:
    # aiohttp's parser gives up on the unquoted spaces that many servers send.
    header = Message()
    header["Content-Disposition"] = clean(response.headers.get("Content-Disposition", "")).replace("\n", " ")
    offered = [value for key, value in header.get_params([], "Content-Disposition") if key == "filename"]
    # `filename*` is listed after the plain `filename`, which is its fallback.
    for candidate in (*map(collapse_rfc2231_value, reversed(offered)), response.url.path.rstrip("/")):
        last_segment = clean(candidate).replace("\\", "/").rpartition("/")[2]
        name = " ".join(last_segment.split())
        if len(name) > 255:
            return shorten(name, 240) + name[-15:]
        if name:
            return name
    return response.url.host or ""
