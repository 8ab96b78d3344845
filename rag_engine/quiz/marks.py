"""Marks a reply with no language model. The wording is free, but it must give the answer and no other."""

import re
from difflib import SequenceMatcher

import regex

from rag_engine.language.figures import currencies_in
from rag_engine.language.terms import terms
from rag_engine.quiz.figures import Figure, figures_of, in_digits

_WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+(?:['’]\p{L}+)?")
_FIGURE = r"\d+(?:[.,:]\d+)*"
_UNITS = "second|minute|hour|day|week|month|year|percent|%|kilomet|km|mile"
_SAME_UNIT = {"%": "percent", "km": "kilomet"}
_MEASURE = re.compile(rf"({_FIGURE})[ -]?(?:(?!(?:a|an|per|each|every) )[a-z]+ )?({_UNITS})")
_ONE = re.compile(rf"\ban? (?={_UNITS})")
_DENIAL = re.compile(r"(?:\bnot|n['’]t|\bnever|\bexcept|\banything but)\b(?! (?:sure|certain|know|\w+ than))")
_CODE = re.compile(r"(?i)[a-z]+[-_]?(\d{3,})")
_FILLERS = frozenset(
    terms("answer think believe guess maybe probably perhaps not sure called ask contact team department mr ms dr")
)
_SLIP = 0.82  # Lets one letter of six be wrong.


def is_right(reply: str, answer: str, question: str, statement: str) -> bool:
    """`statement` is the sentence that the answer comes from."""
    if len(_DENIAL.findall(reply.casefold())) > len(_DENIAL.findall(statement.casefold())):
        return False
    if wanted := _figures_wanted(answer):
        given = figures_of(_without_echoes(reply, question, wanted)) or figures_of(_ONE.sub("1 ", reply.casefold()))
        return _among(wanted, given) and _among(given, wanted) and _same_units(reply, statement, wanted)
    return gives_away(reply, answer) and not _has_other_guesses(reply, answer, question, statement)


def gives_away(text: str, answer: str) -> bool:
    """Whether the answer can be read in the text, however it is written."""
    if wanted := _figures_wanted(answer):
        return _among(wanted, figures_of(text))
    return _has(_stems(text), set(terms(answer)) & _stems(answer) or _stems(answer))


def _has_other_guesses(reply: str, answer: str, question: str, statement: str) -> bool:
    words = _WORD.findall(reply.casefold())
    stated = _WORD.findall(statement)
    if "or" in words and "or" not in stated:
        return True
    expected = _stems(answer) | _FILLERS
    further = [_stems(word) for word in words if terms(word) and not _has(expected, _stems(word))]
    names = _stems(" ".join(word for word in stated[1:] if word[0].isupper()))
    # The statement's other names belong in a reply that repeats it, and not in a bare list.
    if further and all(stems <= names for stems in further) and re.search("[,;/&]| and ", reply):
        return True
    known = _stems(f"{question} {statement}")
    return not all(_has(known, stems) for stems in further)


def _figures_wanted(answer: str) -> list[Figure]:
    """An answer is marked by its figures, unless they are only part of a name, as in "S3" or an address."""
    if code := _CODE.fullmatch(answer):
        return figures_of(code[1])
    if regex.search(r"@|\p{Latin}\d|^#", regex.sub(r"\b[A-Z]{3}", "", answer)):
        return []
    return figures_of(answer)


def _among(figures: list[Figure], others: list[Figure]) -> bool:
    return all(any(figure & other for other in others) for figure in figures)


def _without_echoes(reply: str, question: str, wanted: list[Figure]) -> str:
    """A figure that is repeated from the question, with the word beside it, is no guess."""
    reply, question = in_digits(reply), in_digits(question)

    def beside(text: str, match: re.Match[str]) -> set[tuple[str, str]]:
        before = re.findall(r"([^\W\d]+)\W{0,2}$", text[max(0, match.start() - 30) : match.start()])
        after = re.findall(r"^\W{0,2}([^\W\d]+)", text[match.end() : match.end() + 30])
        pairs = {(word, match[0]) for word in before} | {(match[0], word) for word in after}
        return {pair for pair in pairs if "or" not in pair}

    shown = {pair for match in re.finditer(_FIGURE, question) for pair in beside(question, match)}

    def kept(match: re.Match[str]) -> str:
        if beside(reply, match) & shown and not _among(figures_of(match[0]), wanted):
            return ";"
        return match[0]

    return re.sub(_FIGURE, kept, reply)


def _same_units(reply: str, statement: str, wanted: list[Figure]) -> bool:
    def units(text: str) -> set[str]:
        measures = _MEASURE.findall(text)
        return {_SAME_UNIT.get(unit, unit) for figure, unit in measures if _among(figures_of(figure), wanted)}

    given = units(in_digits(reply))
    if not figures_of(reply):
        given = units(_ONE.sub("1 ", reply.casefold()))
    pairs = ((given, units(in_digits(statement))), (currencies_in(reply), currencies_in(statement)))
    return all(said <= meant or not meant for said, meant in pairs)


def _stems(text: str) -> set[str]:
    # In capitals, because "it" is the answer "IT" and no stop word.
    return {stem for word in _WORD.findall(text) for stem in terms(word.upper()) or [word.casefold()]}


def _has(stems: set[str], wanted: set[str]) -> bool:
    def alike(one: str, other: str) -> bool:
        return one.isalpha() and len(one) > 4 and SequenceMatcher(None, one, other).ratio() >= _SLIP

    return all(stem in stems or any(alike(stem, other) for other in stems) for stem in wanted)
