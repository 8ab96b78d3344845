"""The global layer. Communities are formed for each reader from what that reader may see, and none is stored."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable
from typing import Any

import numpy as np
from async_lru import alru_cache
from pgvector import HalfVector

from rag_engine.knowledge.scope import NOT_SUPERSEDED, Scope
from rag_engine.knowledge.superseded import STANDING_COLUMNS, standing_passage
from rag_engine.knowledge.unembedded import any_unembedded
from rag_engine.knowledge.vector_index import VectorIndex
from rag_engine.passage import Passage
from rag_engine.retrieval.clusters import KEY_DOCUMENTS, Cluster, Node, cluster, cluster_by_folder
from rag_engine.retrieval.results import Community
from rag_engine.retrieval.subjects import Selection, versions_about
from rag_engine.store.database import Database

_PASSAGES = 6
_FEW_DOCUMENTS = 6

_NODES = """
SELECT v.id, v.title, d.source, CASE WHEN %(by_section)s THEN p.headings[1] END AS section,
    avg(e.embedding) AS vector, min(p.id) AS first, max(p.id) AS last
FROM versions v JOIN documents d ON d.id = v.document_id JOIN passages p ON p.version_id = v.id
JOIN vectors e ON (e.document_id, e.hash, e.embedder_id) = (v.document_id, p.hash, %(index)s)
WHERE v.id = ANY (%(versions)s) GROUP BY 1, 2, 3, 4 ORDER BY first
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
    SELECT {STANDING_COLUMNS} FROM readable_versions(%(audiences)s::text[], %(as_of)s::timestamptz) v
    JOIN documents d ON d.id = v.document_id JOIN passages p ON p.version_id = v.id
    JOIN vectors e ON (e.document_id, e.hash, e.embedder_id) = (d.id, p.hash, %(index)s)
    WHERE v.id = version AND (section IS NULL OR p.headings[1] = section) AND {NOT_SUPERSEDED}
    ORDER BY length(p.text) < 100, e.embedding <#> centre, p.id LIMIT 1
) found ORDER BY n
"""


ClusterVersions = Callable[[Database, int, Selection], Awaitable[list[Cluster]]]


def cluster_cache() -> ClusterVersions:
    """Versions never change, so an entry cannot go stale."""
    return alru_cache(maxsize=4, ttl=3600)(_cluster_versions)


async def find_communities(
    db: Database, index: VectorIndex, cluster_versions: ClusterVersions, question: str, scope: Scope
) -> list[Community]:
    """The largest communities among the documents that the question is about."""
    selection = await versions_about(db, scope, question)
    if not selection.versions:
        return []
    if await any_unembedded(db, selection.versions):  # What is found without them must not be kept.
        cluster_versions = _cluster_versions
    clusters = await cluster_versions(db, index.id, selection)
    chosen = [(number, node) for number, each in enumerate(clusters) for node in each.nodes[:_PASSAGES]]
    parameters = {
        "index": index.id,
        "versions": [node.version for _, node in chosen],
        "sections": [node.section for _, node in chosen],
        "centres": [HalfVector(clusters[number].centre) for number, _ in chosen],
    }
    passages = defaultdict(list)
    for row in await db.all(_REPRESENTATIVES, scope.parameters | parameters):
        number, _ = chosen[row["n"] - 1]
        if passage := standing_passage(row):
            passages[number].append(passage)
    return [_community(clusters[number], found) for number, found in passages.items()]


async def _cluster_versions(db: Database, index_id: int, selection: Selection) -> list[Cluster]:
    versions = list(selection.versions)
    parameters = {"versions": versions, "index": index_id, "by_section": len(versions) < _FEW_DOCUMENTS}
    rows = await db.all(_NODES, parameters)
    if not rows:
        return []
    name_rows = defaultdict(list)
    for row in await db.all(_NAMES, parameters):
        name_rows[row["version_id"]].append(row)

    def group() -> list[Cluster]:
        nodes = [_node(row, name_rows[row["id"]]) for row in rows]
        if selection.has_subject or parameters["by_section"]:
            return cluster(nodes)
        return cluster_by_folder(nodes) or cluster(nodes)

    return await asyncio.to_thread(group)


def _node(row: dict[str, Any], name_rows: list[dict[str, Any]]) -> Node:
    names: dict[str, str] = {}
    for part in name_rows:
        if part["passage"] is None or row["first"] <= part["passage"] <= row["last"]:
            names |= part["names"]
    vector = row["vector"].to_numpy().astype(np.float32)
    return Node(row["id"], row["section"], row["title"], row["source"], vector, names)


def _community(found: Cluster, passages: list[Passage]) -> Community:
    key_versions = [node.version for node in found.nodes[:KEY_DOCUMENTS]]
    label = found.label
    # A label draws on the key documents. One that is overruled gives no passage, so no answer would record it.
    if key_versions != [passage.version_id for passage in passages[:KEY_DOCUMENTS]]:
        label = passages[0].title
    return Community(label, len({node.version for node in found.nodes}), passages)
