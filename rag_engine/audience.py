"""Who may read what. A document has one audience, and every read takes a `Viewer`."""

import re
from dataclasses import dataclass
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict

from rag_engine.errors import VouchError

COMPANY = "company"
Kind = Literal["channel", "group", "user"]


class Identity(BaseModel):
    """A person or a place. An empty tenant, as from a flag or a setting, stands for the one Vouch is installed in."""

    model_config = ConfigDict(frozen=True)

    platform: str
    tenant: str
    id: str

    @property
    def key(self) -> str:
        return f"{self.platform}:{self.tenant}:{self.id}"

    @classmethod
    def from_key(cls, key: str) -> Self:
        platform, tenant, native = key.split(":", 2)
        return cls(platform=platform, tenant=tenant, id=native)

    @classmethod
    def from_setting(cls, text: str) -> Self:
        """A bare id means Slack, and `teams:ID` means Teams."""
        match = re.fullmatch(r"(?:slack:)?([A-Z0-9_]+)|teams:([!-~]+)", text)
        if not match:
            raise VouchError(
                f"{text!r} is not an id. Give teams:ID, or a Slack id such as C024BE91L (not a name). "
                "A channel's starts with C, a person's with U and a user group's with S."
            )
        slack_id, teams_id = match.groups()
        if slack_id:
            return cls(platform="slack", tenant="", id=slack_id)
        return cls(platform="teams", tenant="", id=teams_id)

    def names(self, other: "Identity") -> bool:
        return (self.platform, self.id) == (other.platform, other.id) and self.tenant in ("", other.tenant)


FORGOTTEN = Identity(platform="forgotten", tenant="", id="a colleague")
"""Stands in for someone who was erased. No name at all would mean the person at the terminal."""


def audience_of(kind: Kind, identity: Identity) -> str:
    return f"{kind}:{identity.key}"


def parse_audience(text: str) -> str:
    """The stored form of `company`, `channel:ID`, `group:ID` or `user:ID`."""
    match text.split(":", 1):
        case ["company"]:
            return COMPANY
        case ["channel" | "group" | "user" as kind, name]:
            return f"{kind}:{Identity.from_setting(name).key}"
    raise VouchError(f"{text!r} is not an audience. Use company, channel:ID or user:ID, or group:ID for a group.")


def format_audience(audience: str) -> str:
    """The audience as `parse_audience` takes it."""
    if audience == COMPANY:
        return audience
    kind, key = audience.split(":", 1)
    who = Identity.from_key(key)
    if who.platform == "slack":
        return f"{kind}:{who.id}"
    return f"{kind}:{who.platform}:{who.id}"


@dataclass(frozen=True)
class Viewer:
    """The audiences whose documents one reader, or one room of readers, may see."""

    audiences: frozenset[str] = frozenset()

    @classmethod
    def everything(cls) -> Self:
        return cls(frozenset({"*"}))

    @classmethod
    def company(cls) -> Self:
        return cls(frozenset({COMPANY}))

    def including(self, kind: Kind, identity: Identity) -> "Viewer":
        from_flag = identity.model_copy(update={"tenant": ""})
        return Viewer(self.audiences | {audience_of(kind, identity), audience_of(kind, from_flag)})

    def known_as(self, email: str) -> "Viewer":
        """With what the sources let this address read. It is for the viewer of one full member."""
        email = email.strip().lower()
        return Viewer(self.audiences | {f"email:{email}", f"domain:{email.rpartition('@')[2]}"})

    def without_hidden(self) -> "Viewer":
        """For finding an answer. It leaves out the documents that an admin has hidden from answers."""
        return Viewer(self.audiences | {"only:unhidden"})

    @property
    def sql(self) -> list[str]:
        """The argument of the `readable_*` SQL functions."""
        return sorted(self.audiences)
