"""Names a topic that is only asked about in private, without showing what any one person wrote."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import regex

from rag_engine.language.terms import UNSPACED, terms
from rag_engine.retrieval.matching import subject_terms
from rag_engine.retrieval.vocabulary.keys import VERBATIM

LEAST_PEOPLE = 5
# Not a word with a digit, nor a run of a script without spaces, which may be a whole sentence.
_WORD = regex.compile(rf"(?V1)(?<![\w'’])[[\p{{L}}\p{{M}}]--[{UNSPACED}]]{{2,30}}(?!\w)")
_NAME = regex.compile(r"(?<=[^\s.?!]\s+)\p{Lu}\p{Ll}+")
_FILLERS = frozenset(terms("get got have need want know any anyone there not no up out just still much many tell take"))


def shared_words(questions: Sequence[str]) -> list[str]:
    """Each question is another person's. A word that anyone wrote as a name is left out, since it may be a person."""
    forms: defaultdict[str, Counter[str]] = defaultdict(Counter)
    names = set(terms(" ".join(name for question in questions for name in _NAME.findall(question))))
    for question in questions:
        subject = subject_terms(question) - names - _FILLERS
        own = {stem: word for word in _WORD.findall(VERBATIM.sub(" ", question)) for stem in terms(word)}
        for stem in subject & own.keys():
            forms[stem][own[stem] if own[stem].isupper() else own[stem].lower()] += 1
    shared = sorted(forms, key=lambda stem: (-forms[stem].total(), -len(stem), stem))
    return [forms[stem].most_common(1)[0][0] for stem in shared if forms[stem].total() >= LEAST_PEOPLE]


def is_among(phrase: str, words: Sequence[str]) -> bool:
    return set(terms(phrase)) <= set(terms(", ".join(word.lower() for word in words)))
