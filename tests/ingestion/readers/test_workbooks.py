"""Workbooks in formats other than XLSX."""

import struct
from datetime import date

import pytest
import xlwt
from hypothesis import given, settings
from hypothesis import strategies as st

from ingestion.content import Section
from ingestion.limits import Limits
from ingestion.readers import read
from rag_engine.errors import VouchError
from tests.support.samples import raw, saved, unzipped, xlsx, zipped

RATES = """| Country | Rate | Note |
| Germany | 15.5% | 2024-03-01 |
| Germany | [struck out: 20] | 10^5 or [struck out: 9] |"""


def xls():
    book = xlwt.Workbook()
    sheet = book.add_sheet("Rates")
    for column, name in enumerate(["Country", "Rate", "Note"]):
        sheet.write(0, column, name)
    sheet.write_merge(1, 2, 0, 0, "Germany")
    sheet.write(1, 1, 0.155, xlwt.easyxf(num_format_str="0.0%"))
    sheet.write(1, 2, date(2024, 3, 1), xlwt.easyxf(num_format_str="M/D/YY"))
    sheet.write(2, 1, 20, xlwt.easyxf("font: struck_out on"))
    raised, struck = xlwt.easyfont("escapement superscript"), xlwt.easyfont("struck_out on")
    sheet.write_rich_text(2, 2, ["10", ("5", raised), (" or ", xlwt.Font()), ("9", struck)])
    old = book.add_sheet("Old")
    old.visibility = 1
    old.write(0, 0, "Withdrawn")
    return saved(book)


def ods(tables):
    names = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text", "style")
    )
    content = f"""<office:document-content {names} xmlns:xlink="http://www.w3.org/1999/xlink"><office:automatic-styles>
    <style:style style:name="ce1"><style:text-properties style:text-line-through-style="solid"/></style:style>
    <style:style style:name="T1"><style:text-properties style:text-position="super 58%"/></style:style>
    <style:style style:name="ta2"><style:table-properties table:display="false"/></style:style>
    </office:automatic-styles><office:body><office:spreadsheet>{tables}</office:spreadsheet></office:body>
    </office:document-content>"""
    return zipped({"mimetype": "application/vnd.oasis.opendocument.spreadsheet", "content.xml": content})


def cell(text, attributes="", note=""):
    return f"<table:table-cell {attributes}>{note}<text:p>{text}</text:p></table:table-cell>"


def table(name, *rows, attributes=""):
    filler = (
        '<table:table-row table:number-rows-repeated="1048000">'
        '<table:table-cell table:number-columns-repeated="16384"/></table:table-row>'
    )
    rows = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    return f'<table:table table:name="{name}" {attributes}>{rows}{filler}</table:table>'


def rates_as_ods():
    note = '10<text:span text:style-name="T1">5</text:span> or <text:span text:style-name="ce1">9</text:span>'
    rates = table(
        "Rates",
        cell("Country") + cell("Rate") + cell("Note"),
        cell("Germany", 'table:number-rows-spanned="2"') + cell("15.5%", 'office:value="0.155"') + cell("2024-03-01"),
        "<table:covered-table-cell/>" + cell("20", 'table:style-name="ce1"') + cell(note),
    )
    return ods(rates + table("Old", cell("Withdrawn"), attributes='table:style-name="ta2"'))


@pytest.mark.parametrize("make", [xls, rates_as_ods])
def test_a_workbook_reads_as_it_is_displayed(make):
    assert read(raw("rates", make())).sections == (
        Section(("Rates",), RATES),
        Section(("Old (hidden sheet)",), "Withdrawn"),
    )
    with pytest.raises(VouchError, match="VOUCH_MAX_ROWS"):
        read(raw("rates", make()), Limits(rows=3))


def test_links_comments_and_repeated_cells_of_an_open_document_are_kept():
    link = '<text:a xlink:href="https://x.test/a">here</text:a>'
    note = "<office:annotation><text:p>Since May</text:p></office:annotation>"
    rows = (
        cell("Form") + cell("Cars") + cell("Vans"),
        cell(link, note=note) + cell("yes", 'table:number-columns-repeated="2"'),
    )
    text = read(raw("a.ods", ods(table("Forms", *rows)))).sections[0].text
    assert text.endswith("| [here](https://x.test/a) | yes | yes |\n\n[comment on A2: Since May]")


def test_a_cell_repeated_over_the_whole_sheet_is_refused():
    rows = table("All").replace('"16384"/>', '"16384"><text:p>x</text:p></table:table-cell>')
    with pytest.raises(VouchError, match="VOUCH_MAX_ROWS"):
        read(raw("a.ods", ods(rows)), Limits(rows=1000))


def test_a_binary_workbook_is_read_and_says_what_it_leaves_out():
    def record(kind, body):
        return (bytes([kind]) if kind < 128 else bytes([kind & 127 | 128, kind >> 7])) + bytes([len(body)]) + body

    def string(text):
        return struct.pack("<I", len(text)) + text.encode("utf-16-le")

    cells = b""
    for number, row in enumerate([["City", "Rate"], ["Bonn", "45"]]):
        cells += record(0, struct.pack("<I", number).ljust(25, b"\0"))
        cells += b"".join(record(6, struct.pack("<II", at, 0) + string(text)) for at, text in enumerate(row))
    parts = {name: part for name, part in unzipped(xlsx([])).items() if "rels" in name or name.startswith("[")}
    parts = {
        name.replace("workbook.xml", "workbook.bin"): part.replace(b"k.xml", b"k.bin").replace(b"1.xml", b"1.bin")
        for name, part in parts.items()
    }
    parts["xl/workbook.bin"] = record(131, b"") + record(156, bytes(8) + string("rId1") + string("Rates"))
    content = read(raw("a.xlsb", zipped(parts | {"xl/worksheets/sheet1.bin": cells})))
    assert content.sections[0].text == "| City | Rate |\n| Bonn | 45 |" and ".xlsx" in content.warnings[0]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(512, 2600), st.binary(min_size=1, max_size=4))
def test_a_damaged_old_workbook_is_read_or_refused_by_name(place, noise):
    data = xls()
    try:
        read(raw("a.xls", data[:place] + noise + data[place + len(noise) :]))
    except VouchError as error:
        assert "a.xls" in str(error)


FARES = [["Zone", "Fare"], ["Inner", "3"], ["Inner", "4"]]


def hidden_in_xlsx():
    def fill(sheet):
        for row in FARES:
            sheet.append(row)
        sheet.row_dimensions[2].hidden = sheet.row_dimensions[9].hidden = True

    return xlsx(fill)


def hidden_in_xls():
    book = xlwt.Workbook()
    sheet = book.add_sheet("Sheet1")
    for number, row in enumerate(FARES):
        for column, text in enumerate(row):
            sheet.write(number, column, text)
    sheet.row(1).hidden = True
    return saved(book)


def hidden_in_ods():
    header, old, new = ("".join(map(cell, row)) for row in FARES)
    return ods(table("Sheet1", header, old, new).replace(f">{old}", f' table:visibility="collapse">{old}'))


@pytest.mark.parametrize("make", [hidden_in_xlsx, hidden_in_xls, hidden_in_ods])
def test_a_hidden_row_is_read_marked_and_reported(make):
    content = read(raw("fares", make()))
    assert content.sections[0].text == "| Zone | Fare |\n| Inner | 3 (hidden row) |\n| Inner | 4 |"
    (warning,) = content.warnings
    assert warning.startswith("Sheet Sheet1 of fares has hidden rows (1)")
