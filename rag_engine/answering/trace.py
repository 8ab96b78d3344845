"""The record of what has been done for one question."""

import logging
import time
from collections.abc import Awaitable, Sequence
from typing import TypeVar
from uuid import UUID

from rag_engine.answer import Citation, PassedOver, Step, Usage, WhyNot
from rag_engine.models.claude_failures import Declined, ModelError
from rag_engine.passage import Passage

log = logging.getLogger(__name__)
T = TypeVar("T")
_MOST_PASSED_OVER = 3


class Trace:
    def __init__(self, most_passed_over: int | None = None) -> None:
        self._most_passed_over = most_passed_over or _MOST_PASSED_OVER
        self.steps: list[Step] = []
        self.usage = Usage()
        self.shown: set[UUID] = set()
        """The documents that a model has seen, and that its words may therefore draw on."""
        self.declined = False
        """Whether Claude has declined any call about this question."""
        self._found: dict[Passage, WhyNot] = {}
        self._started = self._last_noted = time.monotonic()

    def note(self, name: str, detail: str) -> None:
        now = time.monotonic()
        self.steps.append(Step(step=name, detail=detail, seconds=round(now - self._last_noted, 3)))
        self._last_noted = now

    def note_shown(self, passages: Sequence[Passage]) -> None:
        self.shown.update(passage.document_id for passage in passages)

    def note_found(self, passages: Sequence[Passage], unless_cited: WhyNot) -> None:
        """A later step has looked more closely, so its reason replaces an earlier one."""
        self._found |= dict.fromkeys(passages, unless_cited)

    def passed_over(self, citations: Sequence[Citation]) -> list[PassedOver]:
        """The best of what was found, one passage for each section that is not cited."""
        seen = {(cited.version_id, cited.headings) for cited in citations}
        passed = []
        for passage, reason in self._found.items():
            if (section := (passage.version_id, passage.headings)) not in seen:
                seen.add(section)
                passed.append(PassedOver(passage=passage.id, reason=reason))
        return passed[: self._most_passed_over]

    def note_failure(self, name: str, error: ModelError) -> None:
        log.warning("Claude failed at the %s step: %s", name, error)
        self.note(name, f"failed: {error.cause}")
        if isinstance(error, Declined):
            self.declined = True

    async def attempt(self, name: str, call: Awaitable[T]) -> T | None:
        """The call's result, or None if Claude failed."""
        try:
            return await call
        except ModelError as error:
            self.note_failure(name, error)
            return None

    def total_usage(self) -> Usage:
        return self.usage.model_copy(update={"seconds": round(time.monotonic() - self._started, 3)})
