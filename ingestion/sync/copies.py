"""Chooses one address for a page that a site shows under several."""

import re
from dataclasses import dataclass, field

from yarl import URL

from ingestion.sync.listing import Known, SyncState

# Apart from those that `resolve` drops, because documents that are stored may have these in their address.
_SAME_PAGE = re.compile(
    r"(?i)(?:print|printable|printer[_-]?friendly|print[_-]?(?:view|version))(?:=(?:|1|y|yes|true|on))?"
    r"|(?:view|format|output|mode|layout|media)=print(?:able)?"
    r"|(?:msclkid|dclid|yclid|gbraid|wbraid|igshid|mc_[ce]id|_ga|_gl|_hsenc|_hsmi|mkt_tok|(?:pk|mtm)_\w+)=.*"
)
_PAGE_NUMBER = re.compile(r"(?i)page|paged|p|pg|start|offset")
_INDEX_NAME = re.compile(r"(?i)(?<=/)(?:index|default)\.\w+$")

_Mark = tuple[str, str | None]


def plain_address(address: str) -> str:
    """Without the parameters that count visits, or ask for a view to print."""
    path, _, query = address.partition("?")
    kept = "&".join(each for each in query.split("&") if not _SAME_PAGE.fullmatch(each))
    return f"{path}?{kept}" if kept else path


def is_believable(canonical: str, address: str) -> bool:
    """Many sites name their home page on every page, or the first page of a list on the later ones."""
    own, named = URL(address), URL(canonical)
    if any(_PAGE_NUMBER.fullmatch(key) and named.query.get(key) != value for key, value in own.query.items()):
        return False
    own_path, named_path = (_INDEX_NAME.sub("", each.path).rstrip("/") for each in (own, named))
    return not own_path.startswith(f"{named_path}/")


@dataclass
class Copies:
    known: Known
    _taken: set[_Mark] = field(default_factory=set)
    _remembered: dict[_Mark, str] = field(init=False)

    def __post_init__(self) -> None:
        self._remembered = {mark: each for each, state in self.known.items() for mark in _marks(each, state)}

    def take(self, address: str, state: SyncState) -> None:
        self._taken |= _marks(address, state)

    def is_copy(self, address: str, state: SyncState) -> bool:
        """Whether the page has been taken under another address."""
        return not self._taken.isdisjoint(_marks_of_twins(address, state))

    def stored_twins(self, address: str, state: SyncState) -> list[str]:
        """The documents that were this page at the last sync."""
        return [self._remembered[mark] for mark in _marks_of_twins(address, state) if mark in self._remembered]


def _marks(address: str, state: SyncState) -> set[_Mark]:
    marks: set[_Mark] = {("is", address), ("says", state.text or state.stamp)}
    if state.canonical:
        marks.add(("stands for", state.canonical))
    return marks


def _marks_of_twins(address: str, state: SyncState) -> list[_Mark]:
    """Two pages that name one canonical address are no twins for that, since it may be a dead one."""
    return [("says", state.text or state.stamp), ("is", state.canonical), ("stands for", address)]
