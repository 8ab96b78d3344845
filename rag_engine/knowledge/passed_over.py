"""Names the passages that an answer passed over, for those who may read them today."""

from rag_engine.answer import Answer, WhyNot
from rag_engine.audience import Viewer
from rag_engine.knowledge.superseded import STANDING_COLUMNS, standing_passages
from rag_engine.passage import Passage
from rag_engine.store.database import Database

_READABLE = f"""
SELECT {STANDING_COLUMNS} FROM passages p JOIN readable_history(%(audiences)s::text[]) v ON v.id = p.version_id
JOIN documents d ON d.id = v.document_id WHERE p.id = ANY (%(ids)s::bigint[])
"""


async def passed_over(db: Database, answer: Answer, viewer: Viewer, *others: Viewer) -> dict[str, WhyNot]:
    """The reason for each, by its title and headings. Every one of the viewers may read it."""
    return {one.label: reason for one, reason in (await passages_passed_over(db, answer, viewer, *others)).items()}


async def passages_passed_over(db: Database, answer: Answer, viewer: Viewer, *others: Viewer) -> dict[Passage, WhyNot]:
    ids = [passed.passage for passed in answer.passed_over]
    found: dict[int, Passage] = {}
    for reader in (viewer, *others):
        rows = await db.all(_READABLE, {"audiences": reader.sql, "as_of": answer.as_of, "ids": ids})
        found = {passage.id: passage for passage in standing_passages(rows)}
        ids = list(found)
    return {found[passed.passage]: passed.reason for passed in answer.passed_over if passed.passage in found}
