"""A question with its typos mended, and the documents' names for what it names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rag_engine.knowledge.scope import Scope
from rag_engine.retrieval.vocabulary import acronyms, glossary, typos
from rag_engine.retrieval.vocabulary.keys import Span, key_of, spans
from rag_engine.retrieval.vocabulary.usage import uses
from rag_engine.store.database import Connection, Database

_MOST_PHRASES = 12


@dataclass(frozen=True)
class Wording:
    spelt: str
    """The question with its typos mended."""
    synonyms: Mapping[str, Sequence[str]]
    """For each phrase of `spelt`, its other names that the readable documents use, the most used first."""
    text: str
    """`spelt`, with the best other name for each phrase that the documents use less than that name.

    The name follows the phrase in brackets, or takes its place if the documents never use the phrase.
    """


async def reword(db: Database, scope: Scope, question: str) -> Wording:
    async with db.searching() as connection:
        candidates = spans(question)
        listed = await glossary.other_names(connection, candidates)
        known = {offset for span in listed for offset in range(span.start, span.end)}
        spelt = await typos.mend(connection, scope, question, known)
        if spelt != question:
            candidates = spans(spelt)
            listed = await glossary.other_names(connection, candidates)
        named = await _named(connection, scope, candidates, listed)
        used = await uses(connection, scope, [name for span in named for name in (span.text, *named[span])])

    synonyms = {}
    replacements = {}
    said = {span.key for span in candidates}
    for span, names in named.items():
        if in_use := sorted((name for name in names if name in used), key=lambda name: -used[name]):
            synonyms[span.text] = in_use
            best = in_use[0]
            if used[best] > used.get(span.text, 0) and key_of(best) not in said:
                replacements[span] = f"{span.text} ({best})" if span.text in used else best
                said.add(key_of(best))
    text = spelt
    for span, replacement in reversed(replacements.items()):
        text = text[: span.start] + replacement + text[span.end :]
    return Wording(spelt, synonyms, text)


async def _named(
    connection: Connection, scope: Scope, candidates: list[Span], listed: dict[Span, list[str]]
) -> dict[Span, list[str]]:
    """The phrases that have other names, in order. Of two that overlap, the first or else the longer counts."""
    learnt = await acronyms.other_names(connection, scope, candidates)
    named: dict[Span, list[str]] = {}
    end = 0
    for span in candidates:
        names = listed.get(span, []) + learnt.get(span, [])
        if names and span.start >= end and len(named) < _MOST_PHRASES:
            named[span] = list({key_of(name): name for name in names}.values())
            end = span.end
    return named
