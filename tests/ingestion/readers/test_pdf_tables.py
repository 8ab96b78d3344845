"""Each value of a PDF's table stays in its row and under its header, however the table is ruled."""

from io import BytesIO

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reportlab.platypus import Paragraph, SimpleDocTemplate, Table

from ingestion.readers import read
from tests.support.samples import pdf, raw, table_pdf

GRID = [("GRID", (0, 0), (-1, -1), 0.5, "black")]
BOX = [("BOX", (0, 0), (-1, -1), 0.5, "black")]
WALLS = [*BOX, ("LINEBEFORE", (0, 0), (-1, -1), 0.5, "black")]
UNDER_HEADER = [("LINEBELOW", (0, 0), (-1, 0), 0.5, "black")]
ROW_RULES = [("LINEBELOW", (0, 0), (-1, -1), 0.5, "black")]
STRIPES = [("ROWBACKGROUNDS", (0, 0), (-1, -1), ["lightgrey", None])]
PAIRS = [("LINEBELOW", (0, row), (-1, row), 0.5, "black") for row in (0, 2, 4)]
RULINGS = [[], GRID, BOX, WALLS, WALLS + UNDER_HEADER, UNDER_HEADER, ROW_RULES, STRIPES]


def lines(data):
    content = read(raw("a.pdf", data))
    assert content.warnings == ()
    return [line for section in content.sections for line in section.text.split("\n")]


def typeset(rows, style, widths=130):
    output = BytesIO()
    SimpleDocTemplate(output).build([Table(rows, widths, style=style)])
    return output.getvalue()


def written(rows):
    return [f"| {' | '.join(row)} |" for row in rows]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.tuples(*[st.sampled_from(["", "5", "1,150", "45 EUR"])] * 2), max_size=6),
    st.sampled_from(RULINGS),
    st.sampled_from(["LEFT", "RIGHT", "CENTER"]),
)
def test_figures_stay_under_their_headers_beside_blank_cells(figures, ruling, alignment):
    body = [[f"Town {name}", *pair] for name, pair in zip("ABCDEF", figures, strict=False)]
    rows = [["City", "Hotel", "Meals"], *body, ["Rome", "95", "20"]]
    assert lines(typeset(rows, [*ruling, ("ALIGN", (1, 1), (-1, -1), alignment)])) == written(rows)


@pytest.mark.parametrize("ruling", [[], GRID, WALLS, ROW_RULES], ids=["plain", "grid", "walls", "row rules"])
@pytest.mark.parametrize("alignment", ["TOP", "MIDDLE", "BOTTOM"])
def test_a_wrapped_cell_is_one_cell(ruling, alignment):
    rows = [
        ["Expense", "Rule", "Limit"],
        ["Hotel in a capital city", "Book through the Travel Desk at least 14 days ahead of the trip", "120 EUR"],
        ["Meals", "Keep every receipt and hand it to Finance", "28 EUR"],
        ["Taxi", "Only after dark", "40 EUR"],
    ]
    cells = [[Paragraph(cell) for cell in row] for row in rows]
    assert lines(typeset(cells, [*ruling, ("VALIGN", (0, 0), (-1, -1), alignment)], [80, 130, 70])) == written(rows)


@pytest.mark.parametrize("ruling", [PAIRS, PAIRS + WALLS, [*GRID, ("SPAN", (0, 1), (0, 2)), ("SPAN", (0, 3), (0, 4))]])
@pytest.mark.parametrize("values", [["42", "25", "44", "35"], ["Ann", "Bob", "Cy", "Di"]])
def test_rows_that_are_ruled_in_groups_each_get_the_group_s_label(ruling, values):
    header, vehicles = ["Country", "Vehicle", "Entry"], ["Car", "Bicycle"] * 2
    rows = [header, *zip(["Austria", "", "Belgium", ""], vehicles, values, strict=True)]
    expected = [header, *zip(["Austria"] * 2 + ["Belgium"] * 2, vehicles, values, strict=True)]
    assert lines(typeset(rows, ruling)) == written(expected)


def test_a_label_over_a_group_of_rows_stays_in_the_table():
    rows = [["Item", "Limit"], ["Employees", ""], ["Hotel", "120"], ["Contractors", ""], ["Hotel", "90"]]
    assert lines(typeset(rows, [])) == written(rows)


@pytest.mark.parametrize("ruling", [[], [*GRID, ("SPAN", (0, 0), (0, 1))]])
def test_two_rows_of_headers_are_joined(ruling):
    corner = ["City", ""] if ruling else ["", "City"]
    rows = [[corner[0], "Staff", "", "Guests", ""], [corner[1], *["Hotel", "Meals"] * 2]]
    body = [["Berlin", "120", "28", "130", "30"], ["Rome", "95", "20", "99", "22"]]
    spans = [("SPAN", (1, 0), (2, 0)), ("SPAN", (3, 0), (4, 0)), ("ALIGN", (0, 0), (-1, -1), "CENTER")]
    header = ["City", "Staff Hotel", "Staff Meals", "Guests Hotel", "Guests Meals"]
    assert lines(typeset(rows + body, ruling + spans, 70)) == written([header, *body])


def test_shading_behind_each_line_of_a_cell_parts_nothing():
    def page(canvas):
        canvas.setFillGray(0.8)
        for x in (72, 222):
            canvas.rect(x, 680, 150, 30, stroke=0, fill=1)
            for y in (680, 695):
                canvas.rect(x + 5, y, 140, 15, stroke=0, fill=1)
        canvas.setFillGray(0)
        canvas.grid([72, 222, 372], [710, 680, 660])
        for x, y, text in [
            (78, 699, "City"),
            (228, 699, "Daily"),
            (228, 684, "Rate"),
            (78, 666, "Rome"),
            (228, 666, "95"),
        ]:
            canvas.drawString(x, y, text)

    assert lines(pdf(page)) == ["| City | Daily Rate |", "| Rome | 95 |"]


@pytest.mark.parametrize("ruled", [True, False])
def test_a_table_without_headers_gets_none_on_any_page(ruled):
    rows = [[f"{index % 28 + 1} May", f"Holiday {index}"] for index in range(50)]
    found = lines(table_pdf(rows, ruled))
    assert found[0] == "|  |  |" and found.count("|  |  |") == 2
    assert [line for line in found if line != "|  |  |"] == written(rows)


@pytest.mark.parametrize("ruled", [True, False])
@pytest.mark.parametrize("count", [38, 45], ids=["one row", "several rows"])
def test_the_next_page_keeps_the_header_though_a_column_is_blank_there(ruled, count):
    header = ["City", "Note", "Daily rate"]
    rows = [[f"Town {index}", "" if index else "Capital", f"{index} EUR"] for index in range(count)]
    assert lines(table_pdf([header, *rows], ruled)) == written([header, *rows[:37], header, *rows[37:]])


def test_a_table_whose_figures_cannot_be_placed_is_kept_as_lines_with_a_warning():
    rows = [["City", "Rates"], ["Berlin", "120\n130"], ["Rome", "95\n99"]]
    content = read(raw("a.pdf", typeset(rows, GRID)))
    assert "rows and columns of a table are unclear" in content.warnings[0]
    assert "|" not in content.sections[0].text and "Berlin" in content.sections[0].text


def grouped(sizes, alignment, values=range(10, 99)):
    """A table with one merged label for each group, and the rows that it should be read as."""
    rows, style = [["Site", "Shift", "Entry"]], [*UNDER_HEADER, ("VALIGN", (0, 0), (-1, -1), alignment)]
    for site, size in zip(["Harbour", "Airport", "Mine"], sizes, strict=False):
        style.append(("SPAN", (0, len(rows)), (0, len(rows) + size - 1)))
        for shift in ["Early", "Late", "Night", "Sunday", "Holiday"][:size]:
            rows.append([site, shift, str(values[len(rows)])])
    return typeset(rows, style), rows


def is_unclear(data):
    return any("table are unclear" in warning for warning in read(raw("a.pdf", data)).warnings)


@pytest.mark.parametrize("sizes", [(3, 3), (2, 2), (4, 4), (5, 2, 3), (1, 3), (3, 1, 4), (2, 3)])
def test_a_centred_label_goes_to_each_row_of_its_group(sizes):
    data, rows = grouped(sizes, "MIDDLE")
    assert lines(data) == written(rows)


@pytest.mark.parametrize("sizes", [(2, 2), (3, 3), (2, 3, 2)])
def test_a_label_at_the_top_of_its_group_is_not_taken_for_a_centred_one(sizes):
    data, rows = grouped(sizes, "TOP")
    assert lines(data) == written(rows)


def test_groups_that_would_be_a_guess_are_unclear():
    assert is_unclear(grouped((3, 3), "BOTTOM")[0])
    assert is_unclear(grouped((3,), "MIDDLE")[0])
    assert is_unclear(grouped((3, 3), "MIDDLE", ["Ann", "Bob", "Cy", "Di"] * 2)[0])


def test_labels_that_only_look_centred_after_a_page_break_are_unclear():
    def page(labels):
        def draw(canvas):
            rows = [["Site", "Shift", "Bonus"], *([label, "Late", f"{at}5"] for at, label in enumerate(labels, 1))]
            for index, row in enumerate(rows):
                for column, cell in enumerate(row):
                    canvas.drawString(72 + column * 120, 600 - index * 20, cell)

        return draw

    second = page(["", "Mine", "", "", "Farm", ""])
    assert not is_unclear(pdf(second))
    assert is_unclear(pdf(page(["Harbour", "", "", "Airport", ""]), second))


@pytest.mark.parametrize("ruling", [[], [("LINEBELOW", (1, 0), (-1, 0), 0.5, "black")]], ids=["plain", "shared rule"])
@pytest.mark.parametrize(
    ("names", "alignment"),
    [
        (["Car", "Motorcycles"] * 2, "CENTER"),
        (["Car", "Motorcycles", "Van", "Heavy lorries"], "CENTER"),
        (["Car", "Van"] * 2, "LEFT"),
        (["Car", "Van", "Bus"] * 2, "CENTER"),
    ],
)
def test_an_upper_header_goes_to_each_column_of_its_group(ruling, names, alignment):
    width = len(names) // 2
    upper = ["", *["Netherlands"] * width, *["Portugal"] * width]
    body = [[zone, *(str(base + at) for at in range(len(names)))] for zone, base in [("Town", 10), ("Country", 20)]]
    style = [("SPAN", (1, 0), (width, 0)), ("SPAN", (width + 1, 0), (-1, 0)), ("ALIGN", (1, 0), (-1, -1), alignment)]
    header = [f"{group} {name}".strip() for group, name in zip(upper, ["Zone", *names], strict=True)]
    data = typeset([upper, ["Zone", *names], *body], style + ruling, 340 / len(names))
    assert lines(data) == written([header, *body])


def test_a_question_with_its_boxes_is_no_header():
    def page(canvas):
        for y, question, yes in [(700, "Do you drive?", True), (675, "Do you need a permit?", False)]:
            canvas.drawString(72, y, question)
            for x, label, checked in [(260, "Yes", yes), (330, "No", not yes)]:
                canvas.drawString(x, y, label)
                canvas.acroForm.checkbox(name=f"{label}{y}", x=x + 24, y=y - 2, size=12, checked=checked)

    rows = [["", "", ""], ["Do you drive?", "Yes [x]", "No [ ]"], ["Do you need a permit?", "Yes [ ]", "No [x]"]]
    assert lines(pdf(page)) == written(rows)


def test_a_footnote_goes_into_its_cell():
    rows = [["City", "Hotel"], ["Rome", Paragraph("95<super>a</super>")], ["Oslo", "140"]]
    output = BytesIO()
    note = Paragraph("<font size=8><super>a</super> With breakfast.</font>")
    SimpleDocTemplate(output).build([Table(rows, 130, style=UNDER_HEADER, spaceAfter=40), note])
    assert lines(output.getvalue()) == written([rows[0], ["Rome", "95 [footnote: With breakfast.]"], rows[2]])
