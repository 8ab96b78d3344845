"""The workspace that Vouch is installed in."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Installation:
    team: str
    enterprise: str | None
    bot_user: str
    bot: str | None

    def has_full_member(self, user: dict[str, Any]) -> bool:
        """Whether the user is in this workspace, or another of its organisation, and is no guest."""
        enterprise = (user.get("enterprise_user") or {}).get("enterprise_id")
        in_our_grid = enterprise is not None and enterprise == self.enterprise
        ours = user.get("team_id", self.team) == self.team or in_our_grid
        return ours and not any(user.get(flag) for flag in ("is_restricted", "is_ultra_restricted", "is_stranger"))
