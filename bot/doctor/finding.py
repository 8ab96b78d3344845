"""What one check found."""

import re
from dataclasses import dataclass
from typing import Literal, Self

from rag_engine.errors import VouchError

# The last sentence, past any cause in brackets.
_CURE = re.compile(r"(.*\.)\s+([A-Z].*)", re.DOTALL)


@dataclass(frozen=True)
class Finding:
    check: str
    status: Literal["ok", "warning", "failed", "skipped"]
    detail: str
    fix: str | None = None

    @classmethod
    def of(cls, check: str, error: VouchError) -> Self:
        """Such an error names its cause, and ends with its cure."""
        message = str(error)
        if parts := _CURE.fullmatch(message):
            return cls(check, "failed", detail=parts[1], fix=parts[2])
        return cls(check, "failed", detail=message, fix=message)
