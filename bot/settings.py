"""All of Vouch's settings. docs/settings.md describes each."""

import json
import re
from typing import Annotated, Any, Literal, Self
from uuid import UUID

from pydantic import Field, SecretStr, ValidationError, field_validator, model_validator
from pydantic_settings import NoDecode

from ingestion.settings import CommaSeparated, IngestionSettings
from ingestion.sync.reader import ReaderSettings
from rag_engine.audience import Identity
from rag_engine.errors import VouchError

_SAFE_URL = r"^(https://.+|http://(127\.0\.0\.1|localhost)(:\d+)?(/.*)?)$"


class Settings(IngestionSettings):
    api_token: SecretStr | None = None
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    admins: CommaSeparated = frozenset()
    reviewers: CommaSeparated = frozenset()
    anyone_may_publish: bool = False

    user_questions_per_minute: int = Field(20, ge=0)
    workspace_questions_per_minute: int = Field(300, ge=0)
    daily_tokens: int = Field(20_000_000, ge=0)
    late_seconds: float = Field(120, gt=0)

    retention_days: int | None = Field(None, ge=1, le=36_500)
    input_price: float = Field(3, ge=0, le=1e6)
    output_price: float = Field(15, ge=0, le=1e6)

    readers: Annotated[dict[str, ReaderSettings], NoDecode] = Field(default_factory=dict)
    site_page_limit: int = Field(500, ge=1, le=1_000_000)

    slack_bot_token: SecretStr | None = Field(None, validation_alias="SLACK_BOT_TOKEN")
    slack_app_token: SecretStr | None = Field(None, validation_alias="SLACK_APP_TOKEN")
    slack_signing_secret: SecretStr | None = Field(None, validation_alias="SLACK_SIGNING_SECRET")
    slack_api_url: str = Field("https://slack.com/api/", validation_alias="SLACK_API_URL", pattern=r"^https?://.+/$")

    microsoft_app_id: str | None = Field(None, validation_alias="MICROSOFT_APP_ID")
    microsoft_app_password: SecretStr | None = Field(None, validation_alias="MICROSOFT_APP_PASSWORD")
    microsoft_app_tenant_id: str | None = Field(None, validation_alias="MICROSOFT_APP_TENANT_ID")
    microsoft_openid_metadata_url: str = Field(
        "https://login.botframework.com/v1/.well-known/openidconfiguration",
        validation_alias="MICROSOFT_OPENID_METADATA_URL",
        pattern=_SAFE_URL,
    )
    microsoft_login_url: str = Field(
        "https://login.microsoftonline.com", validation_alias="MICROSOFT_LOGIN_URL", pattern=_SAFE_URL
    )
    microsoft_token_issuer: str = Field(
        "https://api.botframework.com", validation_alias="MICROSOFT_TOKEN_ISSUER", pattern=_SAFE_URL
    )
    teams_development: bool = False

    @field_validator("microsoft_app_id", "microsoft_app_tenant_id")
    @classmethod
    def _is_guid(cls, value: str | None) -> str | None:
        try:
            return value and str(UUID(value.strip()))
        except ValueError:
            raise ValueError("This must be a GUID, not a name. Copy it from the Azure Bot's Configuration.") from None

    @model_validator(mode="after")
    def _teams_is_complete(self) -> Self:
        given = {
            "MICROSOFT_APP_ID": self.microsoft_app_id,
            "MICROSOFT_APP_PASSWORD": self.microsoft_app_password,
            "MICROSOFT_APP_TENANT_ID": self.microsoft_app_tenant_id,
        }
        if any(given.values()):
            if self.teams_development:
                raise ValueError("VOUCH_TEAMS_DEVELOPMENT turns authentication off. Unset it, or MICROSOFT_APP_*.")
            if missing := [name for name, value in given.items() if not value]:
                raise ValueError(f"Teams also needs {' and '.join(missing)}. See the Azure Bot's Configuration page.")
        return self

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
            inside = ".".join(map(str, problem["loc"][1:]))
            problems.append(": ".join(filter(None, [setting, inside, problem["msg"].removeprefix("Value error, ")])))
        raise VouchError("\n".join(problems)) from None
