"""Groups documents into communities, by the names and links that they share and by how alike they read."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from rag_engine.knowledge.graph.addresses import MARK
from rag_engine.language.names import key_of
from rag_engine.language.terms import STOP_WORDS, jaccard, terms
from rag_engine.models.encoders import unit
from rag_engine.models.runtime import Vector
from rag_engine.retrieval.folders import by_folder

_NEIGHBOURS = 5
_MAX_SHARED = 30
_MIN_SIMILARITY = 0.05
_BLOCK = 500
_LABEL_NAMES = 2
_MAX_CLUSTERS = 8
_MAX_FOLDERS = 16
KEY_DOCUMENTS = 3


@dataclass(frozen=True)
class Node:
    """A document or, where there are few, one of its sections."""

    version: int
    section: str | None
    title: str
    source: str
    vector: Vector
    names: dict[str, str]
    """By key: what it is about, mentions and links to."""


@dataclass(frozen=True)
class Cluster:
    label: str
    nodes: list[Node]
    """The most typical first."""
    centre: Vector


def cluster_by_folder(nodes: Sequence[Node]) -> list[Cluster]:
    """The largest folders, or nothing if the documents are not filed by topic."""
    folders = by_folder([node.source for node in nodes])
    vectors, centred = _vectors(nodes)
    clusters = []
    for name in sorted(folders, key=lambda name: (-len(folders[name]), name))[:_MAX_FOLDERS]:
        group = folders[name]
        centre = centred[group].mean(axis=0)
        # A page that is named after its folder introduces it.
        order = {n: (jaccard(set(terms(name)), set(terms(nodes[n].title))), centred[n] @ centre) for n in group}
        members = [nodes[n] for n in sorted(group, key=order.__getitem__, reverse=True)]
        clusters.append(Cluster(_as_titles_write(name, members), members, unit(vectors[group].mean(axis=0))))
    return clusters


def _as_titles_write(name: str, members: Sequence[Node]) -> str:
    """A folder's name is often in lower case, even where it is "HR" or "18F"."""
    acronyms = {word.lower(): word for node in members for word in re.findall(r"\w{2,}", node.title) if word.isupper()}
    label = " ".join(acronyms.get(word, word) for word in name.split())
    return label[:1].upper() + label[1:]


def cluster(nodes: Sequence[Node]) -> list[Cluster]:
    """The largest ones, in order. The same nodes always give the same clusters."""
    import networkx  # Slow to import, and few questions need it.

    vectors, centred = _vectors(nodes)
    graph: networkx.Graph[int] = networkx.Graph()
    graph.add_nodes_from(range(len(nodes)))
    edges = _similarity_edges(centred) + _name_edges(nodes)
    graph.add_weighted_edges_from((one, other, weight) for (one, other), weight in edges.items())
    groups = [{number} for number in graph]
    if graph.edges:
        groups = networkx.community.louvain_communities(graph, seed=0)
    words = [_words(node) for node in nodes]
    everywhere = Counter(key for own in words for key in own)
    clusters = []
    for group in sorted(map(sorted, groups), key=lambda group: (-len(group), group))[:_MAX_CLUSTERS]:
        centre = unit(centred[group].mean(axis=0))
        subgraph = graph.subgraph(group)
        typicality = {n: float(centred[n] @ centre) * (1 + subgraph.degree(n, weight="weight")) for n in group}
        group.sort(key=lambda n: -typicality[n])
        members = [nodes[n] for n in group]
        label = _label([words[n] for n in group], everywhere, members) or members[0].section or members[0].title
        clusters.append(Cluster(label, members, unit(vectors[group].mean(axis=0))))
    return clusters


def _vectors(nodes: Sequence[Node]) -> tuple[Vector, Vector]:
    """As they are, and without what all of them have in common."""
    vectors = np.array([unit(node.vector) for node in nodes])
    return vectors, np.array([unit(vector) for vector in vectors - vectors.mean(axis=0)])


def _similarity_edges(centred: Vector) -> Counter[tuple[int, int]]:
    """From each node to its nearest neighbours."""
    edges = {}
    for start in range(0, len(centred), _BLOCK):
        for one, similarities in enumerate(centred[start : start + _BLOCK] @ centred.T, start):
            for other in map(int, np.argsort(-similarities)[: _NEIGHBOURS + 1]):
                if other != one and similarities[other] > _MIN_SIMILARITY:
                    edges[min(one, other), max(one, other)] = float(similarities[other])
    return Counter(edges)


def _name_edges(nodes: Sequence[Node]) -> Counter[tuple[int, int]]:
    """Between nodes that share a name, which counts for less the more nodes have it, and the more names they have."""
    nodes_by_name = defaultdict(list)
    for number, node in enumerate(nodes):
        for key in node.names:
            nodes_by_name[key].append(number)
    weights: defaultdict[tuple[int, int], float] = defaultdict(float)
    for group in nodes_by_name.values():
        if len(group) > min(_MAX_SHARED, len(nodes) / 2):
            continue
        for one, other in combinations(group, 2):
            mean_names = (len(nodes[one].names) * len(nodes[other].names)) ** 0.5
            weights[one, other] += 1 / (len(group) - 1) / mean_names
    return Counter({pair: min(weight, 0.5) for pair, weight in weights.items() if weight > 0.01})


def _words(node: Node) -> dict[str, str]:
    """What could name a cluster."""
    own = re.findall(r"[^\W\d_]{4,}", node.section or node.title)
    found = {key_of(word): word for word in own if word.lower() not in STOP_WORDS}
    return found | {key: name for key, name in node.names.items() if key and not key.startswith(MARK)}


def _label(members: list[dict[str, str]], everywhere: Counter[str], nodes: list[Node]) -> str:
    """Names that many members have and few others do. They come from the key documents, which an answer cites."""
    inside = Counter(key for own in members for key in own)
    names = {key: name for own in members[:KEY_DOCUMENTS] for key, name in own.items() if inside[key] > 1}
    # A name that no title has is often incidental, like a tool or a time zone.
    titled = {key_of(word) for node in nodes for word in re.findall(r"\w+", node.section or node.title)}
    names = {key: name for key, name in names.items() if titled.issuperset(key.split()[:1])} or names
    chosen: list[str] = []
    for key in sorted(names, key=lambda key: (-(inside[key] ** 2) / everywhere[key], -len(key), key)):
        distinctive = 2 * inside[key] > everywhere[key]
        if distinctive and not any(set(key.split()) & set(other.split()) for other in chosen):
            chosen.append(key)
        if len(chosen) == _LABEL_NAMES:
            break
    label = ", ".join(names[key] for key in chosen)
    if chosen and names[chosen[0]].islower():
        return label[:1].upper() + label[1:]
    return label
