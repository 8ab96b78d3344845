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
        parts = _CURE.fullmatch(str(error))
        return cls(check, "failed", *(parts.groups() if parts else (str(error), str(error))))
