"""What the terminal and the console say once a document is hidden, preferred, or neither any more."""

from bot.chat.phrases import count_of
from rag_engine.audience import Viewer
from rag_engine.knowledge import Document, Prominence, count_verified_citing
from rag_engine.store import Database

_OUTCOMES: dict[Prominence, str] = {
    "hidden": "“{title}” is now hidden from answers.",
    "normal": "“{title}” is now used like any other document.",
    "preferred": "“{title}” is now preferred wherever it answers about as well as another document.",
}


async def describe_change(db: Database, viewer: Viewer, document: Document, prominence: Prominence) -> str:
    outcome = _OUTCOMES[prominence].format(title=document.title)
    if prominence == "hidden" and (citing := await count_verified_citing(db, viewer, document.id)):
        return f"{outcome} Until you undo that, Vouch also holds back {count_of(citing, 'verified answer')} citing it."
    return outcome
