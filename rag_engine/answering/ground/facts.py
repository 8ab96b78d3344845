"""What code can tell: whether citations exist and quotes are exact, and which figures the cited passages lack."""

import re
import unicodedata
from collections.abc import Sequence

from rag_engine.answering.ground.claims import Claim, cited_passages, quoted
from rag_engine.language.figures import currencies_in, dates_in, numbers_in, spelled_numbers_in
from rag_engine.language.inline_links import without_targets
from rag_engine.passage import Passage

_QUOTED = re.compile(r'"([^"\n]+)"|“([^”\n]+)”|「([^」\n]+)」|«([^»\n]+)»')
_NOT_CLAIMED = re.compile(
    r"(?m)(?:^\W*|(?<=[.;] )|(?<=: )(?=\(?1\D))(?:Step )?\(?\d{1,2}[.):](?=[*_]* )|\]\([^)]*\)|https?://\S+"
)  # List numbers, and links.
_MIN_QUOTE = 12  # Shorter ones are names of buttons, or scare quotes.


def problems(claims: Sequence[Claim], question: str) -> list[str]:
    """What is wrong with the answer whatever a model says. A figure may be a sum, so it is left to the checker."""
    if miscited := [claim for claim in claims if claim.miscited]:
        return [f"{quoted(claim)} cites a source that does not exist." for claim in miscited]
    passages = cited_passages(claims)
    if not passages:
        return ["The answer cites no source."]
    # Claude ends a claim where a citation starts, which can be between a quotation mark and its quote.
    whole_answer = Claim(without_targets("".join(claim.text for claim in claims)))
    if missing := _misquotes(whole_answer.text, f"{evidence_for(whole_answer, passages)}\n{question}"):
        return [f"The cited text does not have {', '.join(missing)}."]
    return []


def invention(claim: Claim, passages: Sequence[Passage], question: str) -> str | None:
    """The flaw to report if the claim has a figure that neither its evidence nor the asker gave."""
    if missing := unfounded(claim.text, f"{evidence_for(claim, passages)}\n{question}"):
        return f"{quoted(claim)}: The cited text does not have {', '.join(missing)}."
    return None


def evidence_for(claim: Claim, passages: Sequence[Passage]) -> str:
    """The text of the passages that the claim cites, or of them all if it cites none."""
    return without_targets("\n".join(passage.labelled_text for passage in cited_passages([claim]) or passages))


def unfounded(text: str, evidence: str) -> list[str]:
    """The quotes, numbers and dates that the evidence does not have."""
    text = _NOT_CLAIMED.sub(" ", unicodedata.normalize("NFKC", text))
    given = unicodedata.normalize("NFKC", evidence)
    dates = set().union(*dates_in(given).values())
    numbers = set().union(*numbers_in(given).values(), *spelled_numbers_in(given, small=True).values())
    numbers |= {str(month) for month, _ in dates}
    figures = numbers_in(text) | spelled_numbers_in(text, small=False)
    missing = _misquotes(text, evidence)
    if currencies := currencies_in(given):
        missing += sorted(currencies_in(text) - currencies)
    missing += [written for written, readings in dates_in(text).items() if readings.isdisjoint(dates)]
    missing += [written for written, readings in figures.items() if readings.isdisjoint(numbers)]
    return missing


def _misquotes(text: str, given: str) -> list[str]:
    letters = _letters(given)
    misquotes = []
    for groups in _QUOTED.findall(text):
        quote = "".join(groups)
        parts = re.split(r"\.\.\.|…", quote)
        if len(quote) >= _MIN_QUOTE and any(_letters(part) not in letters for part in parts):
            misquotes.append(f"“{quote}”")
    return misquotes


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold())
