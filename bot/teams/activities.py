"""What Vouch reads of an activity. The SDK's own classes leave mentions and channel data untyped."""

import html
import re
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

from bot.chat.requests import File
from bot.teams.html import quotes_in
from ingestion.readers.formats import PICTURE

_FILE = "application/vnd.microsoft.teams.file.download.info"
# Only these: html.unescape would also turn the "&copy=1" of a URL into "©=1".
_ENTITY = re.compile(r"&(?:nbsp|lt|gt|amp|quot|#39);")
_ANCHOR = re.compile(r'<a\s[^<>]*?href="([^"]+)"[^<>]*>([^<>]+)</a>')
_QUOTE_TAG = re.compile(r"<quoted\s[^<>]*>")
_QUOTE_HTML = re.compile(r"(?s)<blockquote\s[^<>]*schema\.skype\.com/Reply.*?</blockquote>")


class _Wire(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return {name: value for name, value in data.items() if value is not None}


class Account(_Wire):
    id: str
    name: str = ""
    aad_object_id: str = ""
    object_id: str = ""
    role: str = ""
    user_role: str = ""
    email: str = ""
    user_principal_name: str = ""
    tenant_id: str = ""

    @property
    def person(self) -> str:
        """Anonymous people have no Entra id."""
        return (self.aad_object_id or self.object_id).lower() or self.id

    @property
    def is_bot(self) -> bool:
        return self.id.startswith("28:") or "bot" in (self.role, self.user_role)


class Reference(_Wire):
    id: str = ""
    type: str = ""
    name: str | None = None


class _Conversation(_Wire):
    id: str
    conversation_type: str = ""
    tenant_id: str = ""


class _ChannelData(_Wire):
    tenant: Reference = Reference()
    team: Reference = Reference()
    channel: Reference = Reference()
    meeting: Reference | None = None


class _Quote(_Wire):
    preview: str = ""
    sender_id: str = ""


class _Entity(_Wire):
    type: str = ""
    text: str = ""
    mentioned: Reference = Reference()
    quoted_reply: _Quote = _Quote()


class _Attachment(_Wire):
    content_type: str = ""
    name: str = ""
    content: Any = None
    content_url: str = ""


class Incoming(_Wire):
    type: str
    id: str = ""
    channel_id: str
    service_url: str
    sender: Account = Field(alias="from")
    recipient: Account
    conversation: _Conversation
    channel_data: _ChannelData = _ChannelData()
    text: str = ""
    entities: list[_Entity] = []
    attachments: list[_Attachment] = []
    locale: str | None = None
    reply_to_id: str = ""
    reactions_added: list[Reference] = []
    reactions_removed: list[Reference] = []
    members_added: list[Reference] = []
    name: str = ""
    value: Any = None

    @property
    def place(self) -> str:
        """The channel or chat, without the thread."""
        return self.conversation.id.partition(";")[0]

    @property
    def kind(self) -> str | None:
        data = self.channel_data
        if data.meeting:
            return "meeting"
        if self.conversation.conversation_type == "channel" or data.team.id:
            if data.channel.id != self.place:  # An event about one channel may arrive in another.
                return None
            return data.channel.type.lower() or None
        if self.conversation.conversation_type == "personal":
            return "personal"
        return "chat"

    @property
    def mentions(self) -> list[_Entity]:
        return [entity for entity in self.entities if entity.type == "mention"]

    @property
    def mentions_vouch(self) -> bool:
        return any(mention.mentioned.id == self.recipient.id for mention in self.mentions)

    @property
    def words(self) -> str:
        """What the person typed. Only the mention's exact markup goes: a bot called HR may be asked who leads HR."""
        text = _QUOTE_TAG.sub("", self.text)
        for mention in self.mentions:
            if mention.text and mention.mentioned.id == self.recipient.id:
                text = re.sub(rf"{re.escape(mention.text)}[:,]?", "", text, count=1)
            elif mention.text:
                text = text.replace(mention.text, "@" + re.sub("</?at[^<>]*>", "", mention.text))
        return _unescape(text).strip()

    @property
    def words_with_addresses(self) -> str:
        """Teams shows a pasted link by its title, and keeps the address only in the message's HTML."""
        words = self.words
        for address, label in _ANCHOR.findall(_QUOTE_HTML.sub("", self._html)):
            target = _unescape(address).replace("\\", r"\\")
            words = re.sub(rf"(?<=\s){re.escape(_unescape(label))}(?!\S)", target, words, count=1)
        return words

    @property
    def quoted(self) -> str:
        """What it quotes or forwards, unless Vouch wrote that. An entity has only the start of a long quote."""
        quotes = [entity.quoted_reply for entity in self.entities if entity.quoted_reply.sender_id != self.recipient.id]
        previews = "\n".join(filter(None, (quote.preview for quote in quotes)))
        return max(quotes_in(self._html, not_by=self.recipient.id), previews, key=len)

    @property
    def is_reply(self) -> bool:
        return self.conversation.id.partition(";messageid=")[2] not in ("", self.id)

    @property
    def pictures(self) -> list[File]:
        """Those that are pasted into the message, and picture files that come with words."""
        pasted = [
            File(name="picture", handle=attachment.content_url, inline_in=self.place)
            for attachment in self.attachments
            if attachment.content_type.startswith("image/")
        ]
        return pasted + [file for file in self._attached if file not in self.files]

    @property
    def _html(self) -> str:
        return "".join(
            a.content for a in self.attachments if a.content_type == "text/html" and isinstance(a.content, str)
        )

    @property
    def files(self) -> list[File]:
        return [file for file in self._attached if not (self.words and file.name.lower().endswith(PICTURE.suffixes))]

    @property
    def _attached(self) -> list[File]:
        return [
            File(name=attachment.name or "file", handle=str(attachment.content.get("downloadUrl", "")))
            for attachment in self.attachments
            if attachment.content_type == _FILE and isinstance(attachment.content, dict)
        ]


def _unescape(text: str) -> str:
    return _ENTITY.sub(lambda match: html.unescape(match[0]), text).replace("\u00a0", " ")
