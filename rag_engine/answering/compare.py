"""Answers "What changed in X?" from the difference between two versions, citing both."""

from dataclasses import replace
from datetime import UTC, datetime
from itertools import groupby

from rag_engine.answer import Answer, Citation, Draft
from rag_engine.answering.comparisons import Comparison, compare
from rag_engine.answering.confidence import status_of
from rag_engine.answering.ground.check import find_flaws
from rag_engine.answering.ground.claims import assemble, cited_passages
from rag_engine.answering.inquiry import Inquiry
from rag_engine.answering.write import Brief, write
from rag_engine.knowledge.differences import Line
from rag_engine.knowledge.versions import Version
from rag_engine.language.change_questions import ChangeQuestion, asks_for_changes
from rag_engine.language.dates import today
from rag_engine.language.sentences import readable
from rag_engine.language.text import shorten
from rag_engine.models.claude import Claude
from rag_engine.passage import Passage

_CONFIDENCE = 0.9  # The difference is computed. What is left to doubt is which document was meant.
_LISTED, _WRITTEN_FROM, _LINE_CHARACTERS = 6, 40, 300


async def answer_about_changes(inquiry: Inquiry, claude: Claude | None) -> Answer | None:
    """None if the question is of another kind, or is about nothing that has versions to compare."""
    if not (asked := asks_for_changes(inquiry.question, today())) or not (found := await compare(inquiry, asked)):
        return None
    inquiry.note("compare", "; ".join(f"versions of {one.old.day} and {one.new.day}" for one in found))
    draft = (claude and await _written(inquiry, claude, found)) or _listed(found, asked)
    draft.evidence = frozenset(one.document.id for one in found)
    # It tells of history, which no later version makes wrong. Dated, it is neither reused nor corrected.
    inquiry.scope, inquiry.lead = replace(inquiry.scope, as_of=inquiry.scope.as_of or datetime.now(UTC)), ""
    return inquiry.conclude(draft, status_of(_CONFIDENCE, inquiry.settings.answers), _CONFIDENCE)


async def _written(inquiry: Inquiry, claude: Claude, found: list[Comparison]) -> Draft | None:
    """Claude's summary, if it passes the checks and cites both sides. The plain list is always there instead."""
    passages: list[Passage] = []
    for one in found:
        changes = one.differences[: _WRITTEN_FROM // len(found)]
        for version, lines in ((one.old, [d.old for d in changes]), (one.new, [d.new for d in changes])):
            for _, group in groupby(filter(None, lines), lambda line: (line.headings, line.page)):
                passages.append(_passage(one, version, list(group), len(passages)))
    offered = {passage.version_id for passage in passages}
    if len(offered) < 2 * len(found):  # Nothing to set side by side.
        return None
    brief = Brief(inquiry.question, inquiry.showing(passages), compares=True)
    claims = await inquiry.attempt("write", write(claude, inquiry.usage, brief))
    if not claims or {passage.version_id for passage in cited_passages(claims)} != offered:
        return None
    inquiry.note("write", inquiry.settings.claude.writer_model)
    if await find_flaws(inquiry, claude, claims) != []:
        return None
    draft = assemble(claims)
    draft.text += _left_out(sum(len(one.differences[_WRITTEN_FROM // len(found) :]) for one in found))
    return draft


def _listed(found: list[Comparison], asked: ChangeQuestion) -> Draft:
    citations: list[Citation] = []
    blocks = [_listing(one, asked, max(2, _LISTED // len(found)), citations) for one in found]
    return Draft(text="\n\n".join(blocks), citations=citations)


def _listing(one: Comparison, asked: ChangeQuestion, limit: int, citations: list[Citation]) -> str:
    def mark(version: Version, lines: list[Line]) -> str:
        if not lines:
            return ""
        if (citation := Citation.of(_passage(one, version, lines[:1], 0), lines[0].unit.text)) not in citations:
            citations.append(citation)
        return f" [{citations.index(citation) + 1}]"

    def quoted(label: str, version: Version, line: Line | None) -> list[str]:
        return [f"{label}: “{shorten(readable(line.unit), _LINE_CHARACTERS)}”{mark(version, [line])}"] if line else []

    old, new, changes = one.old, one.new, one.differences[:limit]
    if old == new:
        dated = f"of {new.day}{mark(new, one.new_lines)}"
        if len(one.versions) == 1:
            return f"I have only one version of {new.title}, {dated}, so there is nothing to compare it with."
        said = "in that period" if asked.since else "to come" if asked.ahead else "before then"
        return f"{new.title} has no change {said}. The version in question is that {dated}."
    before = mark(old, [d.old for d in changes if d.old] or one.old_lines)
    after = mark(new, [d.new for d in changes if d.new] or one.new_lines)
    verb = "differs from" if changes else "says the same as"
    other = "an earlier one of that day" if old.day == new.day else f"that of {old.day}"
    blocks = [f"{new.title}: the version of {new.day}{after} {verb} {other}{before}."]
    for change in changes:
        labels = ("Before", "After") if change.old and change.new else ("Removed", "Added")
        place = next(line for line in (change.new, change.old) if line).headings[-1:]
        blocks.append("\n".join([*place, *quoted(labels[0], old, change.old), *quoted(labels[1], new, change.new)]))
    return "\n\n".join(blocks) + _left_out(len(one.differences[limit:]))


def _left_out(count: int) -> str:
    return f"\n\nNot shown: {count} more. Ask what changed about one topic to narrow it down." if count else ""


def _passage(one: Comparison, version: Version, lines: list[Line], number: int) -> Passage:
    """Lines of one section, under a title that tells the two versions apart."""
    side = "" if one.old == one.new else "earlier " if version == one.old else "later "
    texts = dict.fromkeys(text for line in lines for text in (line.unit.header, line.unit.text) if text)
    return Passage(
        id=number,
        document_id=one.document.id,
        version_id=version.id,
        source=one.document.source,
        url=one.document.url,
        title=f"{version.title} ({side}version of {version.day})",
        headings=lines[0].headings,
        page=lines[0].page,
        text="\n".join(texts),
    )
