"""Checks a written answer, by code first and then by the small model."""

from rag_engine.answer import Draft
from rag_engine.answering.ground.checker import tells_true_from_false, unsupported_claims
from rag_engine.answering.ground.claims import Claim, assemble, cited_passages
from rag_engine.answering.ground.facts import problems
from rag_engine.answering.ground.nonsense import sign_of_nonsense
from rag_engine.answering.inquiry import Inquiry
from rag_engine.language.links import without_links
from rag_engine.language.phrases import phrase
from rag_engine.language.text import shorten
from rag_engine.models.claude import Claude


async def find_flaws(inquiry: Inquiry, claude: Claude, claims: list[Claim]) -> list[str] | None:
    """What the sources do not support, or None if the check could not be run or cannot be believed."""
    flaws = problems(claims, inquiry.question)
    if not flaws:
        stated = [claim.text.strip() for claim in claims if any(map(str.isalnum, claim.text))]
        call = unsupported_claims(claude, inquiry.usage, inquiry.query.text, stated, cited_passages(claims))
        if (unsupported := await inquiry.attempt("ground", call)) is None:
            return None
        flaws = [f"“{shorten(claim, 200)}” is not stated in the cited text." for claim in unsupported]
    if (
        not flaws
        and inquiry.settings.claude.citation_mode == "plain"
        and (doubt := await _doubt(inquiry, claude, claims))
    ):
        inquiry.note("ground", f"not checked: {doubt}")
        return None
    inquiry.note("ground", f"{len(flaws)} unsupported" if flaws else "every claim is supported")
    return flaws


async def _doubt(inquiry: Inquiry, claude: Claude, claims: list[Claim]) -> str | None:
    """Why a pass counts for nothing. A local server runs any model, and a weak one passes whatever it is shown."""
    if sign := sign_of_nonsense(claims, inquiry.question):
        return sign
    if not await inquiry.attempt("ground", tells_true_from_false(claude, inquiry.usage)):
        return "the checker did not tell a false claim from a true one"
    return None


def naming_flaws(claims: list[Claim], flaws: list[str], question: str) -> Draft:
    draft = assemble(claims)
    if flaws:
        named = "".join(f"\n- {without_links(' '.join(flaw.split()), '')}" for flaw in flaws)
        draft.text += f"\n\n**{phrase('unsupported', question)}**\n{named}"
    return draft
