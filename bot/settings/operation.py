"""The settings for running Vouch: its API, console, logs, limits, notices, prices and synced sources."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PlainValidator, SecretStr, field_validator, model_validator
from pydantic_settings import NoDecode

from bot.logs import LogFormat
from bot.settings.env_file import json_setting
from ingestion.sources.connectors.interface import ConnectorSettings, connector_settings
from ingestion.sync.reader import ReaderSettings
from rag_engine.settings import SettingsGroup

_Connector = Annotated[ConnectorSettings, PlainValidator(connector_settings)]


class ApiSettings(SettingsGroup, env_prefix="VOUCH_API_"):
    token: SecretStr | None = None


class ConsoleSettings(SettingsGroup):
    public_url: str | None = None

    @field_validator("public_url")
    @classmethod
    def _is_an_origin(cls, url: str | None) -> str | None:
        if not url:
            return None
        if not (match := re.fullmatch(r"(https?://[\w.:\[\]-]+)(?:/console)?/?", url.strip().lower())):
            raise ValueError("Give an address with no path, such as https://vouch.example.com.")
        return match[1]


class MonitoringSettings(SettingsGroup):
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    log_format: LogFormat = "text"
    metrics_token: SecretStr | None = None
    otlp_endpoint: str | None = Field(None, validation_alias="OTEL_EXPORTER_OTLP_ENDPOINT")
    otlp_traces_endpoint: str | None = Field(None, validation_alias="OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")

    @property
    def traces_url(self) -> str | None:
        if self.otlp_traces_endpoint:
            return self.otlp_traces_endpoint
        if self.otlp_endpoint:
            return f"{self.otlp_endpoint.rstrip('/')}/v1/traces"
        return None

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


class NoticeSettings(SettingsGroup):
    correction_days: float = Field(30, ge=0, le=36_500)
    notice_delay: float = Field(10, ge=0, le=86_400)
    notice_interval: float = Field(2, ge=0, le=60)


class LimitSettings(SettingsGroup):
    user_questions_per_minute: int = Field(20, ge=0)
    workspace_questions_per_minute: int = Field(300, ge=0)
    daily_tokens: int = Field(20_000_000, ge=0)
    late_seconds: float = Field(120, gt=0)


class PriceSettings(SettingsGroup):
    input_price: float = Field(2, ge=0, le=1e6)
    output_price: float = Field(10, ge=0, le=1e6)
    planner_input_price: float = Field(0.1, ge=0, le=1e6)
    planner_output_price: float = Field(0.5, ge=0, le=1e6)


class SyncSettings(SettingsGroup):
    readers: Annotated[dict[str, ReaderSettings], NoDecode] = Field(default_factory=dict)
    connectors: Annotated[dict[str, _Connector], NoDecode] = Field(default_factory=dict)
    site_page_limit: int = Field(500, ge=1, le=1_000_000)
    grace_days: float = Field(14, ge=0, le=3650)

    @field_validator("readers", "connectors", mode="before")
    @classmethod
    def _from_json(cls, given: Any) -> Any:
        entries = json_setting(given, "docs/how-to/sources.md")
        if isinstance(entries, dict) and not all(re.fullmatch(r"\w[\w-]*", name) for name in entries):
            raise ValueError("A name may hold only letters, digits, - and _.")
        return entries

    def kind_of(self, name: str) -> Literal["connector", "reader"] | None:
        if name in self.connectors:
            return "connector"
        return "reader" if name in self.readers else None

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        if both := sorted(self.readers.keys() & self.connectors.keys()):
            raise ValueError(
                f"VOUCH_READERS and VOUCH_CONNECTORS both name {both[0]}. Give the connector another name."
            )
        return self
