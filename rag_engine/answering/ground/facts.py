"""The check that needs no model: citations exist, and quotes, numbers and dates occur in the cited passages."""

import re
import unicodedata
from collections.abc import Sequence

from rag_engine.answering.ground.claims import Claim, cited_passages
from rag_engine.language.figures import currencies_in, dates_in, numbers_in, spelled_numbers_in
from rag_engine.language.text import shorten

_QUOTED = re.compile(r'"([^"\n]+)"|“([^”\n]+)”|「([^」\n]+)」|«([^»\n]+)»')
_NOT_CLAIMED = re.compile(
    r"(?m)(?:^\W*|(?<=[.;] )|(?<=: )(?=\(?1\D))(?:Step )?\(?\d{1,2}[.):](?=[*_]* )|\]\([^)]*\)|https?://\S+"
)  # List numbers, and links.
_CONTRASTS = re.compile(
    r"(?i)\b(?:no|not|cannot|only|than|over|under|above|below|within|exceeds?|before|after|if|nicht|kein|pas)\b"
    r"|n['’]t\b|[不没无]|아니|않|없"
)
_MIN_QUOTE = 12  # Shorter ones are names of buttons, or scare quotes.


def problems(claims: Sequence[Claim], question: str) -> list[str]:
    """What is wrong with the answer, each in a sentence that names the claim."""
    everything = cited_passages(claims)
    if not everything and not any(claim.miscited for claim in claims):
        return ["The answer cites no source."]
    found = []
    for claim in claims:
        named = f"“{shorten(claim.text.strip(), 200)}”"
        evidence = "\n".join(passage.labelled_text for passage in cited_passages([claim]) or everything)
        if claim.miscited:
            found.append(f"{named} cites a source that does not exist.")
        elif missing := unfounded(claim.text, evidence, question):
            found.append(f"{named}: the cited text does not have {', '.join(missing)}.")
    if found:
        return found
    # Claude ends a claim where a citation starts, which can be between a quotation mark and its quote.
    whole_answer = "".join(claim.text for claim in claims)
    evidence = "\n".join(passage.labelled_text for passage in everything)
    if missing := _misquotes(whole_answer, f"{evidence}\n{question}"):
        return [f"The cited text does not have {', '.join(missing)}."]
    return []


def unfounded(text: str, evidence: str, question: str = "") -> list[str]:
    """The quotes, numbers and dates that the evidence does not have."""
    text = _NOT_CLAIMED.sub(" ", unicodedata.normalize("NFKC", text))
    # "No, not 900" and "900 is over the limit" may repeat the asker's figure. "Yes, it is 900" may not.
    repeatable = question if _CONTRASTS.search(text) else ""
    given = unicodedata.normalize("NFKC", f"{evidence}\n{repeatable}")
    dates = set().union(*dates_in(given).values())
    numbers = set().union(*numbers_in(given).values(), *spelled_numbers_in(given, small=True).values())
    numbers |= {str(month) for month, _ in dates}
    figures = numbers_in(text) | spelled_numbers_in(text, small=False)
    missing = _misquotes(text, f"{evidence}\n{question}")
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
