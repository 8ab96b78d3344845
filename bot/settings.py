"""All of Vouch's settings. docs/settings.md describes each."""

import json
import re
from typing import Annotated, Any, Literal, Self

from pydantic import Field, SecretStr, ValidationError, field_validator, model_validator
from pydantic_settings import NoDecode

from ingestion.settings import CommaSeparated, IngestionSettings
from ingestion.sync.reader import ReaderSettings
from rag_engine.audience import Identity
from rag_engine.errors import VouchError


class Settings(IngestionSettings):
    api_token: SecretStr | None = None
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    admins: CommaSeparated = frozenset()
    reviewers: CommaSeparated = frozenset()
    anyone_may_publish: bool = False

    readers: Annotated[dict[str, ReaderSettings], NoDecode] = Field(default_factory=dict)
    site_page_limit: int = Field(500, ge=1, le=1_000_000)

    slack_bot_token: SecretStr | None = Field(None, validation_alias="SLACK_BOT_TOKEN")
    slack_app_token: SecretStr | None = Field(None, validation_alias="SLACK_APP_TOKEN")
    slack_signing_secret: SecretStr | None = Field(None, validation_alias="SLACK_SIGNING_SECRET")
    slack_api_url: str = Field("https://slack.com/api/", validation_alias="SLACK_API_URL", pattern=r"^https?://.+/$")

    @field_validator("log_level", mode="before")
    @classmethod
    def _any_case(cls, level: str) -> str:
        return level.lower()

    @field_validator("readers", mode="before")
    @classmethod
    def _readers_from_json(cls, given: Any) -> Any:
        try:
            readers = json.loads(given) if isinstance(given, str) else given
        except json.JSONDecodeError as error:
            raise ValueError(f"This is not JSON ({error}). docs/sources.md has examples.") from None
        if isinstance(readers, dict) and not all(re.fullmatch(r"\w[\w-]*", name) for name in readers):
            raise ValueError("A reader's name may hold only letters, digits, - and _.")
        return readers

    @field_validator("admins", "reviewers")
    @classmethod
    def _are_ids(cls, names: frozenset[str]) -> frozenset[str]:
        try:
            for name in names:
                Identity.from_setting(name)
        except VouchError as error:
            raise ValueError(str(error)) from None
        return names

    @model_validator(mode="after")
    def _slack_is_complete(self) -> Self:
        if (self.slack_app_token or self.slack_signing_secret) and not self.slack_bot_token:
            raise ValueError("SLACK_BOT_TOKEN is missing. Copy it from the Slack app's OAuth & Permissions page.")
        return self


def is_listed(person: Identity, names: frozenset[str]) -> bool:
    return any(Identity.from_setting(name).names(person) for name in names)


def load_settings(**overrides: Any) -> Settings:
    try:
        return Settings(**overrides)
    except (UnicodeDecodeError, PermissionError):
        raise VouchError("The .env file in this folder cannot be read. Save it as UTF-8, readable by you.") from None
    except ValidationError as error:
        # Built by hand, because pydantic's own message repeats the values, secrets included.
        problems = []
        for problem in error.errors():
            name = str(problem["loc"][0]) if problem["loc"] else ""
            setting = name if name.isupper() or not name else f"VOUCH_{name.upper()}"
            # A place in a list, counted from 0, would tell the user nothing.
            inside = ".".join(part for part in problem["loc"][1:] if isinstance(part, str))
            problems.append(": ".join(filter(None, [setting, inside, problem["msg"].removeprefix("Value error, ")])))
        raise VouchError("\n".join(dict.fromkeys(problems))) from None
