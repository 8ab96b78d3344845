"""Who may replace or remove a document. No person means the terminal."""

from bot.chat.features.documents import phrases
from ingestion.index import TERMINAL
from rag_engine.audience import Identity
from rag_engine.knowledge import Document


def why_not_removable(document: Document, person: Identity | None, *, admin: bool) -> str | None:
    if person and document.owner != person.key and not admin:
        return phrases.NOT_OWNER.format(title=document.title)
    return None


def is_own_upload(document: Document, person: Identity | None) -> bool:
    """Whether a file that they send can be its next version. A link or a path is brought up to date where it lies."""
    if document.source.startswith("/") or "://" in document.source:
        return False
    if person:
        return document.origin.startswith(f"{person.key} in ")
    return document.origin == TERMINAL
