"""A draft's quotes, each in the text around it, for a reviewer to hold the draft against."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from rag_engine.answer import Citation
from rag_engine.audience import Viewer
from rag_engine.knowledge import CitedSection, cited_section
from rag_engine.language import units, without_targets
from rag_engine.store import Database

_CHARACTERS = 900
_DOCUMENTS = """
SELECT v.id, v.document_id FROM versions v JOIN readable_documents(%s::text[]) d ON d.id = v.document_id
WHERE v.id = ANY (%s::bigint[])
"""


@dataclass(frozen=True)
class Evidence:
    citation: Citation
    document: UUID | None
    """A web page has none, and no section."""
    section: CitedSection | None

    @property
    def quote(self) -> str:
        return without_targets(self.citation.quote)

    @property
    def pieces(self) -> list[str]:
        """The section's text, in which every second piece is a quoted sentence."""
        text = without_targets(self.section.text) if self.section else ""
        sentences = [re.escape(unit.text) for unit in units(self.quote)]
        return re.split(f"({'|'.join(sentences)})", text) if sentences else [text]

    @property
    def is_marked(self) -> bool:
        """Whether the section shows the whole quote. After an edit it may not."""
        return {unit.text for unit in units(self.quote)} <= set(self.pieces[1::2])


async def evidence_of(
    db: Database, viewer: Viewer, citations: Sequence[Citation], as_of: datetime | None
) -> list[Evidence]:
    rows = await db.all(_DOCUMENTS, [viewer.sql, [cited.version_id for cited in citations]])
    documents = {row["id"]: row["document_id"] for row in rows}
    return [
        Evidence(
            cited, documents.get(cited.version_id), await cited_section(db, viewer, cited, _CHARACTERS, as_of=as_of)
        )
        for cited in citations
    ]
