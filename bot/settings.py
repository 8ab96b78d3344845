"""All of Vouch's settings. docs/settings.md describes each."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from uuid import UUID

from pydantic import BaseModel, Field, SecretStr, ValidationError, field_validator, model_validator
from pydantic_settings import NoDecode

from bot.env_file import check_lines, json_setting
from bot.logs import LogFormat
from ingestion.settings import CommaSeparated, IngestionSettings
from ingestion.sync.reader import ReaderSettings
from rag_engine.audience import Identity
from rag_engine.errors import VouchError
from rag_engine.settings import ReviewMode

_SAFE_URL = r"^(https://.+|http://(127\.0\.0\.1|localhost)(:\d+)?(/.*)?)$"


class ChannelSettings(BaseModel, extra="forbid", frozen=True):
    """What one channel does differently."""

    reviewers: frozenset[str] | None = None
    review_channel: str | None = None
    review_mode: ReviewMode | None = None
    tags: dict[str, str] = {}


class Settings(IngestionSettings):
    api_token: SecretStr | None = None
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    log_format: LogFormat = "text"
    otlp_endpoint: str | None = Field(None, validation_alias="OTEL_EXPORTER_OTLP_ENDPOINT")
    otlp_traces_endpoint: str | None = Field(None, validation_alias="OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")

    admins: CommaSeparated = frozenset()
    reviewers: CommaSeparated = frozenset()
    review_channel: str | None = None
    channels: Annotated[dict[str, ChannelSettings], NoDecode] = Field(default_factory=dict)
    anyone_may_publish: bool = False

    review_hours: float = Field(72, gt=0, le=100_000)
    correction_days: float = Field(30, ge=0, le=36_500)
    notice_delay: float = Field(10, ge=0, le=86_400)
    notice_interval: float = Field(2, ge=0, le=60)

    user_questions_per_minute: int = Field(20, ge=0)
    workspace_questions_per_minute: int = Field(300, ge=0)
    daily_tokens: int = Field(20_000_000, ge=0)
    late_seconds: float = Field(120, gt=0)

    retention_days: int | None = Field(None, ge=1, le=36_500)
    input_price: float = Field(2, ge=0, le=1e6)
    output_price: float = Field(10, ge=0, le=1e6)
    planner_input_price: float = Field(0.1, ge=0, le=1e6)
    planner_output_price: float = Field(0.5, ge=0, le=1e6)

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
    microsoft_graph_url: str = Field(
        "https://graph.microsoft.com", validation_alias="MICROSOFT_GRAPH_URL", pattern=_SAFE_URL
    )
    teams_development: bool = False

    @field_validator("microsoft_app_id", "microsoft_app_tenant_id")
    @classmethod
    def _is_guid(cls, value: str | None) -> str | None:
        try:
            return value and str(UUID(value.strip()))
        except ValueError:
            raise ValueError("This must be a GUID, not a name. Copy it from the Azure Bot's Configuration.") from None

    @field_validator("anthropic_api_key", "slack_bot_token", "slack_app_token", "slack_signing_secret")
    @classmethod
    def _is_one_word(cls, secret: SecretStr | None) -> SecretStr | None:
        if secret and not re.fullmatch(r"[!-~]+", secret.get_secret_value()):
            raise ValueError("This holds a space, a line break or a character outside ASCII. Copy it again.")
        return secret

    @field_validator("allowed_private_hosts")
    @classmethod
    def _are_hosts(cls, hosts: frozenset[str]) -> frozenset[str]:
        if any(re.search(r"[/*\s]", host) for host in hosts):
            raise ValueError("List each as HOST or HOST:PORT, with commas between. URLs, ranges and * match nothing.")
        return hosts

    @field_validator("channels", mode="before")
    @classmethod
    def _from_json(cls, value: Any) -> Any:
        return json_setting(value, "docs/reviews.md")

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

    @property
    def traces_url(self) -> str | None:
        return self.otlp_traces_endpoint or (self.otlp_endpoint and f"{self.otlp_endpoint.rstrip('/')}/v1/traces")

    @field_validator("otlp_endpoint", "otlp_traces_endpoint")
    @classmethod
    def _is_http(cls, url: str | None) -> str | None:
        if url and not re.fullmatch(r"https?://[^\s/]\S*", url):
            raise ValueError("Vouch sends spans by OTLP over HTTP. Give a URL such as http://localhost:4318.")
        return url

    @field_validator("log_level", "log_format", mode="before")
    @classmethod
    def _any_case(cls, level: str) -> str:
        return level.lower()

    @field_validator("readers", mode="before")
    @classmethod
    def _readers_from_json(cls, given: Any) -> Any:
        readers = json_setting(given, "docs/sources.md")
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
        if env_file := overrides.get("_env_file", ".env"):
            check_lines(Path(env_file))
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
