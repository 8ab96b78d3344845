from datetime import date, datetime, time, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.comments import Comment
from openpyxl.styles import Font
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from ingestion.content import Section
from ingestion.readers import read
from ingestion.readers.sheets.number_formats import display
from tests.support.samples import raw, unzipped, xlsx, zipped


def text_of(sheet):
    return read(raw("a.xlsx", xlsx(sheet))).sections[0].text


def filled(*rows, merged=()):
    def fill(sheet):
        for row in rows:
            sheet.append(row)
        for cells in merged:
            sheet.merge_cells(cells)

    return fill


def test_every_sheet_is_read_with_its_notes():
    def hidden(sheet):
        sheet.title, sheet.sheet_state, sheet["A1"] = "Old", "hidden", "Withdrawn"
        sheet["A1"].comment = Comment("Since May", "Ann")

    assert read(raw("a.xlsx", xlsx([["City", "Rate"], ["Berlin", 45]], [], hidden))).sections == (
        Section(("Sheet1",), "| City | Rate |\n| Berlin | 45 |"),
        Section(("Old (hidden sheet)",), "Withdrawn\n\n[comment on A1: Since May]"),
    )


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (4912345678901, "General", "4912345678901"),
        (True, "General", "TRUE"),
        (0.155, "0.0%", "15.5%"),
        (2.675, "0.00", "2.68"),
        (1200, '"$"#,##0.00', "$1,200.00"),
        (-1200.5, "#,##0.00\\ [$€-407]", "-1,200.50 €"),
        (-45, '_("$"* #,##0_);_("$"* \\(#,##0\\);_("$"* "-"??_);_(@_)', "$(45)"),
        (0, '#,##0;-#,##0;"-"??', "-"),
        (-45, "0;[Red]0", "-45"),
        (2_500_000, '0.0,,"M"', "2.5M"),
        (25, '0 "days"', "25 days"),
        (1067, "00000", "01067"),
        (2025550123, "[<=9999999]###-####;(###) ###-####", "(202) 555-0123"),
        (1.5, "# ?/?", "1 1/2"),
        (12345, "0.00E+00", "1.23E+04"),
        (7, ";;;", "7"),
        (date(2024, 3, 1), "mm-dd-yy", "2024-03-01"),
        (date(2024, 3, 1), "dd.mm.yyyy", "01.03.2024"),
        (date(2024, 3, 1), "[$-409]dddd, mmmm d, yyyy;@", "Friday, March 1, 2024"),
        (datetime.fromisoformat("2024-03-01 09:05"), "yyyy-mm-dd hh:mm", "2024-03-01 09:05"),
        (time(17, 30), "h:mm AM/PM", "5:30 PM"),
        (timedelta(hours=37.5), "[h]:mm", "37:30"),
    ],
)
def test_a_cell_reads_as_it_is_displayed(value, code, shown):
    def fill(sheet):
        sheet["A1"] = value
        sheet["A1"].number_format = code

    assert text_of(fill) == shown


def test_dates_from_an_old_mac_are_not_four_years_early():
    def fill(sheet):
        sheet.parent.epoch, sheet["A1"] = CALENDAR_MAC_1904, date(2024, 3, 1)

    assert text_of(fill) == "2024-03-01"


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.floats(), st.text('0#?.,%/ ;"\\[]$<=1E+-ymdhsAP_*@', max_size=12))
def test_an_odd_format_never_crashes_or_turns_into_many_lines(value, code):
    assert "\n" not in display(repr(value), code)


def test_a_title_and_merged_cells_leave_each_row_readable_alone():
    sheet = filled(
        ["Travel rates"],
        ["Country", "Limit", None],
        [None, "Hotel", "Meals"],
        ["Germany", 120, 45],
        [None, 100, 40],
        merged=["A1:C1", "A2:A3", "B2:C2", "A4:A5"],
    )
    assert text_of(sheet) == (
        "Travel rates\n\n| Country | Limit Hotel | Limit Meals |\n| Germany | 120 | 45 |\n| Germany | 100 | 40 |"
    )


def test_a_second_table_on_a_sheet_gets_its_own_header():
    sheet = [["City", "Rate"], ["Berlin", 45], [], ["Mileage"], ["Vehicle", "Per km"], ["Car", 0.3]]
    assert text_of(sheet).endswith("| Berlin | 45 |\n\nMileage\n\n| Vehicle | Per km |\n| Car | 0.3 |")


def test_a_formula_gives_its_saved_result_or_a_warning():
    data = xlsx([["Item", "Cost"], ["Total", "=20+25"]])
    content = read(raw("a.xlsx", data))
    assert content.sections[0].text.endswith("| Total | [formula not calculated] |")
    assert "Sheet1" in content.warnings[0] and "(B2)" in content.warnings[0]

    parts = {name: part.replace(b"</f><v></v>", b"</f><v>45</v>") for name, part in unzipped(data).items()}
    content = read(raw("a.xlsx", zipped(parts)))
    assert content.sections[0].text.endswith("| Total | 45 |") and not content.warnings


def test_a_huge_empty_range_adds_nothing():
    def fill(sheet):
        filled(["City", "Rate"], ["Berlin", 45])(sheet)
        sheet["XFD1048576"].number_format = "0.00"
        sheet.merged_cells.add("C3:XFC1048575")

    assert text_of(fill) == "| City | Rate |\n| Berlin | 45 |"


def test_a_wide_and_nearly_empty_table_names_its_cells_instead_of_padding_them():
    rows = [[f"Skill {n}" for n in range(200)], *({1: f"Person {n}", n + 2: "yes"} for n in range(199))]
    assert text_of(rows).endswith("\nSkill 0: Person 198; Skill 199: yes")


def test_a_number_of_sixteen_digits_keeps_its_last():
    assert display("4111111111111111", "") == display("4111111111111111", "0") == "4111111111111111"


def test_a_blank_column_does_not_split_a_table():
    rows = [["Grade", "Bonus", None, "Office", "Spaces"], ["G1", 500, None, "Leeds", 12], ["G2", 900]]
    assert text_of(rows) == "| Grade | Bonus | Office | Spaces |\n| G1 | 500 | Leeds | 12 |\n| G2 | 900 |  |  |"


@pytest.mark.parametrize(
    "rows",
    [
        [["Name", "Desk", None, "Name", "Desk"], ["Ann", 1, None, "Cy", 3], ["Bo", 2, None, "Di", 4]],
        [["Grade", "Pay", None, "Office", "Desks"], ["G1", 5, None, "Leeds", 12], [None, None, None, "York", 30]],
        [["Name", "Team"], ["Ann", "Legal", "Leeds"], ["Bo", "Sales", "York"]],
    ],
)
def test_what_may_be_two_tables_or_two_headers_is_kept_as_it_is_laid_out(rows):
    content = read(raw("a.xlsx", xlsx(rows)))
    lines = [line.split() for line in content.sections[-1].text.split("\n")]
    assert lines == [[str(cell) for cell in row if cell] for row in rows]
    assert "unclear" in content.warnings[0]


@pytest.mark.parametrize(
    "title", [["Contacts", "Updated March"], ["Contacts", None, "Head office"], ["Contacts", 2026]]
)
def test_a_title_in_two_cells_is_not_the_header(title):
    rows = [["Team", "Name", "Email"], ["IT", None, "a@x.test"], ["HR", "Luc", "l@x.test"], ["PR", "Bo", "b@x.test"]]
    caption, table = text_of([title, *rows]).split("\n\n")
    assert caption.startswith("Contacts ") and table.startswith("| Team | Name | Email |\n| IT |  | a@x.test |")


@pytest.mark.parametrize("header", [["#", "Name", "%"], ["Name", "2 March", "3 March"]])
def test_a_header_under_a_title_may_hold_signs_or_dates(header):
    text = text_of([["Rota", "Updated March"], header, ["1", "Ann", "early"], ["2", "Bo", "late"]])
    assert text.startswith(f"Rota Updated March\n\n| {' | '.join(header)} |")


def test_a_second_table_may_have_a_title_in_two_cells():
    second = [["Mileage", "Updated March"], ["Vehicle", "Per km", "Cap"], ["Car", 0.3, 90]]
    text = text_of([["City", "Hotel", "Meals"], ["Bonn", 90, 40], [], *second])
    assert text.endswith("|\n\nMileage Updated March\n\n| Vehicle | Per km | Cap |\n| Car | 0.3 | 90 |")


@pytest.mark.parametrize("header", [[None, "Team", "Office"], ["Name", "Team", None]])
def test_a_header_may_leave_its_corner_or_a_column_of_notes_unnamed(header):
    rows = [["Ann", "Legal", "Remote"], ["Bo", "Sales"], ["Cy", "Legal"], ["Di", "Sales"]]
    assert text_of([header, *rows]).startswith(f"| {header[0] or ''} | Team |")


def test_a_sheet_without_a_header_keeps_its_first_row_and_group():
    rows = [["Limits"], ["Staff"], ["Hotel", 120], ["Interns"], ["Hotel", 80]]
    assert text_of(rows) == "Limits\n\n|  |  |\n| Staff |  |\n| Hotel | 120 |\n| Interns |  |\n| Hotel | 80 |"


@pytest.mark.parametrize(
    ("value", "target", "shown"),
    [
        ("here", "https://x.test/a?b=1", "[here](https://x.test/a?b=1)"),
        ("Ann", "mailto:ann@x.test?subject=Hi", "Ann (ann@x.test)"),
        ("Rates", "#Sheet1!A1", "Rates"),
        ('=HYPERLINK("https://x.test/a", "the ""A"" form")', None, '[the "A" form](https://x.test/a)'),
        ('=HYPERLINK("https://x.test/" & $A2,A2)', None, "[permit](https://x.test/permit)"),
        ('=HYPERLINK("https://x.test/a")', None, "https://x.test/a"),
        ('=HYPERLINK("https://x.test/"&UPPER(A2),"here")', None, "[formula not calculated]"),
    ],
)
def test_a_link_keeps_its_address(value, target, shown):
    def fill(sheet):
        filled(["Form", "Where"], ["permit", value])(sheet)
        sheet["B2"].hyperlink = target

    assert text_of(fill).endswith(f"| permit | {shown} |")


def test_a_struck_start_of_a_cell_leaves_the_rest_standing():
    def fill(sheet):
        plain, raised = InlineFont(), InlineFont(vertAlign="superscript")
        sheet["A1"] = CellRichText("EUR 800", TextBlock(plain, " EUR 900"), TextBlock(raised, "2"))
        sheet["A1"].font = Font(strike=True)

    assert text_of(fill) == "[struck out: EUR 800] EUR 900^2"


@pytest.mark.parametrize("right", [[["Q1", "Q2"], [1, 2], [3, 4]], [["Office", "Desk"], ["York", 1], ["York", 2]]])
def test_a_spacer_column_does_not_part_a_row_from_its_name(right):
    left = [["Name", "Age"], ["Ann", 30], ["Bob", 40]]
    text = text_of([[*ours, None, *theirs] for ours, theirs in zip(left, right, strict=True)])
    assert text.endswith(f"| Bob | 40 | {right[2][0]} | {right[2][1]} |")


DRIVERS = [["Van", "Driver", None, "Gate", "Guard"], [1, "Ann", None, 2, "Cy"], [2, "Bo", None, 1, "Di"]]


def test_tables_side_by_side_are_parted_if_each_has_a_title():
    rows = [["Depot"], [], ["Drivers", None, None, "Guards"], *DRIVERS, [None, None, None, 3, "Ed"]]
    assert text_of(rows) == (
        "Depot\nDrivers\n\n| Van | Driver |\n| 1 | Ann |\n| 2 | Bo |\n\n"
        "Guards\n\n| Gate | Guard |\n| 2 | Cy |\n| 1 | Di |\n| 3 | Ed |"
    )


@pytest.mark.parametrize(
    "rows",
    [
        [["Drivers", None, None, "Guards"], *DRIVERS],
        [["Drivers", None, None, "Guards"], *DRIVERS, [3, "Flo", None, 1, "Ed"]],
        [["Van", "Seats", None, "Store", "Shelves"], ["Blue", 3, None, "East", 40], ["Red", 2, None, "West", 25]],
    ],
)
def test_sides_that_may_or_may_not_belong_together_are_unclear(rows):
    content = read(raw("a.xlsx", xlsx(rows)))
    lines = [line.split() for line in content.sections[-1].text.split("\n")]
    assert lines == [[str(cell) for cell in row if cell] for row in rows]
    assert "unclear" in content.warnings[0]


def test_a_note_or_a_title_over_figures_alone_parts_no_table():
    assert text_of([["Drivers", None, None, "Updated March"], *DRIVERS]).endswith("| 2 | Bo | 1 | Di |")
    pay = [["Name", "Team", None, "Base", "Bonus"], ["Ann", "IT", None, 50, 5], ["Bo", "HR", None, 40, 4]]
    assert text_of([["Person", None, None, "Pay"], *pay]).endswith("| Bo | HR | 40 | 4 |")


COOKS = [["Meal", "Cook"], ["Lunch", "Ann"], ["Supper", "Bo"], []]


@pytest.mark.parametrize(("corner", "first"), [("Sitting", "Lunch"), ("Meal", "Tea")])
def test_a_second_table_of_words_gets_its_own_plain_header(corner, first):
    text = text_of([*COOKS, ["Dishes"], [corner, "Washer"], [first, "Cy"]])
    assert text.endswith(f"| Supper | Bo |\n\nDishes\n\n| {corner} | Washer |\n| {first} | Cy |")


@pytest.mark.parametrize("meals", [("Lunch", "Supper"), ("Brunch", "Tea")])
def test_a_group_of_words_after_a_gap_stays_under_its_header(meals):
    assert "\n\n" not in text_of([*COOKS, ["Sundays"], [meals[0], "Cy"], [meals[1], "Di"]])


@pytest.mark.parametrize(
    ("things", "name"), [(["Van", "Bike"], "Ulm"), (["Van", "Van"], ""), (["Boat", "Bike"], ""), (["Van"], "")]
)
def test_the_only_long_group_is_filled_in_if_it_lists_what_the_others_have(things, name):
    rows = [["Ulm", "Car", 1], *([None, thing, 2] for thing in things), ["Bonn", "Car", 3], ["Kiel", "Van", 4]]
    assert f"| {name} | {things[-1]} | 2 |\n| Bonn |" in text_of([["Depot", "Vehicle", "Count"], *rows])
