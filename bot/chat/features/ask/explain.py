"""The reply to "Why this answer?", for chat and the terminal. It reads the steps, which every stored answer has."""

import re
from collections.abc import Mapping
from uuid import UUID

from bot.chat import audiences
from bot.chat.cards import Card
from bot.chat.features.reviews.phrases import ANSWER_GONE
from bot.chat.queue.outbox import Envelope, Message
from bot.services import Services
from rag_engine.answer import Answer, WhyNot
from rag_engine.knowledge import passed_over, record_as_given
from rag_engine.language import day_of, shorten, without_targets
from rag_engine.passage import EARLIER_MESSAGE, UNCLEAR_LAYOUT

ABOUT = "About the answer to: {question}"
UNDERSTOOD = "I understood the question as: {question}"
AS_OF = "I used the documents as they were on {day}."
REVISED = "A person has since revised the answer. What follows is about my own."
SEARCHED = "What I searched the documents for:"
WITH_PREVIOUS = "“{question}”, together with the previous question, “{previous}”."
HOW_SURE = "How sure I am:"
CONFIDENCE = "Confidence: {percent}. That is my estimate of the chance that the answer is right."
VERIFIED = "A reviewer has checked this answer to the same question, so I gave it again."
NOT_FOUND = "Nothing that I may use here answers the question."
GOOD_MATCH = "The passages match the question closely."
WEAK_MATCH = "I cannot tell whether the passages answer exactly what was asked."
NEEDS_APPROVAL = "Here an answer needs approval even when I am sure of it."
SUPPORTED = "I checked each statement against the passages, and they support it."
PARTIAL = "The passages answer only a part of the question."
UNSUPPORTED = "The passages do not support every statement."
UNCHECKED = "I could not check the statements against the passages."
DISAGREEMENT = "The documents disagree with each other."
FROM_THE_WEB = "I also searched the web, whose pages I cannot check."
SIMILAR = "A reviewer answered a similar question, which may differ from this one."
REJECTED_BEFORE = "The only answer that I found has been rejected before."
HARD_TO_READ = "A passage is from a table that I could not read clearly, or from an earlier email."
COMPARED = "I compared two versions of the document."
SEARCH_IMPAIRED = "A part of my search was not working, so I may have missed something."
MODEL_FAILED = "Claude, which writes and checks my answers, failed along the way: {cause}"
USED = "The passages that I used:"
PASSED_OVER = "What I found and passed over:"
WHY_NOT: dict[WhyNot, str] = {
    "weaker": "“{passage}” matches the question less well.",
    "no_answer": "“{passage}” does not seem to answer the question.",
    "not_needed": "I read “{passage}”, and the answer did not need it.",
}

_CLOSE_MATCH = 0.8
_QUERY = re.compile(r"“(.*)”(?: \(\w+\))?, evidence [\d.]+", re.DOTALL)
# A step, words in its detail, and what they mean to a reader.
_REMARKS = [
    ("ground", "every claim is supported", SUPPORTED),
    ("compare", "", COMPARED),
]
_DOUBTS = [
    ("grade", "partial", PARTIAL),
    ("ground", "left open", PARTIAL),
    ("ground", "unsupported", UNSUPPORTED),
    ("ground", "not checked", UNCHECKED),
    ("ground", "failed", UNCHECKED),
    ("conflict", "", DISAGREEMENT),
    ("web", "pages cited", FROM_THE_WEB),
    ("recall", "close to “", SIMILAR),
    ("recall", "was rejected before", REJECTED_BEFORE),
]


class WhyMessage(Message):
    kind = "why"
    answer: UUID

    async def render(self, services: Services, envelope: Envelope) -> Card:
        record = await record_as_given(services.db, self.answer)
        if not record:
            return Card(text=ANSWER_GONE)
        reader = await audiences.private_viewer(services, envelope.address.person, envelope.address.conversation)
        passed = await passed_over(services.db, record.answer, record.viewer, reader)
        return Card(text=in_plain_words(record.answer, passed, revised=record.review == "revised"))


def explanation(answer: Answer) -> str:
    """For the terminal, whose reader also wants the steps and what they cost."""
    usage = answer.usage
    steps = [f"• {step.step}: {step.detail} ({step.seconds:.1f} s)" for step in answer.trace]
    tokens = f"{usage.input_tokens:,} tokens in and {usage.output_tokens:,} out"
    cost = f"Time {usage.seconds:.1f} s. Model calls: {usage.model_calls}, with {tokens}."
    return "\n".join([in_plain_words(answer, {}), "", "Steps", *steps, "", cost])


def in_plain_words(answer: Answer, passed: Mapping[str, WhyNot], *, revised: bool = False) -> str:
    searches = [found[1] for step in answer.trace if step.step == "search" and (found := _QUERY.fullmatch(step.detail))]
    used = [
        f"[{number}] {_line(cited.label)}: “{_line(without_targets(cited.quote))}”"
        for number, cited in enumerate(answer.citations, 1)
    ]
    sections = {
        SEARCHED: _bullets([_search_line(answer, query) for query in searches]),
        HOW_SURE: _bullets(reasons(answer)),
        USED: used,
        PASSED_OVER: _bullets([WHY_NOT[reason].format(passage=_line(label)) for label, reason in passed.items()]),
    }
    paragraphs = [_opening(answer, revised), *([heading, *lines] for heading, lines in sections.items() if lines)]
    return "\n\n".join("\n".join(lines) for lines in paragraphs)


def _search_line(answer: Answer, query: str) -> str:
    if query.endswith("…") and answer.standalone.startswith(query[:-1]):  # A step holds only its start.
        query = answer.standalone
    return _as_follow_up(answer, query) or f"“{_line(query)}”"


def _as_follow_up(answer: Answer, query: str) -> str | None:
    """Without a model to reword it, a follow-up is searched for with the previous question in front of it."""
    asked = answer.question.casefold()
    for space in re.finditer(" ", query):
        previous, question = query[: space.start()], query[space.end() :]
        if question.casefold() in asked and previous.casefold() not in asked:
            is_whole = question.casefold() == asked and not answer.usage.model_calls
            if is_whole or previous.endswith(("?", "？")):
                return WITH_PREVIOUS.format(question=_line(question), previous=_line(previous))
    return None


def _opening(answer: Answer, revised: bool) -> list[str]:
    lines = [ABOUT.format(question=_line(answer.question))]
    if answer.standalone != answer.question and not _as_follow_up(answer, answer.standalone):
        lines.append(UNDERSTOOD.format(question=_line(answer.standalone)))
    if answer.as_of:
        lines.append(AS_OF.format(day=day_of(answer.as_of)))
    if revised:
        lines.append(REVISED)
    return lines


def reasons(answer: Answer) -> list[str]:
    """How sure Vouch is, and why."""
    if answer.status == "verified":
        return [VERIFIED]
    if answer.status in ("chitchat", "refused"):
        return []
    if answer.status == "not_found":
        return [REJECTED_BEFORE if REJECTED_BEFORE in _meanings(answer, _DOUBTS) else NOT_FOUND, *_failures(answer)]
    remarks, doubts = _meanings(answer, _REMARKS), _meanings(answer, _DOUBTS)
    if any({UNCLEAR_LAYOUT, EARLIER_MESSAGE}.intersection(cited.headings) for cited in answer.citations):
        doubts.append(HARD_TO_READ)
    is_sure = answer.status == "answered" or answer.confidence >= _CLOSE_MATCH
    grounds = [*remarks, *doubts] or [GOOD_MATCH if is_sure else WEAK_MATCH]
    if is_sure and answer.status == "needs_review":
        grounds.append(NEEDS_APPROVAL)
    return [CONFIDENCE.format(percent=f"{answer.confidence:.0%}"), *grounds, *_failures(answer)]


def _meanings(answer: Answer, table: list[tuple[str, str, str]]) -> list[str]:
    """Only the last time that a step ran counts, since a second search or draft replaces the first."""
    last = {step.step: step.detail for step in answer.trace}
    return [sentence for step, words, sentence in table if step in last and words in last[step]]


def _failures(answer: Answer) -> list[str]:
    failures = []
    for step in answer.trace:
        if step.step == "search" and step.detail.startswith("without the "):
            failures.append(SEARCH_IMPAIRED)
        elif step.step != "rewrite" and step.detail.startswith("failed: "):
            failures.append(MODEL_FAILED.format(cause=step.detail.removeprefix("failed: ")))
    return failures


def _bullets(lines: list[str]) -> list[str]:
    return [f"• {line}" for line in dict.fromkeys(lines)]


def _line(text: str) -> str:
    return shorten(" ".join(text.split()), 300)
