"""An answer as a series of claims, each with the sentences that it cites."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from rag_engine.answer import Citation, Draft
from rag_engine.language.inline_links import LINK, without_targets
from rag_engine.language.links import without_links
from rag_engine.language.sentences import units
from rag_engine.language.terms import terms
from rag_engine.language.text import shorten
from rag_engine.passage import Passage


@dataclass(frozen=True)
class Support:
    passage: Passage
    start: int
    end: int

    @classmethod
    def at(cls, passages: Sequence[Passage], index: int, first: int, end: int) -> Self | None:
        """Sentences `first` to `end` of a passage, or None if there are no such sentences."""
        if not 0 <= index < len(passages):
            return None
        sentences = units(passages[index].text)
        if not 0 <= first < end <= len(sentences):
            return None
        return cls(passages[index], sentences[first].start, sentences[end - 1].end)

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
        return cls(text, tuple(filter(None, found)), miscited=None in found)


def quoted(claim: Claim) -> str:
    return f"“{shorten(without_targets(claim.text).strip(), 200)}”"


def cited_passages(claims: Iterable[Claim]) -> list[Passage]:
    """In the order of their first citation."""
    return list(dict.fromkeys(support.passage for claim in claims for support in claim.supports))


def with_markers(text: str, numbers: Iterable[int]) -> str:
    markers = " ".join(f"[{number}]" for number in sorted(set(numbers)))
    if not markers:
        return text
    body = text.rstrip()
    # On the line of a closing fence, a marker would keep the fence open.
    gap = "\n" if body.endswith("```") else " "
    return f"{body}{gap}{markers}{text[len(body) :]}"


def assemble(claims: Sequence[Claim]) -> Draft:
    """The answer's text, with one numbered citation for each passage and no link that is not in one."""
    passages = cited_passages(claims)
    text = ""
    for claim in claims:
        text += with_markers(claim.text, [passages.index(support.passage) + 1 for support in claim.supports])
    citations = []
    for passage in passages:
        spans = [support for claim in claims for support in claim.supports if support.passage == passage]
        start = min(span.start for span in spans)
        end = max(span.end for span in spans)
        citations.append(Citation.of(passage, passage.text[start:end]))
    # A target is set apart from its link, or the text that follows the bracket would pass for part of the address.
    texts = [LINK.sub(r"\g<label> \g<target> ", passage.text) for passage in passages]
    known = " ".join([*texts, *(passage.url or "" for passage in passages)])
    return Draft(text=without_links(text.strip(), known), markdown=True, citations=citations)
