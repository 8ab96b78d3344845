import csv
from io import StringIO

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from ingestion.readers import read
from tests.support.samples import raw

TABLE = "| City | Rate |\n| Köln | 45,50 € |\n| Paris | 60 |"
CELLS = st.text("abé€1 ,;|\t\n\"'", max_size=8)


def text_of(data, name="a.csv"):
    return "\n\n".join(section.text for section in read(raw(name, data)).sections)


@pytest.mark.parametrize(
    "text",
    [
        'City,Rate\nKöln,"45,50 €"\nParis,60',
        'City, Rate\rKöln, "45,50 €"\rParis, 60\r',
        "City;Rate;;\r\n;;;\r\nKöln;45,50 €;;\r\n\r\nParis;60;;\r\n",
        "City\tRate\nKöln\t45,50\x0b€\nParis\t60\n",
        'City|Rate\nKöln|"45,50\n€"\nParis|60\n',
        "sep=~\nCity~Rate\nKöln~45,50 €\nParis~60\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_however_a_table_is_saved_it_reads_the_same(text, encoding):
    assert text_of(text.encode(encoding)) == TABLE


@pytest.mark.parametrize("name", ["a.txt", "export", "a.xls", "a.TSV"])
def test_a_table_is_recognised_under_another_name(name):
    assert text_of("City\tRate\nKöln\t45,50 €\nParis\t60\n".encode("utf-16"), name) == TABLE


@pytest.mark.parametrize(
    ("above", "kept"),
    [
        ("Rates, by city\n", "Rates, by city"),
        ("Rates;;\n;;\n", "Rates"),
        ("Rates\nExported:;2024-03-01\n\n", "Rates\nExported: 2024-03-01"),
    ],
)
def test_title_rows_are_kept_but_are_not_the_header(above, kept):
    table = "| City | Hotel | Meals |\n| Bonn | 90 | 40 |"
    assert text_of(above + "City;Hotel;Meals\nBonn;90;40\n") == f"{kept}\n\n{table}"


def test_a_header_that_was_merged_across_columns_still_covers_them():
    text = text_of("City,2024,,2025,\n,Hotel,Meals,Hotel,Meals\nBonn,90,40,95,42\n")
    assert text.startswith("| City | 2024 Hotel | 2024 Meals | 2025 Hotel | 2025 Meals |\n| Bonn |")


def test_a_row_without_a_figure_after_a_gap_is_not_a_new_header():
    assert "\n\n" not in text_of("City,Rate\nBonn,40\n\nRome,on request\nParis,60\n")


def test_one_column_of_amounts_is_not_cut_at_the_decimal_comma():
    assert text_of("Rate\n45,50\n60,25\n") == "| Rate |\n| 45,50 |\n| 60,25 |"


def test_broken_rows_are_kept_and_named():
    content = read(raw("a.csv", 'City,Rate\n"Bonn,40\nRome,1,200\nParis,60\n'))
    assert content.sections[0].text.endswith('| "Bonn | 40 |  |\n| Rome | 1 | 200 |\n| Paris | 60 |  |')
    assert [warning[:6] for warning in content.warnings] == ["Line 2", "Line 3"]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=6),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.booleans(),
)
@example([("", ';"')], ",", csv.QUOTE_MINIMAL, "utf-8", False)
def test_every_cell_comes_back_under_its_header(cells, separator, quoting, encoding, titled):
    rows = [["Id", "Name", "Note"], *([str(number), *pair] for number, pair in enumerate(cells))]
    output = StringIO()
    csv.writer(output, delimiter=separator, quoting=quoting).writerows([["Staff"], []] * titled + rows)

    shown = ([" ".join(cell.split()).replace("|", r"\|") for cell in row] for row in rows)
    table = "\n".join(f"| {' | '.join(row)} |" for row in shown)
    assert text_of(output.getvalue().encode(encoding)) == "Staff\n\n" * titled + table


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.text('a1 ,;|\t\r\n"\0\x0b', max_size=30))
def test_odd_rows_never_cost_the_table_above_them(rest):
    text = text_of("City;Rate\n" + "Bonn;40\n" * 20 + rest)
    assert text.count("| Bonn | 40 |") == 20
