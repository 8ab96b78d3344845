"""A LlamaIndex node parser whose passages end on sentences, and repeat what leads in to their rows and list items."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from llama_index.core.node_parser import MetadataAwareTextSplitter

from ingestion.split import CONTEXT_SHARE, Load
from rag_engine.language.inline_links import Offsets, without_targets
from rag_engine.language.row_groups import is_grouped, labels_above
from rag_engine.language.sentences import Line, Unit, cells_of, outline, table_bodies, units

_OVERLAP_SHARE = 0.3
_LEAD_IN_SHARE = 0.4


class PassageSplitter(MetadataAwareTextSplitter):
    load: Load
    size: int

    def split_text(self, text: str) -> list[str]:
        return self.split_text_metadata_aware(text, "")

    def split_text_metadata_aware(self, text: str, metadata_str: str) -> list[str]:
        return list(_Packer(text, metadata_str, self.load, self.size).passages())


def continued(previous: str, text: str) -> str:
    """A page's text, with the caption and the group that the page before gives to a table at its top."""
    header, _, rows = text.partition("\n")
    if not (header.startswith("| ") and rows.startswith("| ")):
        return text
    goes_on = any(unit.header == header for unit in units(previous)[-1:])
    before = f"{previous}\n" if goes_on else f"{previous}\n\n{header}\n"
    first = next(line for line in outline(before + rows) if line.units[0].start >= len(before))
    return f"{_written(first.lead_ins)}{header}\n{_rows(_labels(before + rows).get(len(before), []))}{rows}"


@dataclass(frozen=True)
class _Piece:
    """What is never cut: a sentence, a row, a list item, or a part of one that is too long."""

    start: int
    end: int
    lead_in: str
    header: str
    labels: str
    """Of its group of rows. The lead-in, the header and these go before it, when it is the first of its passage."""
    stands_alone: bool
    follows: frozenset[int]
    """The ends of the sentences and labels that lead in to it."""


class _Packer:
    """Link targets count towards no size."""

    def __init__(self, text: str, context: str, load: Load, size: int) -> None:
        self.text = text
        self.context = context
        self.load = load
        self.size = size
        self.plain = without_targets(text)
        self.offsets = Offsets(text)

    def passages(self) -> Iterator[str]:
        if not self.text:
            return
        if len(self.plain) <= self.size and self.fits_window(self.plain):
            yield self.text
            return
        pieces = list(self.pieces())
        first = 0
        first_unused = 0
        while first_unused < len(pieces):
            end = self.longest_run(pieces, first)
            if end <= first_unused:  # The overlap leaves no room for anything new.
                first = first_unused
                continue
            # A header or lead-in that leaves no room for what it leads in to comes with that anyway.
            if end == len(pieces) or not self.repeats(pieces[end], pieces[first:end]):
                yield self.join(pieces[first:end])
            first = self.overlap_start(pieces, first, end)
            first_unused = end

    @cached_property
    def labels(self) -> dict[int, list[Unit]]:
        return _labels(self.text)

    def length(self, start: int, end: int) -> int:
        return self.offsets.plain(end) - self.offsets.plain(start)

    def fits_window(self, text: str) -> bool:
        return self.load(f"{self.context}\n{text}") <= 1

    def leaves_room(self, repeated: str) -> bool:
        return self.load(without_targets(repeated)) <= 1 - 1.5 * CONTEXT_SHARE

    def fits(self, pieces: Sequence[_Piece]) -> bool:
        """What is repeated may take as much room as the rest."""
        text = without_targets(self.join(pieces))
        return len(text) <= 2 * self.size and self.fits_window(text)

    def fits_alone(self, piece: _Piece) -> bool:
        return self.length(piece.start, piece.end) <= self.size and self.fits([piece])

    def join(self, pieces: Sequence[_Piece]) -> str:
        first = pieces[0]
        return first.lead_in + first.header + first.labels + self.text[first.start : pieces[-1].end]

    def repeats(self, piece: _Piece, before: Sequence[_Piece]) -> bool:
        """Whether a passage that starts with the piece holds all of those."""
        return all(self.leads_in(each, piece) for each in before)

    def leads_in(self, piece: _Piece, following: _Piece) -> bool:
        text = self.text[piece.start : piece.end]
        if following.header == f"{text}\n":
            return not piece.header
        return piece.end in following.follows and text in following.lead_in + following.labels

    def longest_run(self, pieces: list[_Piece], first: int) -> int:
        """The end of the longest run from `first` that fits."""
        end = first + 1
        while end < len(pieces) and self.length(pieces[first].start, pieces[end].end) <= self.size:
            end += 1

        def overflows(stop: int) -> bool:
            return not self.fits(pieces[first:stop])

        if overflows(end):
            end = first + 1 + bisect_left(range(first + 2, end), True, key=overflows)
        while first + 1 < end < len(pieces) and self.leads_in(pieces[end - 1], pieces[end]):
            end -= 1  # A header goes with its first row, and a lead-in with its first item.
        return end

    def overlap_start(self, pieces: list[_Piece], first: int, end: int) -> int:
        """The next passage repeats this one's last sentence. Rows and items stand alone, so they are not repeated."""
        last = pieces[end - 1]
        if end - 1 > first and not last.stands_alone and self.length(last.start, last.end) <= self.size // 2:
            return end - 1
        return end

    def pieces(self) -> Iterator[_Piece]:
        for lines in _items(outline(self.text)):
            start, end = lines[0].units[0].start, lines[-1].units[-1].end
            if lines[0].is_item and (whole := self.fitted(self.piece(lines[0], start, end, stands_alone=True))):
                yield whole
                continue
            for line in lines:
                for unit in line.units:
                    piece = self.piece(line, unit.start, unit.end, stands_alone=bool(unit.header))
                    fitted = self.fitted(piece)
                    yield from [fitted] if fitted else self.parts(piece)

    def piece(self, line: Line, start: int, end: int, *, stands_alone: bool) -> _Piece:
        above = line.lead_ins
        indent = line.indent
        if line.is_item and start > line.units[0].start:  # The rest of a long item goes under its first sentence.
            above = [*above, replace(line, units=line.units[:1])]
            indent += 2
        while above and len(without_targets(_written(above))) > self.size * _LEAD_IN_SHARE:
            above = above[1:]
        lead_in = _written(above) + " " * indent if above else ""
        header = without_targets(line.units[0].header or "")
        has_header = header and len(header) <= self.size and self.leaves_room(header)
        labels = self.labels.get(line.units[0].start, []) if has_header else []
        while labels and sum(len(without_targets(label.text)) for label in labels) > self.size * _LEAD_IN_SHARE:
            labels = labels[1:]
        follows = frozenset(unit.end for each in above for unit in each.units) | {label.end for label in labels}
        header = f"{line.units[0].header}\n" if has_header else ""
        return _Piece(start, end, lead_in, header, _rows(labels), stands_alone, follows)

    def fitted(self, piece: _Piece) -> _Piece | None:
        """The piece if it can be a passage by itself, without its lead-in if need be."""
        if self.fits_alone(piece):
            return piece
        if piece.lead_in and self.fits_alone(bare := replace(piece, lead_in="")):
            return bare
        return None

    def parts(self, piece: _Piece) -> Iterator[_Piece]:
        """Parts are small enough for one to be the overlap between two passages."""
        if not self.leaves_room(piece.lead_in + piece.header + piece.labels):
            piece = replace(piece, lead_in="")
        if piece.labels and not self.leaves_room(piece.header + piece.labels):
            piece = replace(piece, labels="")
        start = piece.start
        while start < piece.end:
            limit = int(self.size * _OVERLAP_SHARE)
            part = self.cut(piece, start, limit)
            while not self.fits([part]) and limit > 1:
                limit //= 2
                part = self.cut(piece, start, limit)
            if self.text[part.start : part.end].strip():
                yield part
            start = part.end

    def cut(self, piece: _Piece, start: int, limit: int) -> _Piece:
        if self.length(start, piece.end) <= limit:
            return replace(piece, start=start)
        first = self.offsets.plain(start)
        space = self.plain.rfind(" ", first + limit // 2, first + limit)
        stop = space + 1 if space >= 0 else first + limit
        while (end := self.offsets.cut_at(stop)) is None:  # A link stays whole.
            stop += 1
        return replace(piece, start=start, end=end)


def _items(lines: Iterator[Line]) -> Iterator[list[Line]]:
    """Each list item with the paragraphs that directly follow within it, and any other line by itself."""
    group: list[Line] = []
    for line in lines:
        if group and (line.is_item or not group[0].is_item or line.indent <= group[0].indent):
            yield group
            group = []
        group.append(line)
    if group:
        yield group


def _written(lead_ins: list[Line]) -> str:
    lines = (" " * line.indent + " ".join(unit.text for unit in line.units) for line in lead_ins)
    return "".join(f"{text}\n" for text in lines)


def _labels(text: str) -> dict[int, list[Unit]]:
    """The labels of its group, by the start of each row."""
    found = {}
    for body in table_bodies(text):
        if len(cells_of(body[0].header or "")) > 1 and is_grouped(cells := [cells_of(row.text) for row in body]):
            for row, above in zip(body, labels_above(cells), strict=True):
                found[row.start] = [body[index] for index in above]
    return found


def _rows(rows: list[Unit]) -> str:
    return "".join(f"{row.text}\n" for row in rows)
