"""Chooses what a quoted answer shows: the answering sentence, what it needs to be understood, and close runners-up."""

import re
from dataclasses import dataclass, replace

from rag_engine.language.inline_links import without_targets
from rag_engine.language.sentences import Unit, lead_ins, readable, scope_of, units
from rag_engine.language.text import normalise
from rag_engine.passage import Passage
from rag_engine.retrieval.sentences import Sentence

_CHARACTERS = 460
_CLOSE = 0.3
"""The least share of the best sentence's chance for which another is shown."""
_LIKELY_NEIGHBOUR = 0.08
_SHORT = 140
_GLANCE = 220
_MAIL_FIELDS = ("From: ", "Date: ")
_ANNOUNCES = re.compile(r"[:：?？]$|\b(?:the following|as follows|below)\b")
_LEANS_BACK = re.compile(
    r"(?:It|Its|This|That|These|Those|They|Their|He|She|However|But|Otherwise|If (?:so|not)|Yes|No[,.!])(?!\w)"
)


@dataclass(frozen=True)
class Excerpt:
    """Sentences that follow one another in a passage."""

    best: Sentence
    run: list[Unit]
    lead_ins: list[Unit]
    """What says whom or what they cover: a list's lead-in, or a table's caption and group."""

    @property
    def passage(self) -> Passage:
        return self.best.hit.passage

    @property
    def quote(self) -> str:
        return self.passage.text[self.run[0].start : self.run[-1].end]

    @property
    def length(self) -> int:
        return sum(map(_length, self.lead_ins + self.run))

    def holds(self, unit: Unit) -> bool:
        """Passages overlap and documents repeat each other, so this goes by the words."""
        return normalise(unit.text) in {normalise(own.text) for own in self.lead_ins + self.run}


def choose_excerpts(sentences: list[Sentence]) -> list[Excerpt]:
    """One, or two, and a third only for a question that joins two documents. `sentences` has the best first."""
    best = sentences[0]
    excerpts = [_around(best)]
    if reply := _reply_to(best, sentences):
        return [*excerpts, _around(reply)]
    with_hops = excerpts + [_around(hop) for hop in _hops(sentences) if not excerpts[0].holds(hop.unit)]
    if with_hops != excerpts and sum(excerpt.length for excerpt in with_hops) <= _CHARACTERS:
        return with_hops
    for sentence in sentences[1:]:
        if sentence.chance < _LIKELY_NEIGHBOUR * best.chance:
            break
        if any(excerpt.holds(sentence.unit) for excerpt in excerpts):
            continue
        grown = [_extended(excerpt, sentence) for excerpt in excerpts]
        if grown == excerpts and len(excerpts) == 1 and sentence.chance >= _CLOSE * best.chance:
            second = _around(sentence)
            if not any(excerpts[0].holds(unit) for unit in second.run):
                grown.append(second)
        if sum(excerpt.length for excerpt in grown) <= _CHARACTERS:
            excerpts = grown
    return excerpts


def _reply_to(quoted: Sentence, sentences: list[Sentence]) -> Sentence | None:
    """If it is from the mail that a reply quotes, the reply's best sentence, which may correct it."""
    in_reply = (one for one in sentences if one.hit.passage.replies_to(quoted.hit.passage))
    return next((one for one in in_reply if not one.text.startswith(_MAIL_FIELDS)), None)


def _hops(sentences: list[Sentence]) -> list[Sentence]:
    """If the graph led from one passage to another, the best sentence of each."""
    second = next((sentence for sentence in sentences if sentence.hit.via), None)
    first = next((sentence for sentence in sentences if second and sentence.hit.passage == second.hit.via), None)
    return [first, second] if first and second else []


def _around(sentence: Sentence) -> Excerpt:
    text, unit = sentence.hit.passage.text, sentence.unit
    excerpt = Excerpt(sentence, [unit], scope_of(text, unit))
    all_units = units(text)
    position = all_units.index(unit)
    if position and _LEANS_BACK.match(unit.text) and _length(previous := all_units[position - 1]) <= 2 * _SHORT:
        excerpt = _starting_at(excerpt, previous)
    for following in _announced(text, unit, all_units[position + 1 :]):
        if excerpt.run[-1] != unit and excerpt.length + _length(following) > _CHARACTERS:
            break
        excerpt = replace(excerpt, run=[*excerpt.run, following])
    # A short sentence often only names the subject, and the next one of its paragraph says what to do.
    for following in all_units[position + 1 : position + 2]:
        is_same_paragraph = "\n" not in text[unit.end : following.start]
        if excerpt.run[-1] == unit and is_same_paragraph and excerpt.length + _length(following) <= _GLANCE:
            excerpt = replace(excerpt, run=[*excerpt.run, following])
    return excerpt


def _announced(text: str, unit: Unit, following: list[Unit]) -> list[Unit]:
    """The items under a lead-in, or the first sentence after a question."""
    if not _ANNOUNCES.search(without_targets(unit.text)):
        return []
    items = []
    for item in following:
        if unit not in lead_ins(text, item):
            break
        items.append(item)
    if items or unit.text.endswith((".", "。")):
        return items
    return following[:1]


def _extended(excerpt: Excerpt, sentence: Sentence) -> Excerpt:
    """With the sentence, if it is a neighbour. The next row of a table is another case, so it must be close."""
    unit, text = sentence.unit, excerpt.passage.text
    is_close = sentence.chance >= _CLOSE * excerpt.best.chance
    if sentence.hit.passage != excerpt.passage or (unit.header and not is_close):
        return excerpt
    if unit.header and scope_of(text, unit) != excerpt.lead_ins:
        return excerpt
    first, last = excerpt.run[0], excerpt.run[-1]
    if unit.start >= last.end and not text[last.end : unit.start].strip():
        return replace(excerpt, run=[*excerpt.run, unit])
    is_just_before = unit.end <= first.start and not text[unit.end : first.start].strip()
    if is_just_before and is_close and first == excerpt.best.unit and _length(unit) <= _SHORT:
        return _starting_at(excerpt, unit)
    return excerpt


def _starting_at(excerpt: Excerpt, unit: Unit) -> Excerpt:
    return Excerpt(excerpt.best, [unit, *excerpt.run], scope_of(excerpt.passage.text, unit))


def _length(unit: Unit) -> int:
    return len(without_targets(readable(unit))) + 1
