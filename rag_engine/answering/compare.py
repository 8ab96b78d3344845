"""Answers "What changed in X?" from the difference between two versions, citing both."""

from dataclasses import replace
from datetime import UTC, datetime
from itertools import groupby

from rag_engine.answer import Citation, Draft
from rag_engine.answering.comparisons import Comparison, find_comparisons
from rag_engine.answering.ground.check import check_answer
from rag_engine.answering.ground.claims import assemble, cited_passages
from rag_engine.answering.inquiry import Inquiry, Interpretation
from rag_engine.answering.write import Brief, write
from rag_engine.knowledge.differences import Difference, Line
from rag_engine.knowledge.versions import Version
from rag_engine.language.change_questions import ChangeQuestion
from rag_engine.language.sentences import readable
from rag_engine.language.text import shorten
from rag_engine.models.claude import Claude
from rag_engine.passage import Passage
from rag_engine.retrieval.query import Query

CONFIDENCE = 0.9  # The difference is computed. What is left to doubt is which document was meant.
_CHANGES_LISTED = 6
_CHANGES_SUMMARISED = 40
_LINE_CHARACTERS = 300


async def describe_changes(
    inquiry: Inquiry, claude: Claude | None, meaning: Interpretation, asked: ChangeQuestion
) -> Draft | None:
    """None if the question is about nothing that has versions to compare."""
    comparisons = await find_comparisons(inquiry, meaning, asked)
    if not comparisons:
        return None
    inquiry.trace.note("compare", "; ".join(f"versions of {each.old.day} and {each.new.day}" for each in comparisons))
    summary = await _summary(inquiry, claude, meaning.query, comparisons) if claude else None
    draft = summary or _listing(comparisons, asked)
    draft.evidence = frozenset(comparison.document.id for comparison in comparisons)
    return draft


def as_history(meaning: Interpretation) -> Interpretation:
    """No later version makes an account of changes wrong. With a date, it is neither reused nor corrected."""
    scope = replace(meaning.scope, as_of=meaning.scope.as_of or datetime.now(UTC))
    return replace(meaning, scope=scope, preamble="")


async def _summary(inquiry: Inquiry, claude: Claude, query: Query, comparisons: list[Comparison]) -> Draft | None:
    """Claude's summary, if it passes the checks and cites both sides. The plain list is always there instead."""
    trace = inquiry.trace
    limit = _CHANGES_SUMMARISED // len(comparisons)
    passages = _changed_passages(comparisons, limit)
    versions = {passage.version_id for passage in passages}
    if len(versions) < 2 * len(comparisons):  # Nothing to set side by side.
        return None
    trace.note_shown(passages)
    claims = await trace.attempt("write", write(claude, trace.usage, Brief(inquiry.question, passages, compares=True)))
    if not claims or {passage.version_id for passage in cited_passages(claims)} != versions:
        return None
    trace.note("write", claude.settings.writer_model)
    check = await check_answer(inquiry, claude, query, claims)
    if not check or check.flaws:
        return None
    draft = assemble(claims)
    draft.text += _left_out(sum(len(comparison.differences[limit:]) for comparison in comparisons))
    return draft


def _changed_passages(comparisons: list[Comparison], limit: int) -> list[Passage]:
    passages: list[Passage] = []
    for comparison in comparisons:
        removed, added = _sides(comparison.differences[:limit])
        for version, lines in ((comparison.old, removed), (comparison.new, added)):
            for _, section in groupby(lines, lambda line: (line.headings, line.page)):
                passages.append(_passage(comparison, version, list(section), len(passages)))
    return passages


def _sides(changes: list[Difference]) -> tuple[list[Line], list[Line]]:
    return [change.old for change in changes if change.old], [change.new for change in changes if change.new]


def _listing(comparisons: list[Comparison], asked: ChangeQuestion) -> Draft:
    limit = max(2, _CHANGES_LISTED // len(comparisons))
    citations: list[Citation] = []
    blocks = []
    for comparison in comparisons:
        if comparison.old == comparison.new:
            blocks.append(_no_change(comparison, asked, citations))
        else:
            blocks.append(_list_of_changes(comparison, limit, citations))
    return Draft(text="\n\n".join(blocks), citations=citations)


def _no_change(comparison: Comparison, asked: ChangeQuestion, citations: list[Citation]) -> str:
    version = comparison.new
    dated = f"of {version.day}{_cite(comparison, version, comparison.new_lines, citations)}"
    if len(comparison.versions) == 1:
        return f"I have only one version of {version.title}, {dated}, so there is nothing to compare it with."
    if asked.since:
        when = "in that period"
    elif asked.ahead:
        when = "to come"
    else:
        when = "before then"
    return f"{version.title} has no change {when}. The version in question is that {dated}."


def _list_of_changes(comparison: Comparison, limit: int, citations: list[Citation]) -> str:
    old, new = comparison.old, comparison.new
    changes = comparison.differences[:limit]
    removed, added = _sides(changes)
    old_marker = _cite(comparison, old, removed or comparison.old_lines, citations)
    new_marker = _cite(comparison, new, added or comparison.new_lines, citations)
    verb = "differs from" if changes else "says the same as"
    other = "an earlier one of that day" if old.day == new.day else f"that of {old.day}"
    blocks = [f"{new.title}: the version of {new.day}{new_marker} {verb} {other}{old_marker}."]
    blocks += [_one_change(comparison, change, citations) for change in changes]
    return "\n\n".join(blocks) + _left_out(len(comparison.differences[limit:]))


def _one_change(comparison: Comparison, change: Difference, citations: list[Citation]) -> str:
    def quoted(label: str, version: Version, line: Line) -> str:
        marker = _cite(comparison, version, [line], citations)
        return f"{label}: “{shorten(readable(line.unit), _LINE_CHARACTERS)}”{marker}"

    old_label, new_label = ("Before", "After") if change.old and change.new else ("Removed", "Added")
    heading: tuple[str, ...] = ()
    quotes = []
    if change.old:
        heading = change.old.headings[-1:]
        quotes.append(quoted(old_label, comparison.old, change.old))
    if change.new:
        heading = change.new.headings[-1:]
        quotes.append(quoted(new_label, comparison.new, change.new))
    return "\n".join([*heading, *quotes])


def _cite(comparison: Comparison, version: Version, lines: list[Line], citations: list[Citation]) -> str:
    """Adds the first line to the citations, and gives its marker."""
    if not lines:
        return ""
    citation = Citation.of(_passage(comparison, version, lines[:1], 0), lines[0].unit.text)
    if citation not in citations:
        citations.append(citation)
    return f" [{citations.index(citation) + 1}]"


def _left_out(count: int) -> str:
    if not count:
        return ""
    return f"\n\nNot shown: {count} more. Ask what changed about one topic to narrow it down."


def _passage(comparison: Comparison, version: Version, lines: list[Line], number: int) -> Passage:
    """Lines of one section, under a title that tells the two versions apart."""
    if comparison.old == comparison.new:
        side = ""
    elif version == comparison.old:
        side = "earlier "
    else:
        side = "later "
    texts = dict.fromkeys(text for line in lines for text in (line.unit.header, line.unit.text) if text)
    return Passage(
        id=number,
        document_id=comparison.document.id,
        version_id=version.id,
        source=comparison.document.source,
        url=comparison.document.url,
        title=f"{version.title} ({side}version of {version.day})",
        headings=lines[0].headings,
        page=lines[0].page,
        text="\n".join(texts),
        dated=version.dated,
    )
