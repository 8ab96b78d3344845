"""Lists what a LlamaIndex reader loads."""

import asyncio
import json
import re
import sys
from typing import Any
from urllib.parse import quote

from pydantic import BaseModel, ConfigDict, Field

from ingestion.content import RawDocument
from ingestion.pipeline import Input
from ingestion.sources.credentials import without_credentials
from ingestion.sources.limits import too_large
from ingestion.sources.titles import opening_words
from ingestion.sync.listing import Found, Listing, Remaining, SyncState
from rag_engine.errors import VouchError
from rag_engine.language.text import clean, clean_all, digest

_IDS = ("page_id", "file_id", "file id")
_URLS = ("url", "URL", "web_url", "webUrl", "link", "drive_link", "source")
_TITLES = ("title", "Title", "file_name", "file name", "file path", "file_path")
_MARKDOWN = re.compile(r"^(?:#{1,6} |\|? ?:?-{3,}:? ?\|)|\]\(\S", re.M)


class ReaderSettings(BaseModel):
    """One entry of VOUCH_READERS. Its arguments hold secrets."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    class_path: str = Field(alias="class", pattern=r"^\w+(?:\.\w+)+$")
    init: dict[str, Any] = Field(default_factory=dict, repr=False)
    load: dict[str, Any] = Field(default_factory=dict, repr=False)
    url: str | None = Field(None, pattern=r"^https?://")
    """A link to the original, with `{KEY}` for a value of the document's metadata."""
    timeout: float = Field(3600, gt=0, le=86_400)


class _Part(BaseModel):
    id: str | None
    text: str
    metadata: dict[str, str]


async def list_reader(name: str, settings: ReaderSettings, max_bytes: int) -> Listing:
    documents: dict[str, list[_Part]] = {}
    for part in await _load(name, settings):  # Many readers give each page of a file as a document.
        documents.setdefault(f"{name}:{_identity(part)}", []).append(part)
    yield Remaining(len(documents))
    for source, parts in documents.items():
        yield _found(source, parts, settings, max_bytes)


async def _load(name: str, settings: ReaderSettings) -> list[_Part]:
    """In a process of its own, because readers print, log their requests, and wait without a timeout."""
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "ingestion.sync.reader_process"),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.DEVNULL,
    )
    try:
        async with asyncio.timeout(settings.timeout):
            output, _ = await process.communicate(settings.model_dump_json().encode())
    except TimeoutError:
        raise VouchError(
            f"The reader {name} took more than {settings.timeout:g} seconds. Raise its timeout in VOUCH_READERS."
        ) from None
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
    if process.returncode or not output:
        raise VouchError(f"The reader {name} stopped with status {process.returncode}. Have it load less at once.")
    reply = await asyncio.to_thread(lambda: clean_all(json.loads(output)))
    if "problem" in reply:
        raise VouchError(f"The reader {name} {reply['problem']}")
    return [_Part(**part) for part in reply["parts"]]


def _identity(part: _Part) -> str:
    identity = _first(part, _IDS) or _link(part) or _first(part, ("file_path", "file path")) or part.id
    if not identity:
        return digest(_first(part, _TITLES) or part.text).hex()[:16]
    if "://" in identity:
        return without_credentials(identity)
    return identity


def _first(part: _Part, keys: tuple[str, ...]) -> str | None:
    return next(filter(None, map(part.metadata.get, keys)), None)


def _link(part: _Part, template: str | None = None) -> str | None:
    if template and all(key in part.metadata for key in re.findall(r"\{(.*?)\}", template)):
        return without_credentials(re.sub(r"\{(.*?)\}", lambda key: quote(part.metadata[key[1]]), template))
    links = (part.metadata.get(key, "") for key in _URLS)
    return next((without_credentials(link) for link in links if re.match(r"(?i)https?://", link)), None)


def _title(part: _Part, text: str) -> str:
    if title := _first(part, _TITLES[:2]):
        return title
    file_name = re.split(r"[/\\]", _first(part, _TITLES) or "")[-1]
    return file_name or opening_words(text) or "Untitled"


def _found(source: str, parts: list[_Part], settings: ReaderSettings, max_bytes: int) -> Found:
    text = "\n\n".join(part.text for part in parts)
    title = clean(_title(parts[0], text))
    link = _link(parts[0], settings.url)

    async def load() -> RawDocument:
        data = text.encode()
        if len(data) > max_bytes:
            raise too_large(title, max_bytes)
        if _MARKDOWN.search(text):
            return RawDocument(source, f"{title}.md", data, "text/markdown; charset=utf-8", link, title)
        return RawDocument(source, f"{title}.txt", data, "text/plain; charset=utf-8", link, title)

    return Found(Input(source, load), SyncState(stamp=digest(json.dumps([title, link, text])).hex()))
