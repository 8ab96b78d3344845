"""Mends a word only if neither English nor the readable documents have it, and the documents have one very like it."""

import asyncio
from collections.abc import Container
from string import ascii_lowercase

import regex

from rag_engine.knowledge.scope import Scope
from rag_engine.language.english import is_english, is_everyday, words_like
from rag_engine.language.identify import likeliest_language
from rag_engine.language.terms import STOP_WORDS
from rag_engine.retrieval.vocabulary.keys import VERBATIM
from rag_engine.retrieval.vocabulary.usage import indexed, uses
from rag_engine.store.database import Connection

_MOST_TYPOS = 8
_PROBABLY_FOREIGN = 0.6
_ANY_EDIT_FROM = 6  # Letters. A shorter word is one edit away from too many others.
_TWO_EDITS_FROM = 9
_WORD = regex.compile(
    rf"(?:{VERBATIM.pattern})(*SKIP)(*FAIL)"
    r"|(?<![\w'’]|\d-)[a-z]{5,24}(?![\w'’]|-\d)"
    # A capital marks a name, unless it opens a sentence and no other capital follows.
    r"|(?<=^\W*|[.?!]\s+)[A-Z][a-z]{6,23}(?![\w'’]|-\d| [A-Z][a-z])"
)
_PREFIXED = regex.compile(r"(?:un|non|re|pre|de|co|off|on|sub|anti)(\w{5,})")
_AGENT = regex.compile(r"(\w{4,})[eo]rs?")
_CONTRACTION = regex.compile(r"(\w+?)(?:nt|s|ve|ll|re|d)")


async def mend(connection: Connection, scope: Scope, question: str, known: Container[int]) -> str:
    """`known` has the offsets within the question's glossary terms, which are spelt as they should be."""
    words = [match for match in _WORD.finditer(question) if match.start() not in known]
    # The word lists and the model of languages are loaded by their first use, hence the threads.
    unknown = await asyncio.to_thread(_not_english, [match[0].lower() for match in words])
    present = await uses(connection, scope, unknown)
    typos = [word for word in unknown if word not in present][:_MOST_TYPOS]
    if not typos:
        return question
    language, probability = await asyncio.to_thread(likeliest_language, question)
    if language != "en" and probability >= _PROBABLY_FOREIGN:
        return question
    mended = {}
    for typo in typos:
        # Many a French or Spanish word is two edits from an English one.
        edits = 2 if len(typo) >= _TWO_EDITS_FROM and language == "en" else 1
        meant = await _meant(connection, scope, typo, edits)
        # With a stem that the documents have, it may be a rare form of their word, such as "teleworker".
        if meant and (is_everyday(meant) or not await indexed(connection, scope, [typo])):
            mended[typo] = meant
    for match in reversed(words):
        if meant := mended.get(match[0].lower()):
            meant = meant.capitalize() if match[0].istitle() else meant
            question = question[: match.start()] + meant + question[match.end() :]
    return question


def _not_english(words: list[str]) -> list[str]:
    return [word for word in dict.fromkeys(words) if not _is_a_word(word)]


def _is_a_word(word: str) -> bool:
    """No list has all that can be coined, such as "unvested" and "uploader", or "doesnt" without its apostrophe."""
    if (prefixed := _PREFIXED.fullmatch(word)) and is_english(prefixed[1]):
        return True
    if (agent := _AGENT.fullmatch(word)) and is_english(agent[1] + "ed"):
        return True
    if (contraction := _CONTRACTION.fullmatch(word)) and contraction[1] in STOP_WORDS:
        return True
    return is_english(word)


async def _meant(connection: Connection, scope: Scope, typo: str, edits: int) -> str | None:
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    near = process.extract(typo, words_like(typo, edits), scorer=OSA.distance, score_cutoff=edits, limit=None)
    distances = {word: distance for word, distance, _ in near if _is_a_likely_slip(typo, word, distance)}
    # If a word that the documents lack is closer, that one was meant: "severence" is not "several".
    closest = [word for word in distances if distances[word] == min(distances.values())]
    if unindexed := STOP_WORDS.intersection(closest):
        return min(unindexed)
    used = await uses(connection, scope, closest)
    if not used and 1 not in distances.values() and len(typo) >= _ANY_EDIT_FROM:
        # The documents' own jargon. What they never write in lower case is a name.
        used = await uses(connection, scope, await indexed(connection, scope, _one_edit_from(typo)), match_case=True)
    if not used and len(closest) == 1:
        used = dict.fromkeys(await indexed(connection, scope, filter(is_everyday, closest)), 1)
    likelihood = {word: (_kept_letters(typo, word), len(word) >= len(typo), used[word]) for word in sorted(used)}
    return max(likelihood, key=likelihood.__getitem__, default=None)


def _is_a_likely_slip(typo: str, word: str, edits: float) -> bool:
    if edits > 1:
        return set(typo) <= set(word + "aeiou")
    return len(typo) >= _ANY_EDIT_FROM or _kept_letters(typo, word)


def _kept_letters(typo: str, word: str) -> bool:
    """Whether letters were only swapped, left out or doubled. That is likelier than a letter from nowhere."""
    return set(typo) <= set(word) and (len(typo) != len(word) or sorted(typo) == sorted(word))


def _one_edit_from(word: str) -> set[str]:
    """All that keep the first letter."""
    found = set()
    for cut in range(1, len(word) + 1):
        head, tail = word[:cut], word[cut:]
        found |= {head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]}
        found |= {head + letter + rest for letter in ascii_lowercase for rest in (tail, tail[1:])}
    return found
