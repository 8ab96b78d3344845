"""Makes sure that the final answer keeps what the research found."""

import re
from collections.abc import Sequence

from rag_engine.answer import Draft
from rag_engine.answering.ground.claims import Claim, cited_passages


def keeping_findings(claims: list[Claim], findings: Sequence[Sequence[Claim]]) -> list[Claim]:
    """The synthesis, followed by any finding whose source it dropped."""
    for finding in findings:
        if not set(cited_passages(finding)) <= set(cited_passages(claims)):
            claims = [*claims, Claim("\n\n"), *finding]
    return claims


def with_web(draft: Draft | None, found: Sequence[Draft], label: str) -> Draft:
    """The answer from the documents, if there is one, and under a label what the web said."""
    texts, citations = ([draft.text], [*draft.citations]) if draft else ([], [])
    texts.append(label)
    for part in found:
        texts.append(_renumbered(part.text, len(citations)))
        citations += part.citations
    return Draft(text="\n\n".join(texts), markdown=True, citations=citations)


def _renumbered(text: str, by: int) -> str:
    return re.sub(r"(?<=\s\[)\d+(?=\])", lambda number: str(int(number[0]) + by), text)
