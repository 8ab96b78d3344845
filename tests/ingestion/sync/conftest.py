import pytest

from ingestion.index import Placement
from ingestion.sync import records
from rag_engine.audience import Viewer
from rag_engine.knowledge.documents import document_text, list_documents


class Synced:
    """One source, and the documents that it has put in the library."""

    def __init__(self, services, source):
        self.services, self.id, self.origin = services, source.id, source.placement.origin

    async def sync(self, **options):
        return await self.services.syncer.sync(self.id, **options)

    async def documents(self):
        return [d for d in await list_documents(self.services.db, Viewer.everything()) if d.origin == self.origin]

    async def texts(self):
        db, everything = self.services.db, Viewer.everything()
        return sorted([await document_text(db, everything, document.id) for document in await self.documents()])


@pytest.fixture
def add(services):
    async def add(kind, location, page_limit=None, using=services, **placement):
        async with services.db.transaction() as connection:
            source = await records.save_source(
                connection, kind, str(location), Placement(**placement), None, page_limit
            )
        return Synced(using, source)

    return add
