"""Groups documents into communities, by the names and links that they share and by how alike they read."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from rag_engine.knowledge.graph.addresses import MARK
from rag_engine.language.names import key_of
from rag_engine.language.terms import STOP_WORDS
from rag_engine.models.encoders import unit
from rag_engine.models.runtime import Vector

_NEIGHBOURS = 5
_MAX_SHARED = 30
_MIN_SIMILARITY = 0.05
_BLOCK = 500
_LABEL_NAMES = 3
KEY_DOCUMENTS = 3


@dataclass(frozen=True)
class Node:
    """A document or, where there are few, one of its sections."""

    version: int
    section: str | None
    title: str
    vector: Vector
    names: dict[str, str]
    """By key: what it is about, mentions and links to."""


@dataclass(frozen=True)
class Cluster:
    label: str
    nodes: list[Node]
    """The most typical first."""
    centre: Vector


def cluster(nodes: Sequence[Node]) -> list[Cluster]:
    """The largest first. The same nodes always give the same clusters."""
    import networkx  # Slow to import, and few questions need it.

    vectors = np.array([unit(node.vector) for node in nodes])
    centred = np.array([unit(vector) for vector in vectors - vectors.mean(axis=0)])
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
    for group in sorted(map(sorted, groups), key=lambda group: (-len(group), group)):
        centre = unit(centred[group].mean(axis=0))
        subgraph = graph.subgraph(group)
        typicality = {n: float(centred[n] @ centre) * (1 + subgraph.degree(n, weight="weight")) for n in group}
        group.sort(key=lambda n: -typicality[n])
        members = [nodes[n] for n in group]
        label = _label([words[n] for n in group], everywhere) or members[0].section or members[0].title
        clusters.append(Cluster(label, members, unit(vectors[group].mean(axis=0))))
    return clusters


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


def _label(members: list[dict[str, str]], everywhere: Counter[str]) -> str:
    """Names that many members have and few others do. They come from the key documents, which an answer cites."""
    inside = Counter(key for own in members for key in own)
    names = {key: name for own in members[:KEY_DOCUMENTS] for key, name in own.items() if inside[key] > 1}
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
