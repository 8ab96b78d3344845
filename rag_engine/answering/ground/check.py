"""Checks a written answer, by code first and then by the small model."""

from collections.abc import Sequence

from rag_engine.answer import Draft
from rag_engine.answering.both_sides import with_both_sides
from rag_engine.answering.confidence import after_grounding
from rag_engine.answering.ground.checker import tells_true_from_false, unsupported_claims
from rag_engine.answering.ground.claims import Claim, assemble, cited_passages
from rag_engine.answering.ground.facts import problems
from rag_engine.answering.ground.nonsense import sign_of_nonsense
from rag_engine.answering.inquiry import Inquiry
from rag_engine.answering.research.memory import Memory
from rag_engine.answering.search import Evidence
from rag_engine.language.links import without_links
from rag_engine.language.phrases import phrase
from rag_engine.language.text import shorten
from rag_engine.models.claude import Claude
from rag_engine.passage import Passage
from rag_engine.retrieval.query import Query


async def find_flaws(inquiry: Inquiry, claude: Claude, query: Query, claims: list[Claim]) -> list[str] | None:
    """What the sources do not support, or None if the check could not be run or cannot be believed."""
    trace = inquiry.trace
    flaws = problems(claims, inquiry.question)
    if not flaws:
        stated = [claim.text.strip() for claim in claims if any(map(str.isalnum, claim.text))]
        call = unsupported_claims(claude, trace.usage, query.text, stated, cited_passages(claims))
        unsupported = await trace.attempt("ground", call)
        if unsupported is None:
            return None
        flaws = [f"“{shorten(claim, 200)}” is not stated in the cited text." for claim in unsupported]
    if flaws:
        trace.note("ground", f"{len(flaws)} unsupported")
        return flaws
    if claude.settings.citation_mode == "plain" and (doubt := await _doubt(inquiry, claude, claims)):
        trace.note("ground", f"not checked: {doubt}")
        return None
    trace.note("ground", "every claim is supported")
    return []


async def checked_draft(
    inquiry: Inquiry,
    query: Query,
    evidence: Evidence,
    memory: Memory | None,
    passages: Sequence[Passage],
    claims: list[Claim],
    flaws: list[str] | None,
) -> tuple[Draft, float]:
    """The draft, which names its flaws and any disagreement, and its confidence. `passages` are the writer's."""
    cited = cited_passages(claims)
    before_the_check = memory.confidence(cited) if memory else evidence.confidence
    confidence = after_grounding(before_the_check, query.text, cited, flaws)
    draft = assemble(claims)
    if flaws:
        listed = "".join(f"\n- {without_links(' '.join(flaw.split()), '')}" for flaw in flaws)
        draft.text += f"\n\n**{phrase('unsupported', inquiry.question)}**\n{listed}"
    return await with_both_sides(inquiry, draft, confidence, [*passages, *evidence.passages])


async def _doubt(inquiry: Inquiry, claude: Claude, claims: list[Claim]) -> str | None:
    """Why a pass counts for nothing. A local server runs any model, and a weak one passes whatever it is shown."""
    if symptom := sign_of_nonsense(claims, inquiry.question):
        return symptom
    if not await inquiry.trace.attempt("ground", tells_true_from_false(claude, inquiry.trace.usage)):
        return "the checker did not tell a false claim from a true one"
    return None
