"""How Vouch reaches Slack and Teams."""

from typing import Self
from uuid import UUID

from pydantic import Field, SecretStr, field_validator, model_validator

from rag_engine.settings import SettingsGroup, Token

_SAFE_URL = r"^(https://.+|http://(127\.0\.0\.1|localhost)(:\d+)?(/.*)?)$"


class SlackSettings(SettingsGroup, env_prefix="SLACK_"):
    bot_token: Token = None
    app_token: Token = None
    signing_secret: Token = None
    api_url: str = Field("https://slack.com/api/", pattern=r"^https?://.+/$")

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if (self.app_token or self.signing_secret) and not self.bot_token:
            raise ValueError("SLACK_BOT_TOKEN is missing. Copy it from the Slack app's OAuth & Permissions page.")
        return self


class TeamsSettings(SettingsGroup, env_prefix="MICROSOFT_"):
    app_id: str | None = None
    app_password: SecretStr | None = None
    app_tenant_id: str | None = None
    openid_metadata_url: str = Field(
        "https://login.botframework.com/v1/.well-known/openidconfiguration",
        pattern=_SAFE_URL,
    )
    login_url: str = Field("https://login.microsoftonline.com", pattern=_SAFE_URL)
    token_issuer: str = Field("https://api.botframework.com", pattern=_SAFE_URL)
    graph_url: str = Field("https://graph.microsoft.com", pattern=_SAFE_URL)
    development: bool = Field(False, validation_alias="VOUCH_TEAMS_DEVELOPMENT")

    @field_validator("app_id", "app_tenant_id")
    @classmethod
    def _is_guid(cls, value: str | None) -> str | None:
        try:
            return value and str(UUID(value.strip()))
        except ValueError:
            raise ValueError("This must be a GUID, not a name. Copy it from the Azure Bot's Configuration.") from None

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        given = {
            "MICROSOFT_APP_ID": self.app_id,
            "MICROSOFT_APP_PASSWORD": self.app_password,
            "MICROSOFT_APP_TENANT_ID": self.app_tenant_id,
        }
        if any(given.values()):
            if self.development:
                raise ValueError("VOUCH_TEAMS_DEVELOPMENT turns authentication off. Unset it, or MICROSOFT_APP_*.")
            if missing := [name for name, value in given.items() if not value]:
                raise ValueError(f"Teams also needs {' and '.join(missing)}. See the Azure Bot's Configuration page.")
        return self
