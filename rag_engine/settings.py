"""The engine's settings, read from the environment and a `.env` file. docs/reference/settings.md describes each."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import platformdirs
from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, ValidationInfo, field_validator, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from rag_engine.language.masking import DEFAULT_KINDS, Kind

ReviewMode = Literal["auto", "strict", "off"]
Layer = Literal["local", "global", "hybrid"]
_CLOUDS = ("bedrock", "vertex", "foundry")
_ADDRESS = r"^https?://\S+$"
_NAME = r"^[A-Za-z0-9-]+$"
DEFAULT_EMBEDDER = "ibm-granite/granite-embedding-small-english-r2"


def split_commas(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    return [part.strip() for part in value.split(",") if part.strip() not in ("", "none")]


def _one_word(secret: SecretStr | None) -> SecretStr | None:
    if secret and not re.fullmatch(r"[!-~]+", secret.get_secret_value()):
        raise ValueError("This holds a space, a line break or a character outside ASCII. Copy it again.")
    return secret


Token = Annotated[SecretStr | None, AfterValidator(_one_word)]


class SettingsGroup(BaseSettings):
    """The settings of one concern. A field's variable is its alias, or else its name after the group's prefix."""

    model_config = SettingsConfigDict(
        allow_inf_nan=False,
        env_prefix="VOUCH_",
        env_file=".env",
        env_ignore_empty=True,
        extra="ignore",
        frozen=True,
        validate_default=True,
    )


class DatabaseSettings(SettingsGroup, env_prefix="VOUCH_DATABASE_"):
    home: Path = Field(default_factory=lambda: platformdirs.user_data_path("vouch"), validation_alias="VOUCH_HOME")
    url: SecretStr | None = None
    connections: int = Field(12, ge=6, le=1000)
    timeout: float = Field(60, ge=0.1, le=86_400)

    @field_validator("home")
    @classmethod
    def _absolute(cls, home: Path) -> Path:
        home = home.expanduser().absolute()
        if os.path.isfile(home):  # noqa: PTH113 - it never raises
            raise ValueError("This is a file. Name a folder.")
        return home


class SearchSettings(SettingsGroup):
    embedding_model: str | None = None
    """Unset means the one that made the index, and `DEFAULT_EMBEDDER` for a new index."""
    rerank_model: str = "cross-encoder/ms-marco-MiniLM-L6-v2"
    rerank_candidates: int = Field(16, ge=0, le=200)
    reader_model: str = "deepset/roberta-base-squad2"
    judge_model: str = "cross-encoder/nli-deberta-v3-xsmall"
    top_k: int = Field(6, ge=1, le=50)
    graph: bool = True
    layer: Literal["auto", Layer] = "auto"

    @field_validator("embedding_model", "rerank_model", "reader_model", "judge_model")
    @classmethod
    def _absolute_if_folder(cls, name: str | None) -> str | None:
        if name and (folder := Path(name).expanduser()).is_dir():
            return str(folder.resolve())
        return name


class ClaudeSettings(SettingsGroup):
    provider: Literal["anthropic", "bedrock", "vertex", "foundry"] = Field(
        "anthropic", validation_alias="VOUCH_CLAUDE_PROVIDER"
    )
    api_key: Token = Field(None, validation_alias="ANTHROPIC_API_KEY")
    base_url: str | None = Field(None, validation_alias="ANTHROPIC_BASE_URL", pattern=_ADDRESS)
    writer_model: str = "claude-sonnet-5-6"
    planner_model: str = "claude-haiku-5-5"
    model_timeout: float = Field(60, gt=0)
    citation_mode: Literal["native", "plain"] = "native"

    bedrock_region: str | None = Field(None, validation_alias="AWS_REGION", pattern=_NAME)
    bedrock_token: Token = Field(None, validation_alias="AWS_BEARER_TOKEN_BEDROCK")
    bedrock_key_id: Token = Field(None, validation_alias="AWS_ACCESS_KEY_ID")
    bedrock_secret_key: Token = Field(None, validation_alias="AWS_SECRET_ACCESS_KEY")
    bedrock_session_token: Token = Field(None, validation_alias="AWS_SESSION_TOKEN")
    bedrock_profile: str | None = Field(None, validation_alias="AWS_PROFILE")
    bedrock_url: str | None = Field(None, validation_alias="ANTHROPIC_BEDROCK_BASE_URL", pattern=_ADDRESS)

    vertex_region: str | None = Field(None, validation_alias="CLOUD_ML_REGION", pattern=_NAME)
    vertex_project: str | None = Field(None, validation_alias="ANTHROPIC_VERTEX_PROJECT_ID", pattern=r"^[\w.:-]+$")
    vertex_credentials: str | None = Field(None, validation_alias="GOOGLE_APPLICATION_CREDENTIALS")
    vertex_url: str | None = Field(None, validation_alias="ANTHROPIC_VERTEX_BASE_URL", pattern=_ADDRESS)

    foundry_resource: str | None = Field(None, validation_alias="ANTHROPIC_FOUNDRY_RESOURCE", pattern=_NAME)
    foundry_key: Token = Field(None, validation_alias="ANTHROPIC_FOUNDRY_API_KEY")
    foundry_url: str | None = Field(None, validation_alias="ANTHROPIC_FOUNDRY_BASE_URL", pattern=_ADDRESS)

    @property
    def is_configured(self) -> bool:
        """Choosing a cloud is enough, since its credential may come from the machine and not from a setting."""
        return self.provider in _CLOUDS or bool(self.api_key)

    @field_validator("*", mode="before")
    @classmethod
    def _only_of_the_chosen_cloud(cls, value: Any, info: ValidationInfo) -> Any:
        """Another cloud's variables may be set for other programs, and must not stop Vouch."""
        cloud = str(info.field_name).partition("_")[0]
        if cloud in _CLOUDS and cloud != info.data.get("provider"):
            return None
        return value

    @field_validator("writer_model", "planner_model")
    @classmethod
    def _as_the_provider_names_it(cls, model: str, info: ValidationInfo) -> str:
        if info.data.get("provider") == "bedrock" and model.startswith("claude-"):
            return f"global.anthropic.{model}"
        return model


class AnswerSettings(SettingsGroup):
    rewrites: int = Field(1, ge=0, le=5)
    agent_tokens: int = Field(60_000, gt=0)
    agent_seconds: float = Field(45, gt=0)
    web_search: bool = False
    global_tokens: int = Field(60_000, ge=10_000)

    review_mode: ReviewMode = "auto"
    # Above the caps in `confidence`, so that no setting delivers an unchecked or flawed answer as confident.
    deliver_confidence: float = Field(0.8, gt=0.7, le=1)
    caution_confidence: float = Field(0.5, gt=0.4, le=1)
    verified_days: float = Field(180, gt=0, le=36_500)
    disclaimer: str | None = Field(None, max_length=500)

    @model_validator(mode="after")
    def _thresholds_in_order(self) -> Self:
        if self.caution_confidence > self.deliver_confidence:
            raise ValueError(
                "VOUCH_CAUTION_CONFIDENCE is above VOUCH_DELIVER_CONFIDENCE. Lower it, or raise the other."
            )
        return self


class PrivacySettings(SettingsGroup):
    mask: Annotated[frozenset[Kind], NoDecode, BeforeValidator(split_commas)] = DEFAULT_KINDS
    retention_days: int | None = Field(None, ge=1, le=36_500)


@dataclass(frozen=True)
class EngineSettings:
    database: DatabaseSettings
    search: SearchSettings
    claude: ClaudeSettings
    answers: AnswerSettings
    privacy: PrivacySettings

    @property
    def searches_web(self) -> bool:
        """Bedrock has no web search tool."""
        return self.answers.web_search and self.claude.provider != "bedrock"
