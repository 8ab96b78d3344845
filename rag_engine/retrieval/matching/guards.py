"""Signs that two close questions have different answers: another figure, another name, or a negation."""

import regex

from rag_engine.language.figures import numbers_in, spelled_numbers_in
from rag_engine.language.names import names_in
from rag_engine.language.terms import terms
from rag_engine.retrieval.matching.wording import subject_terms

_CAPITALISED = regex.compile(r"\b\p{Lu}\p{Ll}+\b")
_ACRONYM = regex.compile(r"\b\p{Lu}{2,}\b")
_NEGATION = regex.compile(r"(?i)\b(?:not|no|never|without|cannot)\b|(?<=\bcan)['’]t\b|(?<!\bca)n['’]t\b")


def conflict(one: str, other: str, evidence: str = "") -> bool:
    """`evidence` is text from the documents, which shows that a word typed in lower case is a name."""
    names = _names(one, other, evidence)
    return (
        _each_has_its_own(_figures(one), _figures(other))
        or _each_has_its_own(names & set(terms(one)), names & set(terms(other)))
        or _each_has_its_own(_acronyms(one), _acronyms(other))
        or _negates(one, other)
    )


def _each_has_its_own(one: set[str], other: set[str]) -> bool:
    """A rewording may add a figure or leave out a name, but does not put another in its place."""
    return bool(one - other and other - one)


def _figures(question: str) -> set[str]:
    question = question.replace("(", "").replace(")", "")  # "401(k)" is "401k".
    found = numbers_in(question) | spelled_numbers_in(question, small=False)
    return {reading for readings in found.values() for reading in readings}


def _acronyms(question: str) -> set[str]:
    """They stand only against each other, because one may be short for the other question's name."""
    return set() if question.isupper() else set(_ACRONYM.findall(question))


def _names(one: str, other: str, evidence: str) -> set[str]:
    named = [name for question in (one, other) for name in names_in(question).values() if not name.isupper()]
    if named:  # Without a name that was typed as one, a heading's capitals would make names of any two words.
        in_lower_case = set(regex.findall(r"\b\p{Ll}+\b", evidence))
        named += [word for word in _CAPITALISED.findall(evidence) if word.lower() not in in_lower_case]
    return set(terms(" ".join(named)))


def _negates(one: str, other: str) -> bool:
    """Only if nothing else differs, since "I can't find my badge" means that it is lost."""
    if bool(_NEGATION.search(one)) == bool(_NEGATION.search(other)):
        return False
    return subject_terms(_NEGATION.sub("", one)) == subject_terms(_NEGATION.sub("", other))
