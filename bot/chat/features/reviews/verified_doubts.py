"""What has happened in the documents to a verified answer that is suspended or needs a check."""

from dataclasses import dataclass, field

from bot.chat.features.reviews import phrases
from rag_engine.answer import Citation
from rag_engine.audience import Viewer
from rag_engine.knowledge import Dispute, Documents, Verified, open_disputes, winner_over
from rag_engine.language import shorten, without_targets
from rag_engine.store import Database


@dataclass(frozen=True)
class Doubts:
    disputes: list[Dispute] = field(default_factory=list)
    edits: list[tuple[Citation, Citation | None]] = field(default_factory=list)
    """Each quote that no longer stands, and what has taken its place."""


async def doubts_about(db: Database, viewer: Viewer, verified: Verified) -> Doubts:
    if not verified.needs_check:
        return Doubts()
    async with db.transaction() as connection:
        today = Documents(connection)
        edits = [
            (cited, now or await winner_over(connection, viewer, cited))
            for cited in verified.watched
            if (now := await today.successor(cited)) is not cited
        ]
    return Doubts(await open_disputes(db, viewer, verified.id), edits)


async def what_changed(db: Database, viewer: Viewer, verified: Verified) -> list[str]:
    """Why it is suspended or needs a check, with the old and the new text."""
    if not verified.needs_check:
        return []
    lines = [phrases.SUSPENSIONS.get(verified.state, phrases.BEARS_ON)]
    if verified.state == "expired" and verified.expires:
        lines = [phrases.EXPIRED_ON.format(day=verified.expires)]
    doubts = await doubts_about(db, viewer, verified)
    for dispute in doubts.disputes:
        lines.append(f"{dispute.statement.label} says: “{shorten(without_targets(dispute.statement.quote), 900)}”")
    for cited, successor in doubts.edits:
        lines.append(f"{cited.label} said: “{shorten(cited.quote, 900)}”")
        if not successor:
            lines.append("That text is gone.")
        elif successor.source == cited.source:
            lines.append(f"It now says: “{shorten(successor.quote, 900)}”")
        else:
            lines.append(f"{successor.label} has overruled that: “{shorten(successor.quote, 900)}”")
    return lines
