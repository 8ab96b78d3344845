"""Asks Claude for the text of pictures, one call for each."""

import logging
import re
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field

from ingestion.content import NO_TEXT
from rag_engine.answer import Usage
from rag_engine.concurrency import for_each
from rag_engine.language.text import clean
from rag_engine.models.claude import Claude, read_prompt, text_of
from rag_engine.models.claude_failures import Declined, ModelError

log = logging.getLogger(__name__)
_FAILURES_BEFORE_STOPPING = 3
_FENCED = re.compile(r"(?s)```(?:markdown|md)\n(.*)\n```")
_BUDGET_SPENT = "Today's tokens for Claude are spent. Add it again tomorrow, or raise VOUCH_DAILY_TOKENS."


@dataclass
class Replies:
    """By page. Each is in one of these."""

    markdown: dict[int, str] = field(default_factory=dict)
    unreadable: dict[int, str] = field(default_factory=dict)
    """Why asking again would not help."""
    failed: dict[int, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Transcriber:
    claude: Callable[[], Awaitable[Claude | None]]
    budget_notice: Callable[[], Awaitable[str | None]]
    """Gives something if today's tokens are spent."""
    spend: Callable[[Usage], Awaitable[None]]

    async def transcribe(self, pictures: Mapping[int, str], usage: Usage, *, for_admin: bool) -> Replies:
        """The pictures are JPEG files in base64."""
        claude = await self.claude()
        assert claude  # Without a key, no reader renders any.
        replies = Replies()
        if await self.budget_notice():
            return Replies(failed=dict.fromkeys(pictures, _BUDGET_SPENT))

        async def read(page: int) -> None:
            if len(replies.failed) >= _FAILURES_BEFORE_STOPPING:
                replies.failed[page] = next(iter(replies.failed.values()))
                return
            try:
                text = await _ask(claude, pictures[page], usage)
            except ModelError as error:
                log.warning("Claude did not read a picture: %s", error)
                if isinstance(error, Declined) or "max_tokens" in error.cause:
                    replies.unreadable[page] = f"Claude gave no transcript ({error.cause}). Add the original."
                else:
                    cure = (for_admin and error.cure) or "Add it again later."
                    replies.failed[page] = f"Claude failed ({error.cause}). {cure}"
            else:
                if text == "NO_TEXT":
                    replies.unreadable[page] = NO_TEXT
                else:
                    replies.markdown[page] = text

        await for_each(sorted(pictures), read)
        await self.spend(usage)
        return replies


async def _ask(claude: Claude, picture: str, usage: Usage) -> str:
    image = {"type": "image", "source": {"type": "base64", "media_type": "image/jpeg", "data": picture}}
    turn = {"role": "user", "content": [image, {"type": "text", "text": "Transcribe this page."}]}
    system = read_prompt(__file__, "transcriber.txt")
    reply = await claude.send(usage, model=claude.settings.writer_model, system=system, messages=[turn])
    text = clean(text_of(reply)).strip()
    if not text:
        raise ModelError("an empty reply")
    fenced = _FENCED.fullmatch(text)
    return fenced[1] if fenced else text
