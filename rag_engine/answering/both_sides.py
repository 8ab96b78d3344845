"""Shows both sides when something that an answer cites is contradicted by its other evidence."""

import re
from collections.abc import Iterator, Sequence

from rag_engine.answer import Citation, Draft
from rag_engine.answering.confidence import UNCHECKED
from rag_engine.answering.inquiry import Inquiry
from rag_engine.knowledge.conflicts.find import MAX_CONFLICTS, Pair
from rag_engine.knowledge.conflicts.records import both_hold
from rag_engine.knowledge.conflicts.statements import Statement, contradictions, statements_in
from rag_engine.language.phrases import phrase
from rag_engine.passage import Passage

_MARKDOWN = re.compile(r"[\\`*_\[\]<>~|&#]")


async def with_both_sides(
    inquiry: Inquiry, draft: Draft, chance: float, evidence: Sequence[Passage]
) -> tuple[Draft, float]:
    """The draft and its confidence, unchanged unless the evidence disagrees."""
    pairs = [pair for pair in _disputed(draft, evidence) if not await both_hold(inquiry.db, pair)][:MAX_CONFLICTS]
    if not pairs:
        return draft, chance
    sides = {(side.passage.document_id, side.text): side for pair in pairs for side in pair}
    inquiry.note("conflict", f"{len(sides)} statements disagree")
    citations, lines = [*draft.citations], []
    lead, *quotes = [draft.text] if draft.markdown else draft.text.split("\n\n")
    for side in sides.values():
        if not any(_cites(citation, side) for citation in citations):
            citations.append(Citation.of(side.passage, side.unit.text))
        number = next(n for n, citation in enumerate(citations, 1) if _cites(citation, side))
        text = _MARKDOWN.sub(r"\\\g<0>", side.text) if draft.markdown else side.text
        # A quote that holds the statement moves under the label, so that nothing is said twice.
        quoted = (quote for quote in quotes if quote.startswith("“") and quote.endswith(f"” [{number}]"))
        lines.append(next((quote for quote in quoted if text in quote), f"“{text}” [{number}]"))
    label = phrase("disagreement", inquiry.question)
    text = "\n\n".join([lead, *(quote for quote in quotes if quote not in lines), label, *dict.fromkeys(lines)])
    evidence_ids = draft.evidence | {document for document, _ in sides}
    shown = draft.model_copy(update={"text": text, "citations": citations, "evidence": evidence_ids})
    return shown, min(chance, UNCHECKED)


def _disputed(draft: Draft, evidence: Sequence[Passage]) -> Iterator[Pair]:
    statements = {passage: statements_in(passage) for passage in evidence}
    for passage, own in statements.items():
        for cited in (s for s in own if any(_cites(citation, s) for citation in draft.citations)):
            for other, theirs in statements.items():
                if other.document_id != passage.document_id:
                    yield from ((cited, against) for against in contradictions(cited, own, theirs))


def _cites(citation: Citation, statement: Statement) -> bool:
    passage = statement.passage
    same_place = (citation.version_id, citation.headings) == (passage.version_id, passage.headings)
    return same_place and statement.unit.text in citation.quote
