"""Finds questions that a viewer's library really answers.

Candidates are read afresh for each viewer. Only the slow work is cached, under a digest of what the viewer may read.
When that changes, the examples that they last got are checked before any new ones are looked for.
"""

import logging
import re
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from pydantic import BaseModel

from bot.chat.queue import limits
from bot.services import Services
from rag_engine.answer import Usage
from rag_engine.audience import COMPANY, Viewer
from rag_engine.language import sentences_of, shorten, without_targets
from rag_engine.models import ModelError, SampleCall
from rag_engine.store import Database

log = logging.getLogger(__name__)
SHOWN = 3
ABOUT_HEADINGS = ("What is the policy on {subject}?", "What about {subject}?")
_MOST_CHECKS = 8
_HEADINGS = 10
_FROM_EACH_SOURCE = 3
_PASSAGES_FOR_CLAUDE = 12
_LIBRARIES_KEPT = 200
_PROMPT = Path(__file__).with_suffix(".txt").read_text("utf-8")
_ONE_QUESTION = re.compile(r"[^.!?？@<>|*\n]{6,100}[?？]")
_ENDS_AS_QUESTION = re.compile(r"[?？]\W*$")
_DECORATION = re.compile(r"^(?:[\s#*_>-]|\d+[.)]|\d+(?:\.\d+)+|Q\d*[:.])+|[\s*_]+$")
_SHORT_HEADING = re.compile(r"[^\W\d_][\w&'’-]{1,20}(?: [\w&'’-]{1,20}){0,3}")
_NO_SUBJECT = re.compile(
    r"(?i)introduction|overview|summary|purpose|scope|contents|general|faq|notes?|background|"
    r"(?:in|on|at|for|if|before|after|what|how|who|when|where|why|your|getting) .*|"
    r".*\b(?:else|others?|some\w*|every\w*)\b.*"
)

_DIGEST = """
SELECT count(*) AS documents, md5(concat(
    string_agg(id::text, ',' ORDER BY id),
    (SELECT string_agg(concat(id, state), ',' ORDER BY id) FROM readable_verified(%(viewer)s::text[]))
)) AS digest FROM readable_versions(%(viewer)s::text[], NULL)
"""
# A verified answer is for everyone, but the words of its question may be from someone's direct message.
_VERIFIED = """
SELECT question FROM readable_verified(%(viewer)s::text[]) v WHERE state = 'active' AND (
    address IS NULL OR question IN (SELECT standalone FROM answers WHERE asker IS NOT NULL AND NOT private)
) ORDER BY verified_at DESC LIMIT 50
"""
_WELL_RECEIVED = """
SELECT standalone AS question FROM readable_answers(%(viewer)s::text[]) a JOIN feedback f ON f.answer_id = a.id
WHERE asker IS NOT NULL AND NOT private AND status IN ('answered', 'verified') AND standalone = a.question
GROUP BY standalone HAVING bool_and(helpful) ORDER BY count(*) DESC, standalone LIMIT 50
"""
# A few from each document, in an order that stays the same while the library does.
_PASSAGES = """
SELECT v.title, p.headings, p.text FROM (
    SELECT id, title FROM readable_versions(%(viewer)s::text[], NULL) ORDER BY md5(title), id LIMIT 60
) v, LATERAL (
    SELECT *, row_number() OVER (ORDER BY text !~ '[0-9]', position) AS turn FROM passages WHERE version_id = v.id
    ORDER BY turn LIMIT 5
) p ORDER BY p.turn, md5(v.title), v.id
"""


class Suggestions(BaseModel):
    questions: list[str]


SAMPLE_CALL = SampleCall(
    "greeter", _PROMPT, {"passages": [{"title": "Office", "text": "The office opens at nine."}]}, Suggestions
)


@dataclass
class _Known:
    """About one library as it stands."""

    evidence: dict[str, str | None] = field(default_factory=dict)
    """By question: the quote that answers it, or None if it gets no confident answer."""
    written: list[str] | None = None


_libraries = WeakKeyDictionary[Database, dict[str, _Known]]()
_last_shown = WeakKeyDictionary[Database, dict[frozenset[str], dict[str, str]]]()
"""By the viewer's audiences: the examples that came from documents, by quote."""


async def examples_for(services: Services, viewer: Viewer) -> list[str] | None:
    """None if the viewer has no documents."""
    viewer = viewer.without_hidden()
    [library] = await services.db.all(_DIGEST, {"viewer": viewer.sql})
    known = _known(services.db, library["digest"])
    chosen: dict[str, str] = {}  # By quote, so that no two ask the same.
    checked: set[str] = set()
    shown, audiences = _last_shown.setdefault(services.db, {}), frozenset(viewer.audiences)
    asked = await _asked_by_colleagues(services, viewer)
    async for question, earlier_quote in _candidates(services, viewer, known, asked, shown.get(audiences, {})):
        checked.add(question)
        if question not in known.evidence:
            known.evidence[question] = await _evidence_for(services, viewer, question)
        # With another quote, an earlier example's words may be from a document that is now closed to the viewer.
        if (quote := known.evidence[question]) and earlier_quote in (None, quote):
            chosen.setdefault(quote, question)
        if len(chosen) == SHOWN or len(checked) == _MOST_CHECKS:
            break
    shown.pop(audiences, None)
    # A colleague's question is not remembered, since it may be erased.
    shown[audiences] = {quote: question for quote, question in chosen.items() if question not in asked}
    if len(shown) > _LIBRARIES_KEPT:
        del shown[next(iter(shown))]
    return list(chosen.values()) if chosen or library["documents"] else None


def _known(db: Database, digest: str) -> _Known:
    libraries = _libraries.setdefault(db, {})
    libraries[digest] = libraries.pop(digest, _Known())
    if len(libraries) > _LIBRARIES_KEPT:
        del libraries[next(iter(libraries))]
    return libraries[digest]


async def _evidence_for(services: Services, viewer: Viewer, question: str) -> str | None:
    """Quoting costs no tokens."""
    answer = await services.engine.ask(question, viewer, quote=True, review_mode="auto")
    if answer.status not in ("answered", "verified"):
        return None
    quote = answer.citations[0].quote if answer.citations else answer.text
    is_rhetorical = all(map(_ENDS_AS_QUESTION.search, sentences_of(quote)))  # It found only itself.
    return None if is_rhetorical else quote


async def _asked_by_colleagues(services: Services, viewer: Viewer) -> list[str]:
    if COMPANY not in viewer.audiences:  # An outsider cannot read the channels in which these were asked.
        return []
    given = {"viewer": viewer.sql}
    rows = [*await services.db.all(_VERIFIED, given), *await services.db.all(_WELL_RECEIVED, given)]
    return _usable([row["question"] for row in rows])


async def _candidates(
    services: Services, viewer: Viewer, known: _Known, asked: list[str], last_shown: dict[str, str]
) -> AsyncIterator[tuple[str, str | None]]:
    """The best first. One that was shown before comes with the quote that answered it then."""
    for question in asked:
        yield question, None
    for quote, question in last_shown.items():
        yield question, quote
    async for question in _from_documents(services, viewer, known):
        yield question, None


async def _from_documents(services: Services, viewer: Viewer, known: _Known) -> AsyncIterator[str]:
    """Lazily, so that Claude is asked only if it is needed."""
    passages = await services.db.all(_PASSAGES, {"viewer": viewer.sql})
    own = [line for passage in passages for line in (*passage["headings"][-1:], *passage["text"].split("\n"))]
    for question in _usable([line for line in own if len(line.split()) > 4 or "？" in line]):
        yield question
    if known.written is None and passages:
        known.written = await _written_by_claude(services, passages[:_PASSAGES_FOR_CLAUDE])
    for question in _usable(known.written or [], _MOST_CHECKS):
        yield question
    # One word, such as "Requests", seldom says enough.
    subjects = sorted(dict.fromkeys(filter(None, map(_subject_of, passages))), key=lambda subject: " " not in subject)
    for subject in subjects[:_HEADINGS]:
        for wording in ABOUT_HEADINGS:
            question = wording.format(subject=subject)
            yield question
            if known.evidence.get(question):
                break


def _usable(lines: list[str], most: int = _FROM_EACH_SOURCE) -> list[str]:
    plain = (_DECORATION.sub("", without_targets(line)) for line in lines if len(line) < 300)
    return list(dict.fromkeys(filter(_ONE_QUESTION.fullmatch, plain)))[:most]


def _subject_of(passage: dict[str, Any]) -> str | None:
    heading = _DECORATION.sub("", without_targets([passage["title"], *passage["headings"]][-1]))
    if not _SHORT_HEADING.fullmatch(heading) or _NO_SUBJECT.fullmatch(heading):
        return None
    heading = re.sub(r"(?i)^the | polic(?:y|ies)$", "", heading)
    names = set(re.findall(r"(?<=\w )[A-Z]\w+", passage["text"]))  # They have a capital within a sentence too.
    return " ".join(word if word in names or not word.istitle() else word.lower() for word in heading.split())


async def _written_by_claude(services: Services, passages: list[dict[str, Any]]) -> list[str] | None:
    """None if Claude cannot be asked now."""
    claude = await services.engine.claude()
    if not claude or await limits.budget_notice(services.db, services.settings):
        return None
    given = {"passages": [{"title": one["title"], "text": shorten(one["text"], 800)} for one in passages]}
    usage = Usage()
    try:
        return (await claude.judge(usage, _PROMPT, given, Suggestions)).questions
    except ModelError as error:
        log.warning("Claude wrote no example questions: %s", error)
        return []
    finally:
        await limits.spend(services.db, usage)
