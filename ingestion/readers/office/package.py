"""The ZIP of XML parts that every Office file is."""

import posixpath
import re
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from io import BytesIO
from typing import IO, NamedTuple
from urllib.parse import unquote
from zipfile import BadZipFile, ZipFile

from lxml import etree

from ingestion.content import Content, RawDocument
from ingestion.limits import Limits
from ingestion.readers import formats
from ingestion.readers.builder import SectionBuilder
from rag_engine.errors import VouchError
from rag_engine.language.text import clean

Element = etree._Element

_PLACEHOLDER_TITLE = re.compile(r"(?:powerpoint[ -]\w+|\w+ powerpoint|word document|untitled.*|slide 1|title)", re.I)
_MANIFEST = "META-INF/manifest.xml"  # OpenDocument's.
_OUT_OF_MEMORY = 2  # libxml2's code for it.


class Link(NamedTuple):
    kind: str
    target: str


def tag(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def attribute(element: Element | None, name: str = "val") -> str:
    """By local name. One with a namespace comes first, since a slide has both `id` and `r:id`."""
    if element is None:
        return ""
    return next((str(value) for key, value in element.items() if str(key).endswith("}" + name)), element.get(name, ""))


def child(element: Element | None, *path: str) -> Element | None:
    for name in path:
        element = None if element is None else next(element.iterchildren("{*}" + name), None)
    return element


def integer(text: str | None, default: int = 0) -> int:
    return int(text) if text and re.fullmatch(r"-?[0-9]{1,18}", text) else default


def is_on(switch: Element | None) -> bool:
    return switch is not None and attribute(switch) not in ("0", "false", "off")


def remove(element: Element | None) -> None:
    if element is not None and (parent := element.getparent()) is not None:
        parent.remove(element)


def new(namespace: str, kind: str, *children: Element, text: str | None = None, **attributes: str) -> Element:
    """The namespace is in braces, and is that of the attributes too."""
    element = etree.Element(namespace + kind, {namespace + key: value for key, value in attributes.items()})
    element.text = text
    element.extend(children)
    return element


def finish(
    raw: RawDocument,
    builder: SectionBuilder,
    warnings: list[str],
    properties: Mapping[str, str] | None = None,
    fallback_title: str = "",
) -> Content:
    if builder.is_empty and warnings:
        raise VouchError(f"{clean(raw.name)} has no text that can be read. {' '.join(warnings)}")
    found = properties or {}
    title = found.get("title", "").strip()
    if not title or _PLACEHOLDER_TITLE.fullmatch(title):
        title = fallback_title
    metadata = {"author": found.get("creator", "")} | {key: found.get(key, "") for key in ("subject", "keywords")}
    return builder.build(raw, title, metadata, warnings)


class Package:
    def __init__(self, raw: RawDocument, limits: Limits) -> None:
        self.raw, self.name = raw, clean(raw.name)
        try:
            self._archive = ZipFile(BytesIO(raw.data))
        except (BadZipFile, NotImplementedError, ValueError):
            raise formats.damaged(raw) from None
        if any(entry.flag_bits & 1 for entry in self._archive.infolist()):
            raise formats.locked(raw.name)
        # zipfile stops at the size that an entry declares, so a false one gains nothing.
        limits.check_unpacked(raw.name, sum(entry.file_size for entry in self._archive.infolist()))
        self._entries = {entry.filename.lower().replace("\\", "/"): entry for entry in self._archive.infolist()}
        if self.has(_MANIFEST) and self.xml(_MANIFEST).find(".//{*}encryption-data") is not None:
            raise formats.locked(raw.name)
        self.links = cache(self._links)
        self.main = next(iter(self.linked("", "officeDocument")), "")

    @contextmanager
    def open(self, part: str) -> Iterator[IO[bytes]]:
        if not self.has(part):
            raise formats.damaged(self.raw)
        try:
            with self._archive.open(self._entries[part.lower()]) as stream:
                yield stream
        except (BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, etree.XMLSyntaxError) as error:
            if getattr(error, "code", None) == _OUT_OF_MEMORY:
                raise MemoryError from None
            raise formats.damaged(self.raw) from None

    def xml(self, part: str) -> Element:
        parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
        with self.open(part) as stream:
            root = etree.parse(stream, parser).getroot()
        # Text boxes and the like are stored twice, the second time for older programs.
        for alternatives in list(root.iter("{*}AlternateContent")):
            del alternatives[1:]
        return root

    def stream(self, part: str, *names: str) -> Iterator[Element]:
        """The named elements of a part that may be too large to hold. Each is discarded after its turn."""
        with self.open(part) as stream:
            for _, element in etree.iterparse(stream, tag=["{*}" + name for name in names], resolve_entities=False):
                yield element
                element.clear()
                while element.getprevious() is not None:
                    del element.getparent()[0]

    def linked(self, part: str, kind: str) -> list[str]:
        found = (link.target for link in self.links(part).values() if link.kind == kind)
        return [target for target in found if self.has(target)]

    def target(self, part: str, element: Element | None, name: str = "id") -> str:
        """What the element in this part points to."""
        return self.links(part).get(attribute(element, name), Link("", "")).target

    def has(self, part: str) -> bool:
        return part.lower() in self._entries

    def repacked(self, rewritten: Mapping[str, Element], with_media: bool = False) -> bytes:
        """The file with these parts replaced."""
        replaced = set(map(str.lower, rewritten))
        output = BytesIO()
        with ZipFile(output, "w") as archive:
            for part, root in rewritten.items():
                archive.writestr(part, etree.tostring(root, encoding="utf-8"))
            for part, entry in self._entries.items():
                if part not in replaced and (with_media or part.endswith((".xml", ".rels"))):
                    with self.open(part) as stream:
                        archive.writestr(entry.filename.replace("\\", "/"), stream.read())
        return output.getvalue()

    def finish(self, builder: SectionBuilder, warnings: list[str], fallback_title: str = "") -> Content:
        found = {tag(each): each.text or "" for part in self.linked("", "core-properties") for each in self.xml(part)}
        return finish(self.raw, builder, warnings, found, fallback_title)

    def _links(self, part: str) -> dict[str, Link]:
        folder, name = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        links = {}
        for each in self.xml(listing) if self.has(listing) else ():
            target = each.get("Target", "")
            if each.get("TargetMode") != "External":
                target = posixpath.normpath(posixpath.join("/", folder, target.replace("\\", "/"))).lstrip("/")
                target = target if self.has(target) else unquote(target)
            links[each.get("Id", "")] = Link(each.get("Type", "").rpartition("/")[2], target)
        return links
