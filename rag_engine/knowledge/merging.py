"""Makes one document of two that were stored for the same file, and keeps all that cites either."""

from uuid import UUID

from rag_engine.knowledge.documents import record_access_change
from rag_engine.store.database import Connection

_STATEMENTS = (
    "SELECT FROM documents WHERE id IN (%(kept)s, %(twin)s) ORDER BY id FOR UPDATE",
    "UPDATE contents SET reading = NULL WHERE version_id IN (SELECT id FROM versions WHERE document_id = %(twin)s)",
    # Like corrected versions, they are never in force, and stay for the answers that cite them.
    "UPDATE versions SET document_id = %(kept)s, ended_at = effective_at, awaited = false WHERE document_id = %(twin)s",
    "INSERT INTO vectors SELECT %(kept)s, hash, embedder_id, embedding FROM vectors WHERE document_id = %(twin)s "
    "ON CONFLICT DO NOTHING",
    "UPDATE answers SET evidence = array_remove(array_remove(evidence, %(twin)s), %(kept)s) || %(kept)s "
    "WHERE evidence @> ARRAY[%(twin)s]",
    "UPDATE verified SET documents = array_remove(array_remove(documents, %(twin)s), %(kept)s) || %(kept)s "
    "WHERE documents @> ARRAY[%(twin)s]",
    "UPDATE verified SET uncited = array_replace(uncited, %(twin)s, %(kept)s) WHERE uncited @> ARRAY[%(twin)s]",
    "UPDATE conflicts SET new_document = %(kept)s WHERE new_document = %(twin)s AND old_document <> %(kept)s",
    "UPDATE conflicts SET old_document = %(kept)s WHERE old_document = %(twin)s AND new_document <> %(kept)s",
    "UPDATE conflict_places SET document_id = %(kept)s WHERE document_id = %(twin)s",
    "UPDATE superseded SET document_id = %(kept)s WHERE document_id = %(twin)s AND by_document_id <> %(kept)s",
    "UPDATE superseded SET by_document_id = %(kept)s WHERE by_document_id = %(twin)s AND document_id <> %(kept)s",
    "UPDATE documents SET tags = (SELECT tags FROM documents WHERE id = %(twin)s) || tags WHERE id = %(kept)s",
    "UPDATE documents SET prominence = (SELECT prominence FROM documents WHERE id = %(twin)s) "
    "WHERE id = %(kept)s AND prominence = 'normal'",
    "DELETE FROM documents WHERE id = %(twin)s",
)


async def merge_documents(connection: Connection, kept: UUID, twin: UUID) -> None:
    for statement in _STATEMENTS:
        await connection.execute(statement, {"kept": kept, "twin": twin})
    await record_access_change(connection, kept)
