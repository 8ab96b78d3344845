"""An answer as a series of claims, each with the sentences that it cites."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from rag_engine.answer import Citation, Draft
from rag_engine.language.links import without_links
from rag_engine.language.sentences import units
from rag_engine.language.terms import terms
from rag_engine.passage import Passage


@dataclass(frozen=True)
class Support:
    passage: Passage
    start: int
    end: int

    @classmethod
    def at(cls, passages: Sequence[Passage], index: int, first: int, end: int) -> Self | None:
        """Sentences `first` to `end` of a passage, or None if there are no such sentences."""
        found = units(passages[index].text) if 0 <= index < len(passages) else []
        return cls(passages[index], found[first].start, found[end - 1].end) if 0 <= first < end <= len(found) else None

    @classmethod
    def closest(cls, passages: Sequence[Passage], index: int, claim: str) -> Self | None:
        """For a citation of a whole passage, the sentence that has most in common with the claim."""
        if not 0 <= index < len(passages):
            return None
        wanted = set(terms(claim))
        best = max(units(passages[index].text), key=lambda unit: len(wanted.intersection(terms(unit.text))))
        return cls(passages[index], best.start, best.end)


@dataclass(frozen=True)
class Claim:
    text: str
    supports: tuple[Support, ...] = ()
    miscited: bool = False
    """It cites something that does not exist."""

    @classmethod
    def citing(cls, text: str, found: Sequence[Support | None]) -> Self:
        return cls(text, tuple(filter(None, found)), None in found)


def cited_passages(claims: Iterable[Claim]) -> list[Passage]:
    """In the order of their first citation."""
    return list(dict.fromkeys(support.passage for claim in claims for support in claim.supports))


def with_markers(text: str, numbers: Iterable[int]) -> str:
    body = text.rstrip()
    # On the line of a closing fence, a marker would keep the fence open.
    gap = "\n" if body.endswith("```") else " "
    markers = " ".join(f"[{number}]" for number in sorted(set(numbers)))
    return f"{body}{gap}{markers}{text[len(body) :]}" if markers else text


def assemble(claims: Sequence[Claim]) -> Draft:
    """The answer's text, with one numbered citation for each passage and no link that is not in one."""
    passages = cited_passages(claims)
    text = "".join(with_markers(c.text, [passages.index(s.passage) + 1 for s in c.supports]) for c in claims)
    citations = []
    for passage in passages:
        spans = [support for claim in claims for support in claim.supports if support.passage == passage]
        citations.append(Citation.of(passage, passage.text[min(s.start for s in spans) : max(s.end for s in spans)]))
    known = " ".join(f"{passage.url or ''} {passage.text}" for passage in passages)
    return Draft(text=without_links(text.strip(), known), markdown=True, citations=citations)
