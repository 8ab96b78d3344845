"""The App Home tab."""

from typing import Any

from bot.chat.overview import LISTED, NO_REVIEWS, Overview
from bot.chat.uploads import describe_audience
from bot.slack import mrkdwn
from bot.slack.blocks import Block, label, section
from rag_engine.language.text import shorten

_NO_DOCUMENTS = "You have added none. Send me a file, or use `/vouch ingest`."
_COMMANDS = "`/vouch docs` lists all that you can read, and `/vouch help` says what else I do."


def home_view(overview: Overview) -> dict[str, Any]:
    reviews = [_line(one.question, one.url, one.role) for one in overview.reviews]
    documents = [
        _line(shorten(one.title, 150), one.url, f"for {describe_audience(one.audience)}, id {str(one.id)[:8]}")
        for one in overview.documents[:LISTED]
    ]
    blocks = [
        *_listing("Open reviews", reviews, overview.open_reviews, NO_REVIEWS),
        {"type": "divider"},
        *_listing("Your documents", documents, len(overview.documents), _NO_DOCUMENTS),
        section(_COMMANDS),
    ]
    return {"type": "home", "blocks": blocks}


def _listing(title: str, lines: list[str], count: int, nothing: str) -> list[Block]:
    more = [f"…and {count - len(lines)} older."] if count > len(lines) else []
    texts = mrkdwn.pack([*lines, *more] or [nothing], "\n")
    return [{"type": "header", "text": label(f"{title} ({count})" if count else title)}, *map(section, texts)]


def _line(name: str, url: str | None, detail: str) -> str:
    return f"• {mrkdwn.link(url, name) if url else mrkdwn.literal(name)} ({mrkdwn.escape(detail)})"
