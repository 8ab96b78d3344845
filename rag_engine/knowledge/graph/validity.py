"""Works out when each fact held, from the versions that state it and the facts that came after it."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from datetime import datetime
from uuid import UUID

from pydantic import BaseModel, Field


class Source(BaseModel, frozen=True):
    document: UUID = Field(exclude=True)
    source: str
    title: str


class Fact(BaseModel):
    text: str
    valid_from: datetime
    valid_until: datetime | None
    recorded_at: datetime
    sources: list[Source]
    claim: str = Field(exclude=True)
    """Equal for two wordings of one fact."""
    slot: str | None = Field(None, exclude=True)
    """Equal for facts of which only one can hold at a time."""


def in_time(stated: Iterable[Fact]) -> list[Fact]:
    """Oldest first, whatever the order in which they arrived. A newer fact ends an older one and does not erase it."""
    # Joined within each document first, or an edit elsewhere in an old document would make its facts the newest.
    facts = _joined(stated, lambda fact: (fact.claim, fact.sources[0].document))
    rivals = defaultdict(list)
    for fact in facts:
        if fact.valid_until != fact.valid_from:  # Of "Ana led it until March" only the end is known. It ends nothing.
            rivals[fact.slot].append(fact)
    ended = []
    for fact in facts:
        ends = []
        if fact.valid_until:
            ends.append(fact.valid_until)
        if fact.slot:
            for rival in rivals[fact.slot]:
                if rival.claim != fact.claim and rival.valid_from > fact.valid_from:
                    ends.append(rival.valid_from)
        ended.append(fact.model_copy(update={"valid_until": min(ends, default=None)}))
    return _joined(ended, lambda fact: fact.claim)


def _joined(facts: Iterable[Fact], same: Callable[[Fact], Hashable]) -> list[Fact]:
    """Makes one of the same fact's periods that touch or overlap."""
    joined: list[Fact] = []
    latest: dict[Hashable, Fact] = {}
    for fact in sorted(facts, key=lambda fact: (fact.valid_from, fact.recorded_at)):
        before = latest.get(same(fact))
        if before and (before.valid_until is None or before.valid_until >= fact.valid_from):
            if before.valid_until and fact.valid_until:
                before.valid_until = max(before.valid_until, fact.valid_until)
            else:
                before.valid_until = None
            before.recorded_at = min(before.recorded_at, fact.recorded_at)
            before.sources = list({source.document: source for source in [*before.sources, *fact.sources]}.values())
        else:
            latest[same(fact)] = fact.model_copy()
            joined.append(latest[same(fact)])
    return joined
