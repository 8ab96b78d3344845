"""Who is in which user group. One call lists them all, because Slack allows only 20 such calls a minute."""

import logging
import time

from bot.slack.api import Api, Refused

log = logging.getLogger(__name__)
REFUSAL_SECONDS = 300
"""A refusal lasts until an admin acts, so Slack is not asked again with each question."""


class UserGroups:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._refused_at: float | None = None
        self.names: dict[str, str] = {}
        """Of every group that `members` has given."""

    async def members(self) -> dict[str, frozenset[str]]:
        """The users of each group that is enabled. It is empty if Slack will not say."""
        if self._refused_at is not None and time.monotonic() - self._refused_at < REFUSAL_SECONDS:
            return {}
        try:
            reply = await self._api.call("usergroups.list", include_users=True, include_disabled=False)
        except Refused as error:
            if self._refused_at is None:
                cure = "They need a paid plan and the scope usergroups:read, which `vouch doctor` checks"
                log.warning("%s, so documents for user groups stay hidden. %s", error, cure)
            self._refused_at = time.monotonic()
            return {}
        self._refused_at = None
        self.names |= {group["id"]: group.get("name") or group["id"] for group in reply["usergroups"]}
        return {group["id"]: frozenset(group.get("users") or ()) for group in reply["usergroups"]}
