"""Cuts a list into pages. Nothing is counted: one row more than fits tells that there is a next page."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Rows(Generic[T]):
    shown: Sequence[T]
    number: int
    has_next: bool

    def __iter__(self) -> Iterator[T]:
        return iter(self.shown)

    def __len__(self) -> int:
        return len(self.shown)


@dataclass(frozen=True)
class Paging:
    number: int
    size: int = 50

    @property
    def limit(self) -> int:
        return self.size + 1

    @property
    def offset(self) -> int:
        return (self.number - 1) * self.size

    def of(self, rows: Sequence[T]) -> Rows[T]:
        """`rows` were fetched with this `limit` and `offset`."""
        return Rows(rows[: self.size], self.number, len(rows) > self.size)
