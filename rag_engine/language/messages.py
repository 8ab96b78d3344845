"""The parts of a message as people type it: courtesies, sentences about the asker, and one or more questions."""

import regex

from rag_engine.language.phrases import small_talk
from rag_engine.language.terms import terms

# People do not capitalise, so a sentence ends at any full stop that does not follow a single letter, as in "e.g.".
_SENTENCE_GAP = regex.compile(r"(?<=[!?]|\w\w[.)]*\.)\s+|(?<=[。！？])(?![。！？])|\s*\n\s*")
_CLAUSE = regex.compile(r"[^,.!?:;–—，。！？、]+?(?:[,.!?:;–—，。！？、]+\s*|\s-\s|$)")
_QUESTION_WORD = r"(?:how|what|whats|when|where|who|which|why|is|are|am|do|does|can|could|should|will)\b"
_ASKS = regex.compile(rf"(?i)[?？][!?？\W]*$|^(?:(?:and|so|also|but),? )?{_QUESTION_WORD}(?!.*\.$)")
_SECOND_QUESTION = regex.compile(rf"(?i),? (?=and (?:also )?{_QUESTION_WORD})")
_ALTERNATIVE = regex.compile(r"(?i)^(?:or|like|i mean|i\.e|e\.g)\b")
_LONGEST_COURTESY = 40
_MOST_QUESTIONS = 3


def without_courtesies(message: str) -> str:
    """The message without the greetings and thanks at its two ends, unless that is all there is."""
    clauses = list(_CLAUSE.finditer(message))
    while clauses and _is_courtesy(clauses[0][0]):
        del clauses[0]
    while clauses and _is_courtesy(clauses[-1][0]):
        del clauses[-1]
    if not clauses or len(clauses) == len(_CLAUSE.findall(message)):
        return message
    return message[clauses[0].start() : clauses[-1].end()].rstrip(" ,-")


def _is_courtesy(clause: str) -> bool:
    return len(clause) <= _LONGEST_COURTESY and bool(small_talk(clause))


def sentences_of(message: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_GAP.split(message) if sentence.strip()]


def asks(sentence: str) -> bool:
    return bool(_ASKS.search(sentence))


def separate_questions(message: str) -> list[str]:
    """Each question of the message. The first keeps the sentences that ask nothing, which describe the asker's case."""
    first: list[str] = []
    further: list[str] = []
    for sentence in sentences_of(without_courtesies(message)):
        clauses = _SECOND_QUESTION.split(sentence) if asks(sentence) else [sentence]
        for clause in clauses:
            is_another = asks(clause) and any(map(asks, first)) and terms(clause) and not _ALTERNATIVE.match(clause)
            if is_another:
                further.append(clause)
            else:
                first.append(clause)
    if not further or len(further) >= _MOST_QUESTIONS:
        return [message]
    return [" ".join(first), *further]
