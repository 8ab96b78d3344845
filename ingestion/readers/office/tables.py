"""Write a Word or PowerPoint table whose merged cells are already repeated in each place that they cover."""

from itertools import pairwise, zip_longest

from ingestion.readers.builder import SectionBuilder


def write_table(rows: list[list[str]], builder: SectionBuilder, header_rows: int = 1) -> None:
    rows = [row for row in rows if any(cell.strip() for cell in row)]
    while len(rows) > 1 and len(rows[0]) == 1:  # A banner across the top is a caption.
        builder.paragraph(rows.pop(0)[0])
        header_rows -= 1
    if header_rows < 2 and len(rows) > 2 and _has_subheaders(*rows[:2]):
        header_rows = 2
    if 1 < header_rows < len(rows):
        stacks = zip_longest(*rows[:header_rows], fillvalue="")
        rows[:header_rows] = [[" ".join(dict.fromkeys(stack)) for stack in stacks]]
    builder.table(rows)


def _has_subheaders(top: list[str], second: list[str]) -> bool:
    """Whether a header spans columns, beside a corner cell that is two rows deep."""
    return second[0] in ("", top[0]) and any(left == right != "" for left, right in pairwise(top))
