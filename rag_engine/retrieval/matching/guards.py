"""The rules that two wordings of one question keep. Models alone put Berlin as close to Munich as cab to taxi."""

from itertools import combinations

import regex

from rag_engine.retrieval.matching.vocabulary import IMPLIED, MEASURES
from rag_engine.retrieval.matching.wording import Word, Wording, senses_of

# "What is the bonus?" asks how much, and "How many weeks?" how long.
_CLOSE_ASKS = (
    {"what", "amount"},
    {"days", "amount"},
    {"days", "duration"},
    {"days", "count"},
    {"what", "policy"},
    {"what", "process"},
    {"policy", "process"},
    {"how", "process"},
)
_OPPOSED = ({"to", "from"}, {"to", "by"}, {"for", "by"}, {"for", "from"}, {"in", "from"}, {"with", "for"})
_DIRECTED = ("to", "from", "for", "than", "by", "with")
_DOUBLED = regex.compile(r"(\p{L})\1")
_SHORTEST_TYPO = 6


def agree(one: Wording, other: Wording) -> bool:
    return _same_subject(one, other) and _same_ask(one, other) and _same_roles(one, other)


def _same_subject(one: Wording, other: Wording) -> bool:
    """Every content word has a counterpart, and the two do not use different light verbs."""
    left, right = _unpaired(one, other), _unpaired(other, one)
    lone = ["".join(word.stem for word in side if word.role == "content") for side in (left, right)]
    # Joined, so that "time sheet" is "timesheet".
    if lone[0] != lone[1] and not _typo(*lone):
        return False
    if all(any(word.role == "light" for word in side) for side in (left, right)):
        return False
    return any(word.role == "content" for word in one.words)


def _unpaired(one: Wording, other: Wording) -> list[Word]:
    senses = frozenset[str]().union(*(word.senses for word in other.words))
    lone = [word for word in one.words if senses.isdisjoint(word.senses)]
    if _has_asker(other) and not _has_asker(one):
        lone = [word for word in lone if word.stem not in senses_of("employee, staff")]
    # An implied verb may stand against none, but "Who do I contact?" is not "Who can see it?"
    spare = [word for word in other.words if word.role == "light" and word.senses.isdisjoint(senses_of("obtain"))]
    if one.ask == other.ask and one.ask in IMPLIED and not spare:
        lone = [word for word in lone if not _implied(word, one, other)]
    return lone


def _has_asker(wording: Wording) -> bool:
    return any(word.stem in ("i", "we") for word in wording.words)


def _implied(word: Word, one: Wording, other: Wording) -> bool:
    implied = senses_of(IMPLIED[one.ask])
    if one.ask == "deadline":
        return not implied.isdisjoint(word.senses)
    return word.stem in implied and (one.ask != "how" or _has(other, "obtain"))


def _has(wording: Wording, entries: str) -> bool:
    return any(word.senses & senses_of(entries) for word in wording.words)


def _typo(one: str, other: str) -> bool:
    """A letter doubled, or two neighbours swapped. A changed letter may be another word: maternity, paternity."""
    if not (one + other).isalpha() or min(len(one), len(other)) < _SHORTEST_TYPO:
        return False
    swaps = (one[:at] + one[at + 1] + one[at] + one[at + 2 :] for at in range(1, len(one) - 1))
    return _DOUBLED.sub(r"\1", one) == _DOUBLED.sub(r"\1", other) or other in swaps


def _same_ask(one: Wording, other: Wording) -> bool:
    asks, stances = {one.ask, other.ask}, {one.stance, other.stance}
    if one.past != other.past or stances == {"may", "must"}:
        return False
    if "whether" in asks and stances == {"must", ""}:
        return False
    if asks == {"how", "where"}:
        return _has(one, "get") and _has(other, "get")
    if "what" in asks and asks & {"count", "days", "duration"}:
        return _has(one if one.ask == "what" else other, MEASURES)
    return len(asks) == 1 or asks in _CLOSE_ASKS


def _same_roles(one: Wording, other: Wording) -> bool:
    pairs = _pairs(one, other)
    if any({left.after, right.after} in _OPPOSED for left, right in pairs if left.role == "content"):
        return False
    if any((_acts(one, a) and b.undergone) or (_acts(other, b) and a.undergone) for a, b in pairs if a.stem == b.stem):
        return False
    order = [right.position for _, right in pairs if right.role != "link" or right.stem in _DIRECTED]
    mirrored = any(a > b > c for a, b, c in combinations(order, 3))
    if _passive(one) != _passive(other):
        # "Is X covered by Y?" is "Does Y cover X?", so here it is the same order that swaps the roles.
        return mirrored
    return not (mirrored or _compound_turned(pairs) or _other_doer(one, other) or _other_doer(other, one))


def _acts(wording: Wording, verb: Word) -> bool:
    return not verb.undergone and any(
        word.stem in ("i", "we") and word.position == verb.position - 1 for word in wording.words
    )


def _pairs(one: Wording, other: Wording) -> list[tuple[Word, Word]]:
    """Words and their counterparts, in the first wording's order. Each is used once, and identical words go first."""
    paired: dict[Word, Word] = {}
    for exact in (True, False):
        for left in one.words:
            for right in other.words:
                alike = left.stem == right.stem if exact else left.senses & right.senses
                if alike and left not in paired and right not in paired.values():
                    paired[left] = right
    return sorted(paired.items(), key=lambda pair: pair[0].position)


def _passive(wording: Wording) -> bool:
    return wording.ask == "whether" and any(word.after == "by" and word.role == "content" for word in wording.words)


def _compound_turned(pairs: list[tuple[Word, Word]]) -> bool:
    """A training manager is not manager training."""
    return any(
        a.role == b.role == "content" and b.position - a.position == 1 == x.position - y.position
        for (a, x), (b, y) in combinations(pairs, 2)
    )


def _other_doer(one: Wording, other: Wording) -> bool:
    """Whether the verb that follows the first wording's subject has another subject in the second."""
    if one.doer is None:
        return False
    doer, *rest = one.words[one.doer :]
    verb = next((word for word in rest[:1] if word.role in ("content", "light")), None)
    if verb is None:
        return False
    if other.doer is None:
        # "Who do I report to?" and "Who reports to me?"
        order = [word for word in other.words if word.senses & (doer.senses | verb.senses)]
        return one.ask == "who" and len(order) > 1 and bool(order[0].senses & verb.senses)
    rival, *later = other.words[other.doer :]
    if rival.senses & doer.senses or {doer.stem, rival.stem} == {"we", "company"}:
        return False
    # "Do I get X?" and "Does the company offer X?" agree, so a light verb counts only if it is the very same.
    repeated = any(word.senses & verb.senses if verb.role == "content" else word.stem == verb.stem for word in later)
    if doer.role == "party":
        as_employee = doer.stem != "company" and rival.stem in senses_of("employee, staff") and not _has_asker(other)
        return repeated and not as_employee
    return repeated and rival.role == "content" and any(word.senses & doer.senses for word in later)
