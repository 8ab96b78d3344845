"""Has Claude write a cited answer from passages."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

from rag_engine.answer import Turn, Usage
from rag_engine.answering.confidence import status_of
from rag_engine.answering.ground.claims import Claim, Support, cited_passages, with_markers
from rag_engine.answering.ground.facts import unfounded
from rag_engine.answering.inquiry import Inquiry
from rag_engine.language.dates import today
from rag_engine.language.links import REMOVED, without_links
from rag_engine.language.sentences import units
from rag_engine.language.terms import terms
from rag_engine.language.text import clean
from rag_engine.models.claude import Claude, as_data, numbered, read_prompt, text_of
from rag_engine.models.claude_failures import ModelError
from rag_engine.passage import Passage

if TYPE_CHECKING:
    from anthropic.types import Message

NO_ANSWER = "NO_ANSWER"
_DECLINES = re.compile(rf"\W*{NO_ANSWER}")
Verdict = Literal["sufficient", "partial", "insufficient"]
OnText = Callable[[str], None]
"""Shown the answer so far, without links, before it has been checked."""
_MARKERS = re.compile(r"((?: ?(?<![A-Za-z_])\[\d{1,2}(?:, ?\d{1,2})*\](?!\())+[.。]?)")


@dataclass(frozen=True, repr=False)
class Brief:
    """What the writer is given."""

    question: str
    passages: Sequence[Passage]
    history: Sequence[Turn] = ()
    findings: Sequence[Sequence[Claim]] | None = None
    """Answers to sub-questions, if this is a synthesis."""
    verdict: Verdict | None = None
    """The grader's, if it saw the passages."""
    first_attempt: Sequence[Claim] = ()
    problems: Sequence[str] = ()
    """Why the first attempt was refused."""
    compares: bool = False
    """The passages are what differs between two versions."""
    sample: bool = False
    """The passages stand for one community of documents."""


async def write_answer(inquiry: Inquiry, claude: Claude, brief: Brief, confidence: float) -> list[Claim] | None:
    """The workflow's step. It streams what it may, and keeps the trace. `confidence` is that of the evidence."""
    trace = inquiry.trace
    is_second_try = bool(brief.problems)
    # Only what is likely to be delivered is shown before it has been checked.
    likely = _is_likely_delivered(inquiry, brief.verdict, confidence)
    on_text = inquiry.on_text if likely and not is_second_try else None
    claims = None
    if brief.passages:
        trace.note_shown(brief.passages)
        try:
            claims = await write(claude, trace.usage, brief, on_text)
        except ModelError as error:
            trace.note_failure("write", error)
            raise
    if is_second_try:
        trace.note("write", "again, more strictly")
        return claims
    trace.note("write", claude.settings.writer_model)
    if not claims:
        return None
    return _keeping_findings(claims, brief.findings or [])


async def write(
    claude: Claude, usage: Usage, brief: Brief, on_text: OnText | None = None, model: str | None = None
) -> list[Claim] | None:
    """The answer, or None if Claude finds none in the passages."""
    plain = claude.settings.citation_mode == "plain"
    message = await claude.send(
        usage,
        watcher=partial(_preview, on_text) if on_text else None,
        model=model or claude.settings.writer_model,
        system=_system_prompt(brief, plain),
        messages=[*_earlier_turns(brief.history), {"role": "user", "content": _content(brief, plain)}],
    )
    text = clean(text_of(message)).strip()
    if not text:
        raise ModelError("the reply is empty")
    claims = _marked_claims(text, brief.passages) if plain else _cited_claims(message, brief.passages)
    if _DECLINES.match(text) or (NO_ANSWER in text and not cited_passages(claims)):
        return None
    return [replace(claim, text=claim.text.replace(NO_ANSWER, "–")) for claim in claims]  # Said of one part only.


def without_markers(text: str) -> str:
    """A marker that a model typed would pass for one of ours."""
    return _MARKERS.sub(lambda markers: markers[0].rpartition("]")[2], text)


def _is_likely_delivered(inquiry: Inquiry, verdict: Verdict | None, confidence: float) -> bool:
    if verdict:
        return verdict == "sufficient" and inquiry.settings.answers.review_mode != "strict"
    return status_of(confidence, inquiry.settings.answers) == "answered"


def _system_prompt(brief: Brief, plain: bool) -> str:
    names = ["writer.txt"]
    if brief.findings is not None:
        names.append("writer_synthesis.txt")
    if brief.problems:
        names.append("writer_stricter.txt")
    if plain:
        names.append("writer_plain_citations.txt")
    if brief.compares:
        names.append("writer_comparison.txt")
    if brief.sample:
        names.append("writer_survey.txt")
    if any(passage.preferred for passage in brief.passages):
        names.append("writer_preferred.txt")
    return "\n\n".join([*(read_prompt(__file__, name) for name in names), f"Today is {today():%A, %Y-%m-%d}."])


def _marked_so_far(message: "Message") -> str:
    """The finished claims have the markers that they will end with. Teams lets a stream's text grow, but not change."""
    blocks = [block for block in message.content if block.type == "text"]
    numbers: dict[int, int] = {}
    text = ""
    for block in blocks:
        cited = []
        if block is not blocks[-1]:
            results = [c.search_result_index for c in block.citations or [] if c.type == "search_result_location"]
            cited = [numbers.setdefault(result, len(numbers) + 1) for result in results]
        text += with_markers(without_markers(clean(block.text)), cited)
    return text


def _earlier_turns(history: Sequence[Turn]) -> list[dict[str, str]]:
    messages = []
    for turn in history:
        if turn.answer:
            for role, text in (("user", turn.question), ("assistant", turn.answer)):
                messages.append({"role": role, "content": without_markers(text).strip() or text})
    return messages


def _content(brief: Brief, plain: bool) -> list[dict[str, Any]]:
    """The passages, the question, and any notes from earlier steps."""
    if plain:
        content = [_text(as_data(numbered(brief.passages)))]
    else:
        content = [_search_result(passage) for passage in brief.passages]
    content.append(_text(brief.question))
    notes: dict[str, Any] = {}
    if brief.findings:
        notes["findings"] = [_words(finding) for finding in brief.findings]
    if brief.problems:
        notes["earlier_answer"] = _words(brief.first_attempt)
        notes["problems"] = list(brief.problems)
    if preferred := [passage.title for passage in brief.passages if passage.preferred]:
        notes["preferred"] = list(dict.fromkeys(preferred))
    if notes:
        content.append(_text(as_data(notes)))
    return content


def _keeping_findings(claims: list[Claim], findings: Sequence[Sequence[Claim]]) -> list[Claim]:
    """The synthesis, followed by any finding that it has neither cited nor put in its own words."""
    for finding in findings:
        is_cited = not set(cited_passages(finding)).isdisjoint(cited_passages(claims))
        if not is_cited and not _restates(_words(claims), _words(finding)):
            claims = [*claims, Claim("\n\n"), *finding]
    return claims


def _restates(answer: str, finding: str) -> bool:
    """Whether the answer has all of the finding's figures, and at least half of its terms."""
    own = set(terms(finding))
    return not unfounded(finding, answer) and 2 * len(own.intersection(terms(answer))) >= len(own)


def _words(claims: Sequence[Claim]) -> str:
    return "".join(claim.text for claim in claims)


def _preview(on_text: OnText, so_far: "Message") -> None:
    # Whole words only, and nothing from a bracket that may yet become a link.
    settled = re.sub(r"\[[^\]]*(?:\](?:\([^)]*)?)?$|[!-~]+$", "", _marked_so_far(so_far).lstrip()).rstrip()
    if settled and NO_ANSWER not in settled:
        on_text(without_links(settled, "").replace(REMOVED, "…"))


def _text(text: str) -> dict[str, Any]:
    return {"type": "text", "text": text}


def _search_result(passage: Passage) -> dict[str, Any]:
    source = passage.url or f"passage-{passage.id}"  # Never a server path, which the answer might repeat.
    return {
        "type": "search_result",
        "source": f"{source} (dated {passage.dated})" if passage.dated else source,
        "title": passage.label,
        "content": [_text(unit.text) for unit in units(passage.text)],
        "citations": {"enabled": True},
    }


def _cited_claims(message: "Message", passages: Sequence[Passage]) -> list[Claim]:
    claims = []
    for block in message.content:
        if block.type == "text":
            found = [
                Support.at(passages, c.search_result_index, c.start_block_index, c.end_block_index)
                for c in block.citations or []
                if c.type == "search_result_location"
            ]
            claims.append(Claim.citing(without_markers(clean(block.text)), found))
    return claims


def _marked_claims(text: str, passages: Sequence[Passage]) -> list[Claim]:
    pieces = [*_MARKERS.split(text), ""]
    claims = []
    for words, markers in zip(pieces[::2], pieces[1::2], strict=True):
        supports = [Support.closest(passages, int(number) - 1, words) for number in re.findall(r"\d+", markers)]
        full_stop = markers.rpartition("]")[2]
        claims.append(Claim.citing(words + full_stop, supports))
    return claims
