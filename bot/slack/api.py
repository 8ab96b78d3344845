"""Calls Slack's Web API, and sorts failures into those that will pass and those that will not."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator
from typing import Any

import aiohttp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient

from bot.chat.platform import Undeliverable
from rag_engine.store import RetryLater

PREVIEW_EDITS = 20
"""Of the 50 edits that Slack allows in a minute. The others are kept for checked answers and verdicts."""
_PAGE_ATTEMPTS = 5
_OUTAGE = {"internal_error", "fatal_error", "service_unavailable", "request_timeout", "ratelimited", "rate_limited"}
_MIGRATION = {"team_added_to_org", "org_login_required", "migration_in_progress", "enterprise_migration_in_progress"}
_BAD_TOKEN = {"invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive", "accesslimited"}


class Refused(Undeliverable):
    def __init__(self, method: str, code: str) -> None:
        super().__init__(f"Slack answered {method} with {code}")
        self.code = code


class BadToken(RetryLater):
    """An admin can mend it, so replies wait."""

    def __init__(self, code: str) -> None:
        super().__init__(f"Slack refuses SLACK_BOT_TOKEN ({code}). Reinstall the app, set the new token and restart")
        self.code = code


class Api:
    def __init__(self, token: str, base_url: str, session: aiohttp.ClientSession) -> None:
        self.token, self.session = token, session
        # The SDK's own retry after a dropped connection could post a message twice.
        self.client = AsyncWebClient(token, base_url, timeout=15, session=session, retry_handlers=[])
        self._edited_at: deque[float] = deque(maxlen=PREVIEW_EDITS)

    @property
    def has_spare_edits(self) -> bool:
        return len(self._edited_at) < PREVIEW_EDITS or time.monotonic() - self._edited_at[0] > 60

    async def call(self, method: str, **arguments: Any) -> dict[str, Any]:
        given = {name: value for name, value in arguments.items() if value is not None}
        if method == "chat.update":
            self._edited_at.append(time.monotonic())
        try:
            response = await getattr(self.client, method.replace(".", "_"))(**given)
        except SlackApiError as error:
            raise _failure(method, error.response) from None
        except (aiohttp.ClientError, TimeoutError) as error:
            raise RetryLater(f"{method} failed with {type(error).__name__}") from None
        return dict(response.data)

    async def each(self, method: str, field: str, **arguments: Any) -> AsyncIterator[Any]:
        """Every item of a paged list. Only an empty cursor ends it: a short page does not."""
        page = await self.call(method, **arguments)
        while True:
            for item in page[field]:
                yield item
            if not (cursor := (page.get("response_metadata") or {}).get("next_cursor")):
                return
            page = await self._next_page(method, cursor=cursor, **arguments)

    async def _next_page(self, method: str, **arguments: Any) -> dict[str, Any]:
        """Waits out a failure, since a long list that starts again meets the rate limit at the same page."""
        for _ in range(_PAGE_ATTEMPTS - 1):
            try:
                return await self.call(method, **arguments)
            except RetryLater as error:
                await asyncio.sleep(1 if error.seconds is None else error.seconds)
        return await self.call(method, **arguments)


def _failure(method: str, response: Any) -> Exception:
    status = getattr(response, "status_code", None) or response.status
    if status == 429:
        retry_after = response.headers.get("Retry-After", "1")
        seconds = float(retry_after) if retry_after.isdigit() else 1
        return RetryLater(f"{method} is rate limited", seconds)
    code = ""
    if isinstance(getattr(response, "data", None), dict):
        code = response.data.get("error", "")
    if code in _BAD_TOKEN:
        return BadToken(code)
    if status >= 500 or code in _OUTAGE | _MIGRATION:
        return RetryLater(f"{method} failed with {code or status}")
    return Refused(method, code or str(status))
