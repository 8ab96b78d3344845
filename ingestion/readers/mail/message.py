"""Mail with its attachments, and web pages saved in the same form (MIME HTML)."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from email import message_from_bytes, policy
from email.errors import CloseBoundaryNotFoundDefect
from email.message import EmailMessage
from email.utils import parsedate_to_datetime
from itertools import groupby
from pathlib import PureWindowsPath
from typing import cast

import quotequail

from ingestion import readers
from ingestion.content import Content, RawDocument, Section
from ingestion.limits import Limits
from ingestion.readers import formats, plain
from ingestion.readers.builder import one_line
from ingestion.readers.encoding import decode
from ingestion.readers.html import page as web_page
from ingestion.readers.mail import outlook
from rag_engine.errors import VouchError
from rag_engine.language.text import clean
from rag_engine.passage import EARLIER_MESSAGE

_MAX_DEPTH = 10
_LOGO_BYTES = 30_000
_SIGNATURE = re.compile(r"application/(?:x-)?(?:pkcs7|pgp)-signature")
_ENCRYPTED = re.compile(r"application/(?:pgp-encrypted|(?:x-)?pkcs7-mime)")
_MAILER_MARKS = re.compile(r"^(?:> ?)+|\[cid:[^\[\]\s]+\]| ?<mailto:[^<>\s]+>", re.M)
_FORWARD = re.compile(r"\s*(?:fwd?|wg|tr|rv|enc|转发)\s*[:：]", re.I)
_DIVIDER = re.compile(r"^ *(?:-{2,}+ ?([^\W\d][\w ]{0,40}?) ?-{2,}|_{10,}|--) *$", re.M)


def read(raw: RawDocument, limits: Limits, depth: int = 0) -> Content:
    try:
        if raw.data.startswith(formats.OLE_START):
            message = outlook.as_mail(raw)
        else:
            message = message_from_bytes(raw.data.removeprefix(b"\xef\xbb\xbf").lstrip(), policy=policy.default)
        is_addressed = "@" in _header(message, "from") or "To" in message
        if message.get_content_type() in ("multipart/related", "text/html") and not is_addressed:
            return _read_page(message, raw, limits)
        return _read_message(message, raw, limits, depth)
    except (AttributeError, LookupError, RecursionError, ValueError):  # How the email package meets broken headers.
        raise formats.damaged(raw) from None


def _read_page(archive: EmailMessage, raw: RawDocument, limits: Limits) -> Content:
    pages = [part for part in archive.walk() if part.get_content_type() == "text/html"]
    address = str(pages[0].get("Content-Location", ""))
    page = replace(_document(pages[0], raw), url=address if address.startswith("http") else raw.url)
    # Excel puts each sheet in a frame. In a page from a browser, frames hold advertisements and the like.
    if b"<frameset" in page.data and len(pages) > 1:
        page = replace(page, data=b"".join(_document(each, raw).data for each in pages[1:]))
    return web_page.read(page, limits)


def _read_message(message: EmailMessage, raw: RawDocument, limits: Limits, depth: int) -> Content:
    parts = list(_parts(message, raw))
    if parts and _ENCRYPTED.fullmatch(parts[0].get_content_type()):
        raise VouchError(f"{clean(raw.name)} is encrypted mail. Open it, print it to PDF and add that.")
    subject = _header(message, "subject")
    fields = {"from": _header(message, "from").replace('"', "")}
    with suppress(ValueError, OverflowError):
        fields["date"] = parsedate_to_datetime(_header(message, "date")).date().isoformat()
    fields = {key: value for key, value in fields.items() if value}
    contents: list[Content] = []
    for part in parts:
        if _is_body(part):
            contents += _read_bodies(part, raw, limits, is_forward=bool(_FORWARD.match(subject)))
        else:
            contents.append(_read_attachment(part, raw, limits, depth + 1))
    if not contents and not subject:
        raise formats.empty(raw)
    warnings = [warning for each in contents for warning in each.warnings]
    if any(isinstance(each, CloseBoundaryNotFoundDefect) for each in message.defects):
        warnings.append(f"{clean(raw.name)} is cut short, so its end may be missing. Save it again and add that.")
    sections = [Section((), f"{key.capitalize()}: {value}") for key, value in fields.items()]
    sections += [section for each in contents for section in each.sections]
    return Content(
        subject or one_line(raw.name),
        tuple(_merged(sections)) or (Section((), subject),),
        fields,
        tuple(dict.fromkeys(warnings)),
        tuple(link for each in contents for link in each.links),
    )


def _header(message: EmailMessage, name: str) -> str:
    """Read as free text, like a subject: strict parsing of addresses fails on much real mail."""
    written = next((value for key, value in message.raw_items() if key.lower() == name), "")
    return one_line(policy.default.header_fetch_parse("subject", written))


def _parts(part: EmailMessage, raw: RawDocument) -> Iterator[EmailMessage]:
    """The bodies and attachments, in order. Of a body's several forms, HTML has the tables and links."""
    if part.get_content_maintype() != "multipart":
        is_logo = part.get_content_maintype() == "image" and "Content-ID" in part and len(_bytes(part)) < _LOGO_BYTES
        is_blank = _is_body(part) and not _bytes(part).strip()
        if not (is_logo or is_blank or _SIGNATURE.fullmatch(part.get_content_type())):
            yield part
        return
    if not part.is_multipart():
        raise formats.damaged(raw)
    children = cast(list[EmailMessage], part.get_payload())
    if part.get_content_subtype() == "alternative":
        rich = [each for each in children if each.get_body(("html",)) is not None]
        children = rich[-1:] or children[:1]
    for child in children:
        yield from _parts(child, raw)


def _is_body(part: EmailMessage) -> bool:
    return (
        part.get_content_type() in ("text/plain", "text/html") and not part.is_attachment() and not part.get_filename()
    )


def _bytes(part: EmailMessage) -> bytes:
    return cast(bytes | None, part.get_payload(decode=True)) or b""


def _document(part: EmailMessage, raw: RawDocument) -> RawDocument:
    charset = part.get_content_charset()
    return RawDocument(raw.source, raw.name, _bytes(part), f"{part.get_content_type()}; charset={charset or ''}")


def _read_bodies(part: EmailMessage, raw: RawDocument, limits: Limits, *, is_forward: bool) -> Iterator[Content]:
    """The sender's own words, and apart from them the mail that they answer."""
    text, guessed = decode(_document(part, raw))
    text, heading = clean(text), ""
    for piece in [text] if is_forward else _split_at_the_quote(text, part):
        with suppress(formats.Empty):
            body = _read_body(piece, part, raw, limits)
            body = _under(body, body.title if body.title != one_line(raw.name) else "")
            yield replace(_under(body, heading), warnings=(*guessed, *body.warnings))
            heading = EARLIER_MESSAGE


def _split_at_the_quote(text: str, part: EmailMessage) -> list[str]:
    split = quotequail.quote_html if part.get_content_subtype() == "html" else quotequail.quote
    pieces = split(text, limit=len(text) + 1, quote_intro_line=True)
    return [words for _, words in pieces] if len(pieces) > 1 else [text]


def _read_body(text: str, part: EmailMessage, raw: RawDocument, limits: Limits) -> Content:
    if part.get_content_subtype() == "html":  # The byte order mark overrules a charset that the page declares.
        return web_page.read(RawDocument(raw.source, raw.name, text.encode("utf-8-sig")), limits)
    text = _DIVIDER.sub(lambda line: f"\n{line[1]}:\n" if line[1] else "", _MAILER_MARKS.sub("", text))
    if str(part.get_param("format")).lower() == "flowed":
        text = re.sub(r" \n(?=.)", "" if str(part.get_param("delsp")).lower() == "yes" else " ", text)
    return plain.read(RawDocument(raw.source, raw.name, text.encode()), limits)


def _read_attachment(part: EmailMessage, raw: RawDocument, limits: Limits, depth: int) -> Content:
    """One that cannot be read gives only a warning."""
    name = one_line(PureWindowsPath(part.get_filename("")).name) or "an attachment"
    file = replace(_document(part, raw), name=name)
    try:
        if depth > _MAX_DEPTH:
            raise VouchError(f"It lies within more than {_MAX_DEPTH} messages. Add it by itself.")
        if part.get_content_maintype() == "image":
            raise VouchError(f"{name} is a picture. If it shows text, add it by itself.")
        if part.get_content_type() == "message/rfc822":
            content = _read_message(cast(EmailMessage, part.get_payload(0)), file, limits, depth)
        elif formats.detect(file) in (formats.MAIL, formats.MSG):
            content = read(file, limits, depth)
        else:
            content = readers.read(file, limits)
    except VouchError as error:
        return Content(name, (), warnings=(f"An attachment of {clean(raw.name)} was not read: {error}",))
    return _under(_under(content, content.title), name if part.get_filename() else "")


def _under(content: Content, heading: str) -> Content:
    if not heading or any(heading in each.headings[:1] for each in content.sections):
        return content
    return replace(
        content, sections=tuple(replace(each, headings=(heading, *each.headings)) for each in content.sections)
    )


def _merged(sections: list[Section]) -> Iterator[Section]:
    for (headings, page), group in groupby(sections, lambda each: (each.headings, each.page)):
        yield Section(headings, "\n\n".join(each.text for each in group).strip("\n"), page)
