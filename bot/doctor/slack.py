"""Slack's tokens and scopes. Nothing is posted, and no socket is opened that would take events from a running bot."""

from collections.abc import AsyncIterator
from typing import Any

import aiohttp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient

from bot.doctor.finding import Finding
from bot.settings.platforms import SlackSettings

# Each with what stays hidden without it. Everything else works.
_OPTIONAL = {
    "usergroups:read": "documents for a user group",
    "users:read.email": "documents whose permissions are copied from a source",
}
# Those of manifest.yml, which an installed Vouch does not have. A test keeps the two the same.
SCOPES = frozenset(
    {"app_mentions:read", "chat:write", "commands", "files:read", "im:write", "users:read"}
    | {"reactions:read", "reactions:write"}
    | {f"{place}:{access}" for place in ("channels", "groups", "im", "mpim") for access in ("read", "history")}
    | _OPTIONAL.keys()
)
_BOT_TOKEN = "Set SLACK_BOT_TOKEN to the Bot User OAuth Token (xoxb-) on the app's OAuth & Permissions page."
_APP_TOKEN = "Set SLACK_APP_TOKEN to an App-Level Token (xapp-) with connections:write, from Basic Information."
_UNREACHABLE = "Check the network and SLACK_API_URL. If Slack is down, try again later."
_FAILURES = (SlackApiError, aiohttp.ClientError, TimeoutError)


async def check(settings: SlackSettings) -> AsyncIterator[Finding]:
    if not (token := settings.bot_token):
        for name in ("slack-token", "slack-scopes", "slack-events"):
            yield Finding(name, "skipped", "SLACK_BOT_TOKEN is not set.")
        return
    async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=15), trust_env=True) as session:
        client = AsyncWebClient(token.get_secret_value(), settings.api_url, session=session, retry_handlers=[])
        finding, granted = await _token(client)
        yield finding
        if finding.status == "ok":
            yield _scopes(granted)
        else:
            yield Finding("slack-scopes", "skipped", "It needs the token.")
        yield await _events(client, settings)


async def _token(client: AsyncWebClient) -> tuple[Finding, str | None]:
    try:
        me = await client.auth_test()
    except _FAILURES as error:
        return _failure("slack-token", "SLACK_BOT_TOKEN", _BOT_TOKEN, error), None
    if not me.get("bot_id"):
        return Finding("slack-token", "failed", "SLACK_BOT_TOKEN is not a bot's token.", _BOT_TOKEN), None
    return Finding("slack-token", "ok", f"Installed in {me['team']}."), me.headers.get("x-oauth-scopes")


def _scopes(granted: str | None) -> Finding:
    if granted is None:
        fix = "Compare the app's OAuth & Permissions page with manifest.yml."
        return Finding("slack-scopes", "warning", "Slack's reply did not list the scopes.", fix)
    if missing := sorted(SCOPES - {scope.strip() for scope in granted.split(",")}):
        fix = "Add them under OAuth & Permissions, or paste manifest.yml under App Manifest. Then reinstall the app."
        lacks = f"The app lacks {', '.join(missing)}"
        if not all(scope in _OPTIONAL for scope in missing):
            return Finding("slack-scopes", "failed", f"{lacks}.", fix)
        hidden = " and ".join(_OPTIONAL[scope] for scope in missing)
        return Finding("slack-scopes", "warning", f"{lacks}, so {hidden} stay hidden in direct messages.", fix)
    return Finding("slack-scopes", "ok", f"The app has all {len(SCOPES)} scopes of manifest.yml.")


async def _events(client: AsyncWebClient, settings: SlackSettings) -> Finding:
    if token := settings.app_token:
        try:
            await client.apps_connections_open(app_token=token.get_secret_value())
        except _FAILURES as error:
            return _failure("slack-events", "SLACK_APP_TOKEN", _APP_TOKEN, error)
        return Finding("slack-events", "ok", "Slack accepts SLACK_APP_TOKEN for Socket Mode.")
    only_slack = Finding("slack-events", "skipped", "Only a request from Slack can test SLACK_SIGNING_SECRET.")
    return unreachable(settings) or only_slack


def unreachable(settings: SlackSettings) -> Finding | None:
    if settings.app_token or settings.signing_secret:
        return None
    fix = "Set SLACK_APP_TOKEN for Socket Mode, or SLACK_SIGNING_SECRET for HTTP."
    return Finding("slack-events", "failed", "Slack has no way to reach Vouch.", fix)


def _failure(name: str, setting: str, fix: str, error: Exception) -> Finding:
    reply: Any = getattr(error, "response", None)
    status = getattr(reply, "status_code", None) or getattr(reply, "status", None)
    data = getattr(reply, "data", None)
    if status == 200 and isinstance(data, dict) and (code := data.get("error")):
        return Finding(name, "failed", f"Slack refused {setting} ({code}).", fix)
    cause = f"HTTP {status}" if status else type(error).__name__
    return Finding(name, "failed", f"Slack's API gave no usable reply ({cause}).", _UNREACHABLE)
