"""A LlamaIndex node parser whose passages end on sentences, and keep a table's header with its rows."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence

from llama_index.core.node_parser import MetadataAwareTextSplitter

from ingestion.split import CONTEXT_SHARE, Load
from rag_engine.language.sentences import Unit, units

_OVERLAP_SHARE = 0.3


class PassageSplitter(MetadataAwareTextSplitter):
    load: Load
    size: int

    def split_text(self, text: str) -> list[str]:
        return self.split_text_metadata_aware(text, "")

    def split_text_metadata_aware(self, text: str, metadata_str: str) -> list[str]:
        return list(_Packer(text, metadata_str, self.load, self.size).passages())


class _Packer:
    def __init__(self, text: str, context: str, load: Load, size: int) -> None:
        self.text = text
        self.context = context
        self.load = load
        self.size = size

    def passages(self) -> Iterator[str]:
        if not self.text:
            return
        if len(self.text) <= self.size and self.fits_window(self.text):
            yield self.text
            return
        pieces = [piece for unit in units(self.text) for piece in self.within_limits(unit)]
        first = 0
        first_unused = 0
        while first_unused < len(pieces):
            end = self.longest_run(pieces, first)
            if end <= first_unused:  # The overlap leaves no room for anything new.
                first = first_unused
                continue
            # A header that leaves no room for its first row comes with that row anyway.
            is_lone_header = end == first + 1 and _ends_on_table_header(pieces, end)
            if not is_lone_header:
                yield self.join(pieces[first:end])
            first = self.overlap_start(pieces, first, end)
            first_unused = end

    def fits_window(self, text: str) -> bool:
        return self.load(f"{self.context}\n{text}") <= 1

    def fits(self, pieces: Sequence[Unit]) -> bool:
        """A table's header is repeated, and may take as much room as the rows."""
        text = self.join(pieces)
        return len(text) <= 2 * self.size and self.fits_window(text)

    def join(self, pieces: Sequence[Unit]) -> str:
        body = self.text[pieces[0].start : pieces[-1].end]
        return f"{pieces[0].header}\n{body}" if pieces[0].header else body

    def longest_run(self, pieces: list[Unit], first: int) -> int:
        """The end of the longest run from `first` that fits."""
        end = first + 1
        while end < len(pieces) and pieces[end].end - pieces[first].start <= self.size:
            end += 1

        def overflows(stop: int) -> bool:
            return not self.fits(pieces[first:stop])

        if overflows(end):
            end = first + 1 + bisect_left(range(first + 2, end), True, key=overflows)
        if end > first + 1 and _ends_on_table_header(pieces, end):
            return end - 1  # A table's header goes with its first row.
        return end

    def overlap_start(self, pieces: list[Unit], first: int, end: int) -> int:
        """The next passage repeats this one's last sentence. Rows stand alone, so they are not repeated."""
        last = pieces[end - 1]
        if end - 1 > first and not last.header and len(last.text) <= self.size // 2:
            return end - 1
        return end

    def within_limits(self, unit: Unit) -> Iterator[Unit]:
        """The unit, or its parts if it cannot be a passage by itself."""
        if unit.header and (len(unit.header) > self.size or self.load(unit.header) > 1 - 1.5 * CONTEXT_SHARE):
            unit = Unit(unit.start, unit.end, unit.text)
        if len(unit.text) <= self.size and self.fits([unit]):
            yield unit
            return
        # Parts are small enough for one to be the overlap between two passages.
        start = unit.start
        while start < unit.end:
            limit = int(self.size * _OVERLAP_SHARE)
            part = self.cut(unit, start, limit)
            while not self.fits([part]) and limit > 1:
                limit //= 2
                part = self.cut(unit, start, limit)
            if part.text.strip():
                yield part
            start = part.end

    def cut(self, unit: Unit, start: int, limit: int) -> Unit:
        end = min(start + limit, unit.end)
        if end < unit.end:
            space = self.text.rfind(" ", start + limit // 2, end)
            if space >= 0:
                end = space + 1
        return Unit(start, end, self.text[start:end], unit.header)


def _ends_on_table_header(pieces: list[Unit], end: int) -> bool:
    return end < len(pieces) and pieces[end].header == pieces[end - 1].text
