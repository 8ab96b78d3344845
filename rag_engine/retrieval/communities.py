"""The global layer. Communities are formed for each reader from what that reader may see, and none is stored."""

import asyncio
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from rag_engine.expiring import Expiring
from rag_engine.knowledge.scope import NOT_SUPERSEDED, PASSAGE_COLUMNS, Scope
from rag_engine.knowledge.vector_index import VectorIndex, vector_literal
from rag_engine.language.text import digest
from rag_engine.passage import Passage
from rag_engine.retrieval.clusters import KEY_DOCUMENTS, Cluster, Node, cluster
from rag_engine.retrieval.search import Community
from rag_engine.retrieval.subjects import versions_about
from rag_engine.store.database import Database

_MAX_COMMUNITIES, _PASSAGES = 8, 6
_FEW_DOCUMENTS = 6

_NODES = """
SELECT v.id, v.title, CASE WHEN %(by_section)s THEN p.headings[1] END AS section,
    avg(e.embedding)::text AS vector, min(p.id) AS first, max(p.id) AS last
FROM versions v JOIN passages p ON p.version_id = v.id
JOIN vectors e ON (e.document_id, e.hash, e.embedder_id) = (v.document_id, p.hash, %(index)s)
WHERE v.id = ANY (%(versions)s) GROUP BY 1, 2, 3 ORDER BY first
"""

_NAMES = """
SELECT version_id, jsonb_object_agg(key, name) AS names, CASE WHEN %(by_section)s THEN passage END AS passage FROM (
    SELECT version_id, passage_id AS passage, key, name FROM mentions WHERE version_id = ANY (%(versions)s)
    UNION ALL SELECT version_id, first_passage, key, name FROM entities WHERE version_id = ANY (%(versions)s)
    ORDER BY name
) named GROUP BY 1, 3
"""

# A passage that is only a heading or a stub represents nothing.
_REPRESENTATIVES = f"""
SELECT n, found.* FROM unnest(%(versions)s::bigint[], %(sections)s::text[], %(centres)s::halfvec[])
    WITH ORDINALITY t (version, section, centre, n),
LATERAL (
    SELECT {PASSAGE_COLUMNS} FROM readable_versions(%(audiences)s::text[], %(as_of)s::timestamptz) v
    JOIN documents d ON d.id = v.document_id JOIN passages p ON p.version_id = v.id
    JOIN vectors e ON (e.document_id, e.hash, e.embedder_id) = (d.id, p.hash, %(index)s)
    WHERE v.id = version AND (section IS NULL OR p.headings[1] = section) AND {NOT_SUPERSEDED}
    ORDER BY length(p.text) < 100, e.embedding <#> centre, p.id LIMIT 1
) found ORDER BY n
"""


@dataclass(frozen=True)
class Communities:
    db: Database
    index: VectorIndex
    known: Expiring[list[Cluster]]
    """By the versions that were clustered. Versions never change, so an entry cannot go stale."""

    async def about(self, question: str, scope: Scope) -> list[Community]:
        """The largest communities among the documents that the question is about."""
        if not (versions := await versions_about(self.db, scope, question)):
            return []
        key = digest(repr((self.index.id, versions))).hex()
        clusters = (await self.known.get(key, lambda: self._cluster(versions)))[:_MAX_COMMUNITIES]
        chosen = [(number, node) for number, each in enumerate(clusters) for node in each.nodes[:_PASSAGES]]
        given = {
            "index": self.index.id,
            "versions": [node.version for _, node in chosen],
            "sections": [node.section for _, node in chosen],
            "centres": [vector_literal(clusters[number].centre) for number, _ in chosen],
        }
        passages = defaultdict(list)
        for row in await self.db.all(_REPRESENTATIVES, scope.parameters | given):
            passages[chosen[row["n"] - 1][0]].append(Passage(**row))
        return [_community(clusters[number], found) for number, found in passages.items()]

    async def _cluster(self, versions: list[int]) -> list[Cluster]:
        given = {"versions": versions, "index": self.index.id, "by_section": len(versions) < _FEW_DOCUMENTS}
        rows, named = await self.db.all(_NODES, given), defaultdict(list)
        for row in await self.db.all(_NAMES, given):
            named[row["version_id"]].append(row)

        def nodes() -> list[Node]:
            return [
                Node(
                    row["id"],
                    row["section"],
                    row["title"],
                    np.array(row["vector"][1:-1].split(","), dtype=np.float32),
                    {
                        key: name
                        for part in named[row["id"]]
                        if row["first"] <= (part["passage"] or row["first"]) <= row["last"]
                        for key, name in part["names"].items()
                    },
                )
                for row in rows
            ]

        return await asyncio.to_thread(lambda: cluster(nodes())) if rows else []


def _community(found: Cluster, passages: list[Passage]) -> Community:
    # A label draws on the key documents. One that is overruled gives no passage, so no answer would record it.
    same = [node.version for node in found.nodes[:KEY_DOCUMENTS]] == [p.version_id for p in passages[:KEY_DOCUMENTS]]
    return Community(found.label if same else passages[0].title, len({node.version for node in found.nodes}), passages)
