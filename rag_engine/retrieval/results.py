"""What a search finds."""

from dataclasses import dataclass, field
from typing import Any

from pgvector import HalfVector

from rag_engine.knowledge.scope import Scope
from rag_engine.models.runtime import Vector
from rag_engine.passage import Passage
from rag_engine.retrieval.query import Query
from rag_engine.retrieval.replacements import Replaced


@dataclass(frozen=True)
class Hit:
    passage: Passage
    score: float
    """From 0 to 1, relative to the other passages of this search."""
    bm25: float
    similarity: float
    logit: float | None = None
    """The cross-encoder's verdict, if it was asked."""
    via: Passage | None = None
    """The passage from which the graph led here."""
    replaces: tuple[Replaced, ...] = ()
    """What statements of it have superseded, by whose words it ranks too."""
    favoured: bool = False
    """It is from a preferred document, and answers about as well as any."""

    def is_rival_of(self, other: "Hit") -> bool:
        """Another document is one, unless it was found only as the same subject's old or new words."""
        own, theirs = self.passage.document_id, other.passage.document_id
        is_replaced = own in {one.document for one in other.replaces} or theirs in {
            one.document for one in self.replaces
        }
        return own != theirs and not is_replaced


@dataclass(frozen=True)
class Community:
    label: str
    documents: int
    passages: list[Passage]
    """One from each of its most typical documents, the most typical first."""


@dataclass(frozen=True)
class Probe:
    """The question, as the first stage has prepared it."""

    scope: Scope
    index: int
    vector: Vector | None
    weights: dict[str, float]

    @property
    def parameters(self) -> dict[str, Any]:
        vector = None if self.vector is None else HalfVector(self.vector)
        return self.scope.parameters | {"index": self.index, "vector": vector}


@dataclass(frozen=True, eq=False)  # Compared by identity, by which its sentences are cached.
class Results:
    query: Query
    """In the documents' words."""
    hits: list[Hit]
    """Every candidate, best first."""
    weights: dict[str, float]
    """How much each of the query's terms counts."""
    direct: list[Hit] = field(default_factory=list)
    """As passage search alone ranks them, which is what confidence was fitted on."""
    linked: list[Hit] = field(default_factory=list)
    communities: list[Community] = field(default_factory=list)
    failed: list[str] = field(default_factory=list)
    """The layers that the search had to do without."""
    lacks_vectors: bool = False
    """Some passages that it may read are not embedded yet, so it has missed any that share no word with the query."""
