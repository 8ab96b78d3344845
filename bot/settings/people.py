"""Who may do what in chat, and who reviews."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, Field, field_validator, model_validator
from pydantic_settings import NoDecode

from bot.settings.env_file import json_setting
from ingestion.settings import CommaSeparated
from rag_engine.audience import Identity
from rag_engine.errors import VouchError
from rag_engine.settings import ReviewMode, SettingsGroup


def _are_ids(names: frozenset[str]) -> frozenset[str]:
    try:
        for name in names:
            Identity.from_setting(name)
    except VouchError as error:
        raise ValueError(str(error)) from None
    return names


People = Annotated[CommaSeparated, AfterValidator(_are_ids)]


def is_listed(person: Identity, names: frozenset[str]) -> bool:
    return any(Identity.from_setting(name).names(person) for name in names)


class AccessSettings(SettingsGroup):
    admins: People = frozenset()
    anyone_may_publish: bool = False


class ChannelSettings(BaseModel, extra="forbid", frozen=True):
    """What one channel does differently."""

    reviewers: frozenset[str] | None = None
    review_channel: str | None = None
    review_mode: ReviewMode | None = None
    tags: dict[str, str] = {}


class ReviewSettings(SettingsGroup):
    reviewers: People = frozenset()
    review_channel: str | None = None
    channels: Annotated[dict[str, ChannelSettings], NoDecode] = Field(default_factory=dict)
    review_hours: float = Field(72, gt=0, le=100_000)

    @field_validator("channels", mode="before")
    @classmethod
    def _from_json(cls, value: Any) -> Any:
        return json_setting(value, "docs/reference/reviews.md")

    @model_validator(mode="after")
    def _reviews_are_complete(self) -> Self:
        default = ChannelSettings(review_channel=self.review_channel)
        for setting, name, own in [
            ("VOUCH_REVIEW_CHANNEL", None, default),
            *(("VOUCH_CHANNELS", *pair) for pair in self.channels.items()),
        ]:
            if own.review_channel and not (own.reviewers or self.reviewers):
                raise ValueError(f"{setting} names a reviewers' channel, but nobody reviews. Set VOUCH_REVIEWERS.")
            try:
                for named in filter(None, (name, own.review_channel, *(own.reviewers or ()))):
                    Identity.from_setting(named)
            except VouchError as error:
                raise ValueError(f"{setting}: {error}") from None
        return self
