"""Finds names in text with no model. Keys are stored, so a change to `key_of` needs a migration that rebuilds them."""

import unicodedata
from collections.abc import Iterator
from functools import lru_cache

import regex

from rag_engine.language.dates import MONTH_NAMES
from rag_engine.language.terms import STOP_WORDS, UNSPACED

_MAX_NAME, _MAX_PHRASE_WORDS = 120, 5
_WORD = regex.compile(rf"(?V1)[{UNSPACED}]|[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED}]]+(?:['’]s\b)?")
_CLAUSE_END = regex.compile(r"[\n|;()\[\]›\"“”。，、；？！]|(?<=\p{Ll}{3})[.?!]\s")
_MARK = regex.compile(r"(?<=\p{Latin})\p{M}+|['’]s$")
_ARTICLES = frozenset({"the", "a", "an"})

_CAPITAL = r"(?:(?:\p{Lu}|St|Mrs?|Dr|Jr)\.(?!\n)|\p{Lu}[\p{L}\p{M}\d]*(?:[-'’&][\p{L}\d]+)*)"
_JOINER = r"(?: (?:of|the|de|del|la|van|von|der|da|di|du|&))* "
_NAME = regex.compile(rf"(?<![\p{{L}}\d#@/._-]){_CAPITAL}(?:{_JOINER}{_CAPITAL}| \d{{1,3}}\b(?![,.:]\d))*")
_OPENS_SENTENCE = regex.compile(r"(?:^|[\n.?!:|•]\s*|\n- |^- )[\"“(]?$")
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_CALENDAR = frozenset(name.lower() for name in (*MONTH_NAMES, *_WEEKDAYS))
_OPENERS = STOP_WORDS | frozenset(
    """after all also although any because before both during each every however just many more most no not note once
    only other see since some such use using while yes""".split()  # noqa: SIM905
)

# Only where they open a sentence, so that "the Contact Centre" stays whole.
_COMMANDS = frozenset({"ask", "contact", "email", "inform", "notify", "ping", "tell", "visit"})

_QUALIFIER = regex.compile(r"\s*\([^()]*\)$|\s+[|–—]\s.*|\.(?:md|txt|pdf|docx|pptx|xlsx|csv|tsv|html?)$", regex.I)
_NUMBERING = regex.compile(r"^\d+(?:\.\d+)*[.)]\s+|^\d+(?:\.\d+)+\s+")
_ABBREVIATED = regex.compile(r"\((\p{Lu}[\p{L}&]{0,8}\p{Lu})s?\)")
_KNOWN_AS = regex.compile(
    r"[ ,(]+(?:(?:is|was) )?(?:(?:also|better|formerly|commonly|previously) (?:known as|called)|aka|formerly) "
    r"(?:the )?[\"“]?"
)


def key_of(name: str) -> str:
    """The form in which names are compared: case, accents, articles, punctuation and plurals make no difference."""
    return key_of_text(name)[:_MAX_NAME]


def key_of_text(text: str) -> str:
    return " ".join(word for word in map(_fold, _WORD.findall(text)) if word not in _ARTICLES)


@lru_cache(maxsize=50_000)
def _fold(word: str) -> str:
    folded = _MARK.sub("", unicodedata.normalize("NFKD", word).casefold())
    if len(folded) <= 3 or folded in STOP_WORDS or folded.endswith(("ss", "us", "is")):
        return folded
    if folded.endswith("ies"):
        return folded.removesuffix("ies") + "y"
    return folded.removesuffix("s")


def names_in(text: str) -> dict[str, str]:
    """The capitalised names, by key."""
    found: dict[str, str] = {}
    for _, _, name in _spans(text):
        found.setdefault(key_of(name), name)
    return found


def _spans(text: str) -> Iterator[tuple[int, int, str]]:
    for match in _NAME.finditer(text):
        words = regex.sub(r"['’]s$", "", match[0]).split(" ")
        opens = bool(_OPENS_SENTENCE.search(text, max(0, match.start() - 4), match.start()))
        if opens and words[0].lower() in _COMMANDS:
            words, opens = words[1:], False
        while words and not words[0][1:].isupper() and regex.split("['’]", words[0].lower())[0] in _OPENERS:
            words, opens = words[1:], False
        name = " ".join(words)
        # Any word takes a capital at the start of a sentence.
        plain = opens and len(words) == 1 and name[1:].islower()
        if 1 < len(name) <= _MAX_NAME and not plain and not name[0].isdigit() and _fold(words[0]) not in _CALENDAR:
            yield match.start(), match.end(), name


def phrases_in(text: str) -> set[str]:
    """The key of every short run of words, since "the travel policy" names a document with no capitals."""
    found = set()
    for clause in _CLAUSE_END.split(text):
        written = [word for word in _WORD.findall(clause) if _fold(word) not in _ARTICLES]
        words = list(map(_fold, written))
        edges = [n for n, word in enumerate(written) if word not in STOP_WORDS]
        for n, first in enumerate(edges):
            for last in edges[n : n + _MAX_PHRASE_WORDS]:
                if last > first or (len(words[first]) > 2 and words[first] not in STOP_WORDS):
                    found.add(" ".join(words[first : last + 1]))
    return found


def title_names(title: str) -> dict[str, str]:
    """What a title or heading is called in running text: "Travel (2025).pdf" is also "Travel"."""
    names = [_NUMBERING.sub("", title).strip()]
    while (shorter := _QUALIFIER.sub("", names[-1])) not in (names[-1], ""):
        names.append(shorter)
    head, comma, _ = names[-1].partition(", ")
    if comma and head.istitle():
        names.append(head)
    return {key: name for name in reversed(names) if len(name) <= _MAX_NAME and (key := key_of(name))}


def aliases_in(text: str) -> list[tuple[str, str]]:
    """Pairs of a name and another name for it: "General Services Administration (GSA)", "X, also known as Y"."""
    pairs = [(name, short[1]) for short in _ABBREVIATED.finditer(text) if (name := _spelt_out(text, short))]
    if joints := list(_KNOWN_AS.finditer(text)):
        starting = {start: name for start, _, name in _spans(text)}
        ending = {match.end(): match[0].removeprefix("The ") for match in _NAME.finditer(text)}
        pairs += [
            (ending[joint.start()], starting[joint.end()])
            for joint in joints
            if joint.start() in ending and joint.end() in starting and ending[joint.start()].lower() not in _OPENERS
        ]
    return [(name, alias) for name, alias in pairs if len(name) <= _MAX_NAME and key_of(name) != key_of(alias)]


def _spelt_out(text: str, short: regex.Match[str]) -> str | None:
    """The words before an abbreviation, if their initials spell it."""
    before = _CLAUSE_END.split(text[max(0, short.start() - _MAX_NAME) : short.start()])[-1]
    letters = [letter.lower() for letter in short[1] if letter.isupper()]
    for word in reversed(list(regex.finditer(r"\p{L}[\p{L}'’]*", before))):
        # The O of "Office of Vendor Review (OVR)" is not that of "of".
        if word[0][0].lower() == letters[-1] and (len(letters) > 1 or word[0] not in STOP_WORDS):
            letters.pop()
            if not letters:
                return before[word.start() :].strip()
        elif word[0].lower() not in STOP_WORDS:
            break
    return None
