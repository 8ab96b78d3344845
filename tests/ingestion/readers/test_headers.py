import pytest

from ingestion.readers.builder import SectionBuilder
from rag_engine.language.sentences import readable, units
from tests.support.samples import raw


def written(table, has_header=None):
    builder = SectionBuilder()
    builder.table([row.split("|") for row in table.split(" / ")], has_header)
    return builder.build(raw("a", "")).sections[0].text


@pytest.mark.parametrize(
    "table",
    [
        "New Year's Day|1 January / Good Friday|3 April",
        "New Year's Day|Thursday, January 1st, 2026|Closed / Memorial Day|Last Monday in May|Closed / Yule|Dec 25|Open",
        "2026-01-01|New Year's Day / 2026-04-03|Good Friday",
        "1. Januar|Neujahr / 3. Oktober|Tag der Einheit",
        "Autumn|1 Sep|18 Dec / Spring|5 Jan|27 Mar",
        "Hotel|EUR 120 per night / Taxi|on request",
        "Employees| / Hotel|120 / Contractors| / Hotel|80",
        "Host:|Ann Lee / Room:|Kepler",
        "Owner|Ann Lee / Version|1.2 / Summary|Who may travel",
        "Ann Lee|Payroll|ann@example.com / Bo Ek|Legal|bo@example.com",
        "Berlin|120|45 / Paris|150|50",
    ],
)
def test_a_first_row_of_data_is_not_made_the_header(table):
    header, *rows = written(table).split("\n")
    assert not header.strip("| ") and len(rows) == table.count(" / ") + 1


@pytest.mark.parametrize(
    "table",
    [
        "City|Rate / Berlin|45",
        "Name|Team / Ann|Payroll",
        "City|2025 / Berlin|45",
        "City|2025/26|2026/27 / Berlin|45|50",
        "City|Jan 2026 / Berlin|45",
        "Desk|1 March|2 March / North|4|6",
        "Grade|1|3|5 / Junior|25|27|30",
        "Grade|0-2 years|3-5 years / Junior|25 days|27 days",
        "Benefit|Tier 1|Tier 2 / Dental|EUR 45|EUR 90",
        "Plan|401(k) match / Basic|4%",
        "Team|1st contact / Payroll|Ann",
        "|10 kg / Zone A|5 kg",
        "Name|Description / owner|Who keeps it / version|Its number",
        "Name:|Phone: / Ann|555 0100",
    ],
)
def test_a_header_may_hold_figures(table):
    assert written(table) == written(table, has_header=True)


def test_what_the_format_says_counts_for_more_than_the_cells():
    assert written("Ann|Payroll / Bo|Legal", has_header=False) == "|  |  |\n| Ann | Payroll |\n| Bo | Legal |"
    assert written("Hotel|120 / Meals|45", has_header=True) == "| Hotel | 120 |\n| Meals | 45 |"


def test_a_row_without_headers_reads_as_its_cells():
    assert [readable(unit) for unit in units(written("Hotel:|120 / Meals|45"))[1:]] == ["Hotel: 120", "Meals: 45"]
    assert readable(units(written("Berlin|120|45 / Paris|150|50"))[1]) == "Berlin; 120; 45"
