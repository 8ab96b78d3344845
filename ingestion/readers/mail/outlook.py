"""Turn an Outlook file (.msg) into standard mail. python-oxmsg does not open the messages attached to one."""

import re
import struct
from datetime import UTC, datetime, timedelta
from email import message_from_bytes, policy
from email.message import EmailMessage
from email.utils import format_datetime
from io import BytesIO
from typing import Any

from olefile import OleFileIO

from ingestion.content import RawDocument
from ingestion.readers.builder import one_line
from ingestion.readers.encoding import decode
from ingestion.readers.formats import damaged

_PROPERTIES = "__properties_version1.0"
_EPOCH = datetime(1601, 1, 1, tzinfo=UTC)
# The numbers of properties, from [MS-OXPROPS].
_SUBJECT, _SENDER, _SENDER_ADDRESS, _SENDER_SMTP, _TEXT, _HTML = "0037", "0C1A", "0C1F", "5D01", "1000", "1013"
_FILE, _SHORT_NAME, _NAME, _MEDIA_TYPE, _CONTENT_ID = "3701", "3704", "3707", "370E", "3712"
_SENT, _CODE_PAGE = 0x00390040, 0x3FDE0003
_UNICODE, _NARROW, _BINARY, _MESSAGE = "001F", "001E", "0102", "000D"


def as_mail(raw: RawDocument) -> EmailMessage:
    try:
        with OleFileIO(BytesIO(raw.data)) as container:
            return _Folder(container, container.root, [], raw).message()
    except MemoryError:
        raise
    except Exception:  # olefile reports a broken file in many ways.
        raise damaged(raw) from None


class _Folder:
    """A message or an attachment. Each of its longer properties is a stream of its own."""

    def __init__(self, container: OleFileIO, entry: Any, path: list[str], raw: RawDocument) -> None:
        self.container, self.path, self.raw = container, path, raw
        self.entries = {each.name: each for each in entry.kids}

    def folder(self, name: str) -> "_Folder":
        return _Folder(self.container, self.entries[name], [*self.path, name], self.raw)

    def stream(self, name: str) -> bytes:
        return bytes(self.container.openstream([*self.path, name]).read()) if name in self.entries else b""

    def text(self, number: str) -> str:
        if wide := self.stream(f"__substg1.0_{number}{_UNICODE}"):
            return wide.decode("utf-16-le", "replace").rstrip("\0")
        narrow = self.stream(f"__substg1.0_{number}{_NARROW}").rstrip(b"\0")
        return decode(RawDocument(self.raw.source, self.raw.name, narrow))[0]

    def message(self) -> EmailMessage:
        mail = EmailMessage()
        table = self.stream(_PROPERTIES)[24 if self.path else 32 :]  # An attached message has a shorter preamble.
        numbers = dict(struct.iter_unpack("<I4xQ", table[: len(table) // 16 * 16]))
        address = next((each for each in map(self.text, (_SENDER_SMTP, _SENDER_ADDRESS)) if "@" in each), "")
        mail["Subject"] = one_line(self.text(_SUBJECT))
        mail.set_raw("From", one_line(f"{self.text(_SENDER)} <{address}>".removesuffix("<>")))
        if _SENT in numbers:
            mail["Date"] = format_datetime(_EPOCH + timedelta(microseconds=numbers[_SENT] // 10))
        if page := self.stream(f"__substg1.0_{_HTML}{_BINARY}"):
            mail.set_content(page, "text", "html", params={"charset": f"cp{numbers.get(_CODE_PAGE, 0) & 0xFFFF}"})
        elif page := self.text(_HTML).encode():
            mail.set_content(page, "text", "html")
        else:
            mail.set_content(self.text(_TEXT).encode(), "text", "plain")
        mail.make_mixed()
        for name in sorted(each for each in self.entries if each.startswith("__attach")):
            mail.attach(self.folder(name).attachment())
        return mail

    def attachment(self) -> EmailMessage:
        part = EmailMessage()
        inner = f"__substg1.0_{_FILE}{_MESSAGE}"
        if inner in self.entries and _PROPERTIES in self.folder(inner).entries:
            part.set_content(self.folder(inner).message())
            return part
        data = self.stream(f"__substg1.0_{_FILE}{_BINARY}")
        media_type = self.text(_MEDIA_TYPE).lower()
        if media_type == "multipart/signed":  # The whole message, which Outlook keeps as it was signed.
            return message_from_bytes(data, policy=policy.default)
        if not re.fullmatch(r"(?:image|text|application)/[\w.+-]+", media_type):
            media_type = "application/octet-stream"
        name = one_line(self.text(_NAME) or self.text(_SHORT_NAME))
        part.set_content(data, *media_type.split("/"), cte="binary", disposition="attachment", filename=name or None)
        if self.text(_CONTENT_ID):
            part["Content-ID"] = "<shown in the body>"
        return part
