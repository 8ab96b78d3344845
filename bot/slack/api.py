"""Calls Slack's Web API, and sorts failures into those that will pass and those that will not."""

from collections.abc import AsyncIterator
from typing import Any

import aiohttp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient

from bot.chat.platform import Undeliverable
from rag_engine.store.jobs import RetryLater

_PASSING = {"internal_error", "fatal_error", "service_unavailable", "request_timeout", "ratelimited", "rate_limited"}


class Refused(Undeliverable):
    def __init__(self, method: str, code: str) -> None:
        super().__init__(f"Slack answered {method} with {code}")
        self.code = code


class Api:
    def __init__(self, token: str, base_url: str, session: aiohttp.ClientSession) -> None:
        self.token, self.session = token, session
        # The SDK's own retry after a dropped connection could post a message twice.
        self.client = AsyncWebClient(token, base_url, timeout=15, session=session, retry_handlers=[])

    async def call(self, method: str, **arguments: Any) -> dict[str, Any]:
        given = {name: value for name, value in arguments.items() if value is not None}
        try:
            response = await getattr(self.client, method.replace(".", "_"))(**given)
        except SlackApiError as error:
            status = getattr(error.response, "status_code", None) or error.response.status
            data = getattr(error.response, "data", None)
            code = data.get("error", "") if isinstance(data, dict) else ""
            if status == 429:
                wait = error.response.headers.get("Retry-After", "1")
                raise RetryLater(f"{method} is rate limited", float(wait) if wait.isdigit() else 1) from None
            if status >= 500 or code in _PASSING:
                raise RetryLater(f"{method} failed with {code or status}") from None
            raise Refused(method, code or str(status)) from None
        except (aiohttp.ClientError, TimeoutError) as error:
            raise RetryLater(f"{method} failed with {type(error).__name__}") from None
        return dict(response.data)

    async def each(self, method: str, field: str, **arguments: Any) -> AsyncIterator[Any]:
        """Every item of a paged list. Only an empty cursor ends it: a short page does not."""
        cursor = None
        while True:
            page = await self.call(method, cursor=cursor, **arguments)
            for item in page[field]:
                yield item
            if not (cursor := (page.get("response_metadata") or {}).get("next_cursor")):
                return
