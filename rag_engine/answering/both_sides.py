"""Opens an answer with both sides and their dates, when it rests on a statement whose conflict is still open."""

from dataclasses import dataclass

from rag_engine.answer import Citation, Draft
from rag_engine.answering.confidence import UNCHECKED
from rag_engine.answering.inquiry import Inquiry
from rag_engine.knowledge.conflicts.parts import disputed_figures, figures_in
from rag_engine.knowledge.conflicts.places import identity
from rag_engine.knowledge.conflicts.records import Conflict, Place, Side, conflicts_in
from rag_engine.knowledge.conflicts.statements import Statement, statements_in
from rag_engine.knowledge.evidence import bare_words
from rag_engine.knowledge.scope import Scope
from rag_engine.language.cuts import BULLET, rest_of, without
from rag_engine.language.markdown import as_markdown
from rag_engine.language.phrases import phrase
from rag_engine.language.terms import terms
from rag_engine.language.text import shorten
from rag_engine.passage import Passage

_MAX_CONFLICTS = 3
_TERSE, _GLANCE, _STATEMENT_CHARACTERS, _TITLE_CHARACTERS = 60, 220, 600, 60


@dataclass(frozen=True)
class _Shown:
    """The place that speaks for a side: one that the answer cites, or else the statement that was found."""

    place: Place
    number: int | None
    """Of the citation."""


async def with_both_sides(inquiry: Inquiry, scope: Scope, draft: Draft) -> Draft | None:
    """None unless the viewer may read both sides of such a conflict. Search need not have found the other."""
    versions = [cited.version_id for cited in draft.citations if cited.version_id]
    if not versions:
        return None
    conflicts = await conflicts_in(inquiry.db, scope.viewer.without_hidden(), versions, scope.as_of)
    sides = _disputed(draft, [conflict for conflict in conflicts if conflict.is_open])
    if not sides and not scope.as_of:
        sides = [_speaker(draft, winner) for conflict in conflicts if (winner := _overruled_by(draft, conflict))]
    if not sides:
        return None
    inquiry.trace.note("conflict", f"{len(sides)} statements disagree")
    captions = _captions([side.place.passage for side in sides], inquiry.question)
    if all(side.number and caption in draft.text for side, caption in zip(sides, captions, strict=True)):
        return draft  # A reviewer has verified an answer that shows them.
    return _with_sides(draft, sides, captions, phrase("disagreement", inquiry.question))


def disputed_confidence(inquiry: Inquiry, confidence: float) -> float:
    return min(confidence, UNCHECKED, max(inquiry.settings.answers.deliver_confidence - 0.01, 0))


def _disputed(draft: Draft, conflicts: list[Conflict]) -> list[_Shown]:
    """Each conflict's later side comes first. A side that repeats one that is shown is not shown again."""
    shown: list[_Shown] = []
    covered: set[object] = set()
    for conflict in conflicts:
        pair = [(side, _speaker(draft, side)) for side in (conflict.new, conflict.old)]
        if not any(one.number for _, one in pair) or len(shown) >= 2 * _MAX_CONFLICTS:
            continue
        new, old = (one.place.passage for _, one in pair)
        # The day on which a file was last saved does not make its rule newer than one that names its own day.
        if str(old.dated) > str(new.dated) and old.states_its_date >= new.states_its_date:
            pair.reverse()
        for side, one in pair:
            places = {identity(place) for place in side.places}
            if covered.isdisjoint(places):
                shown.append(one)
            covered |= places
    return shown


def _overruled_by(draft: Draft, conflict: Conflict) -> Side | None:
    """The winner, if the draft gives the losing figure from a sentence that the judge did not take for a repeat."""
    if not (loser := conflict.loser(conflict.kept)) or not (winner := conflict.opposite(loser)).standing:
        return None
    figures = disputed_figures(loser.disputed, winner) & figures_in(draft.text)
    subject = {term for term in terms(winner.text) if not term[0].isdigit()}
    for number, cited in enumerate(draft.citations, 1):
        # Not the quote alone, because a list item's figure may be in its lead-in.
        said = " ".join([cited.quote, *(one for one in draft.text.split("\n\n") if f"[{number}]" in one)])
        shared = subject.intersection(terms(" ".join([*cited.headings, said])))
        title = set(terms(cited.title))
        same_subject = 2 * len(shared) >= len(subject) or 2 * len(title & subject) > max(len(title), 2)
        is_other = cited.source != winner.passage.source
        if is_other and same_subject and figures & figures_in(said.replace(f"[{number}]", "")):
            return winner
    return None


def _speaker(draft: Draft, side: Side) -> _Shown:
    places = [place for place in side.places if place.in_force and not place.superseded]
    for number, citation in enumerate(draft.citations, 1):
        for place in places:
            if _cites(citation, draft, place):
                return _Shown(place, number)
    return _Shown(side, None)


def _cites(citation: Citation, draft: Draft, place: Place) -> bool:
    """A verified answer may cite an earlier version. A quoted list item shows its lead-in without citing it."""
    if (citation.source, citation.headings) != (place.passage.source, place.passage.headings):
        return False
    statement = _standing(place)
    return _holds(citation.quote, statement.unit.text) or _holds(draft.text, statement.text)


def _holds(text: str, statement: str) -> bool:
    return f" {bare_words(statement)} " in f" {bare_words(text)} "


def _standing(place: Place) -> Statement:
    """Without what other choices have cut from it, or from around it."""
    passage = place.passage.model_copy(update={"text": without(place.passage.text, place.cuts)})
    text = rest_of(place.unit.text, [cut.part for cut in place.cuts if cut.start == place.start])
    return next((one for one in statements_in(passage) if one.unit.text.endswith(text)), place)


def _with_sides(draft: Draft, sides: list[_Shown], captions: list[str], label: str) -> Draft:
    paragraphs = draft.text.split("\n\n")
    citations = list(draft.citations)
    escaped = as_markdown if draft.markdown else str
    lines: list[str] = []
    for side, caption in zip(sides, captions, strict=True):
        statement = _standing(side.place)
        words, number = _words(statement), side.number
        if not number:
            quote, words = _in_full(statement)
            citations.append(Citation.of(statement.passage, quote))
            number = len(citations)
        # A quote that holds the statement moves up, so that nothing is said twice.
        quotes = (one for one in paragraphs if one.startswith("“") and one.endswith(f"” [{number}]"))
        if quoted := next((one for one in quotes if _holds(one, statement.text)), None):
            paragraphs.remove(quoted)
        elif any(line.endswith(f"” [{number}]") and _holds(line, statement.text) for line in lines):
            continue
        lines.append(f"{escaped(caption)}: {quoted or f'“{escaped(words)}” [{number}]'}")
    documents = draft.evidence | {side.place.passage.document_id for side in sides}
    text = "\n\n".join([label, *lines, *paragraphs])
    return draft.model_copy(update={"text": text, "citations": citations, "evidence": documents})


def _captions(passages: list[Passage], question: str) -> list[str]:
    """Beside a date that a document states, a file's date is marked as such."""
    saved = phrase("saved", question) if any(one.states_its_date for one in passages) else "{day}"
    days = [one.dated if one.states_its_date else saved.format(day=one.dated) for one in passages]
    titles = [" ".join(shorten(one.title, _TITLE_CHARACTERS).split()) for one in passages]
    return [f"{title} ({day})" for title, day in zip(titles, days, strict=True)]


def _in_full(statement: Statement) -> tuple[str, str]:
    """Its quote and its words. After "KeePassXC is retired." the next sentence says what to do instead."""
    text, unit = statement.passage.text, statement.unit
    words = _words(statement)
    following = next((one for one in statements_in(statement.passage) if one.unit.start >= unit.end), None)
    if following and len(words) <= _TERSE and "\n" not in text[unit.end : following.unit.start]:
        both = f"{words} {following.text}"
        if len(both) <= _GLANCE:
            return text[unit.start : following.unit.end], both
    return unit.text, words


def _words(statement: Statement) -> str:
    return shorten(BULLET.sub("", statement.text), _STATEMENT_CHARACTERS)
