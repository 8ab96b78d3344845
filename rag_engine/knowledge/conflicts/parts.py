"""Narrows a disagreement down to one clause or cell, where a statement holds other facts too."""

import re
from itertools import pairwise

from rag_engine.knowledge.conflicts.judge import Judge
from rag_engine.knowledge.conflicts.rivals import also_contradict
from rag_engine.knowledge.conflicts.statements import Claim, Statement
from rag_engine.language.cuts import BULLET, Part, remaining, words_of
from rag_engine.language.figures import numbers_in, spelled_numbers_in
from rag_engine.language.inline_links import Offsets, without_targets
from rag_engine.language.sentences import Unit
from rag_engine.language.terms import terms

_ENOUGH_WORDS = 3
# S3, 1Password, and "from one year to the next".
_NO_FIGURE = re.compile(r"(?a)\b(?:[A-Za-z]+\d|\d+[A-Z][a-z]{2})\w*|\b[Ff]rom one\b")
_RANGE = re.compile(r"(?<!\bfrom )(?<![\w.,:-])(\d{1,3})(?: ?[-–] ?| to )(\d{1,3})(?![.,:-]?\d)")
_JOINT = re.compile(
    r"[,;] |[，；]| \(| [–—] |(?<!\d) (?=(?:and|but|while|whereas) )| (?=and [^\W\d])|(?<=\w) (?=within \d)"
)
_CELL = re.compile(r"(?<=\| )(?:\\\||[^|])*?[^|\s](?= +\|)")
_OWN_CLAUSE = re.compile(r"[;；]|, (?:and|but|while|whereas) ")


def figures_in(text: str) -> set[str]:
    """A range is one figure, so "5 days" does not repeat "3-5 days"."""
    ranges = {"-".join(ends) for ends in _RANGE.findall(text)}
    text = _NO_FIGURE.sub(" ", _RANGE.sub(" ", text))
    return ranges.union(*numbers_in(text).values(), *spelled_numbers_in(text, small=False).values())


def disputed_figures(words: str, against: Statement) -> set[str]:
    """Those that the other side lacks. There are none if that gives no figure in their place."""
    own, theirs = figures_in(words), figures_in(against.claim.text)
    return own - theirs if theirs - own else set()


async def disputed_part(
    judge: Judge, statement: Statement, against: Statement, figures: set[str] | None = None
) -> Part | None:
    """The words that must go if it loses, or None if all of it must. `figures` are those known to be disputed."""
    unit = statement.unit
    figures = figures or disputed_figures(statement.claim.text, against)
    parts = _cells(unit) if unit.header else _clauses(unit)
    plain = without_targets(unit.text)
    theirs = set(terms(against.text))
    suspects = [part for part in parts if not figures or figures & figures_in(plain[part[0] : part[1]])]
    if len(parts) < 2 or not suspects:
        return None
    shared = {part: len(theirs.intersection(terms(words_of(unit, part)))) for part in suspects}
    closest = [part for part in suspects if shared[part] == max(shared.values())]
    part = closest[0][0], closest[-1][1]
    if part == (parts[0][0], parts[-1][1]):
        return None
    if not unit.header and not _leaves_a_fact(plain, part, against, bool(figures)):
        return None
    rest = Claim(remaining(unit, [part]), statement.passage.label)
    own_clause = bool(_OWN_CLAUSE.search(plain))  # It is likely to be another rule, even with the same figure.
    [still_disagrees] = await also_contradict(judge, against.claim, statement.claim, [rest], strict=own_clause)
    return None if still_disagrees else part


def _cells(row: Unit) -> list[Part]:
    """All but the first, which says what the row is about."""
    return [cell.span() for cell in _CELL.finditer(without_targets(row.text)) if cell.start() > len("| ")]


def _clauses(unit: Unit) -> list[Part]:
    """Each begins with the comma or the word that joins it to the one before."""
    plain, offsets = without_targets(unit.text), Offsets(unit.text)
    bullet = BULLET.match(plain)
    first, last = bullet.end() if bullet else 0, len(plain.rstrip(".!:。："))
    joints = [joint.start() for joint in _JOINT.finditer(plain, first, last)]
    return list(pairwise([first, *(at for at in joints if at > first and offsets.cut_at(at) is not None), last]))


def _leaves_a_fact(plain: str, part: Part, against: Statement, about_a_figure: bool) -> bool:
    """A scrap such as "As noted above" is none. Nor is what was said of a name that has gone."""
    before, after = BULLET.sub("", plain[: part[0]], 1), plain[part[1] :]
    if about_a_figure and figures_in(f"{before} {after}") - figures_in(against.claim.text):
        return True
    stands_alone = _OWN_CLAUSE.search(after) or (about_a_figure and " and " in after)
    rest = f"{before} {after}" if stands_alone else before
    return len(set(terms(rest)) - set(terms(against.text))) >= _ENOUGH_WORDS
