from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ingestion.content import Section
from ingestion.readers import read
from rag_engine.errors import VouchError
from tests.support.samples import SCANNED, draw_scan, draw_text, pdf, raw, table_pdf

LEAVE = "Staff get 25 days of paid leave each year, and up to five unused days carry over to the following year. " * 2
TRAVEL = (
    "Trains are booked through the travel desk, which needs a week of notice for any journey that goes abroad. " * 2
)


def read_pdf(*pages, **options):
    return read(raw("a.pdf", pdf(*pages, **options)))


def texts(content):
    return [section.text for section in content.sections]


def test_sections_have_headings_pages_and_whole_paragraphs():
    content = read_pdf(f"# Handbook\n## Leave\n{LEAVE}\n{TRAVEL}", "- Bring a badge\n- Bring a pen")
    assert content.title == "Handbook"
    assert content.sections == (
        Section(("Leave",), f"{LEAVE.strip()}\n\n{TRAVEL.strip()}", 1),
        Section(("Leave",), "- Bring a badge\n- Bring a pen", 2),
    )


def test_a_declared_title_is_used_unless_it_is_a_placeholder():
    assert read_pdf("Text", title="Leave policy").title == "Leave policy"
    assert read_pdf("Text", title="Microsoft Word - draft3.docx").title == "a.pdf"


def test_columns_are_read_one_after_the_other():
    def page(canvas):
        draw_text(canvas, TRAVEL, x=310, width=220)
        draw_text(canvas, LEAVE, width=220)

    assert texts(read_pdf(page)) == [f"{LEAVE.strip()}\n\n{TRAVEL.strip()}"]


def test_a_broken_word_is_mended_and_a_compound_keeps_its_hyphen():
    def page(canvas):
        for index, line in enumerate(["Travel costs are always reim-", "bursed, also to staff on part-", "time pay."]):
            canvas.drawString(72, 700 - 14 * index, line)

    assert texts(read_pdf(page)) == ["Travel costs are always reimbursed, also to staff on part-time pay."]


def test_a_sideways_page_is_read():
    def page(canvas):
        canvas.translate(595, 0)
        canvas.rotate(90)
        draw_text(canvas, LEAVE, y=400)

    assert texts(read_pdf(page)) == [LEAVE.strip()]


@pytest.mark.parametrize("ruled", [True, False])
@pytest.mark.parametrize("repeat_header", [True, False])
def test_a_long_table_has_its_headers_on_every_page(ruled, repeat_header):
    rows = [[f"Town {index}", f"{index} EUR"] for index in range(100)]
    content = read(raw("a.pdf", table_pdf([["City", "Daily rate"], *rows], ruled, repeat_header)))
    pages = [text.split("\n") for text in texts(content)]
    assert [page[0] for page in pages] == ["| City | Daily rate |"] * 3
    assert [line for page in pages for line in page[1:]] == [f"| {city} | {rate} |" for city, rate in rows]


def test_running_headers_go_but_facts_that_differ_in_a_number_stay():
    def page(canvas):
        number = canvas.getPageNumber()
        canvas.drawString(72, 810, "Acme confidential")
        canvas.drawString(72, 770, f"Grade {number} gets {20 + number} days.")
        canvas.drawString(72, 30, f"Page {number} of 3")

    content = read_pdf(page, page, page)
    assert texts(content) == [f"Grade {number} gets {20 + number} days." for number in (1, 2, 3)]
    assert content.metadata["running_text"] == "Acme confidential"


def test_a_filled_form_gives_its_values_with_their_labels():
    def page(canvas):
        canvas.drawString(72, 700, "Approver:")
        canvas.acroForm.textfield(name="Text1", value="Ada Lovelace", x=150, y=692, height=20)
        canvas.drawString(100, 650, "Paid leave")
        canvas.acroForm.checkbox(name="Box1", checked=True, x=72, y=645)

    assert texts(read_pdf(page))[0].endswith("[x] Paid leave\n\nApprover: Ada Lovelace")


@pytest.mark.usefixtures("without_ocr")
def test_scanned_pages_are_named_and_blank_ones_are_not():
    def stamped(canvas):
        draw_scan(canvas)
        canvas.drawString(72, 30, "Scanned by the front desk")

    (warning,) = read_pdf(LEAVE, SCANNED, "", stamped).warnings
    assert warning.startswith("Pages 2, 4 of a.pdf") and "no text layer" in warning and "OCR" in warning


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (pdf(SCANNED, SCANNED), r"no text layer.*Pages 1, 2 .*OCR.*vouchbot\[ocr\]"),
        (pdf("Pay", password="secret"), "password-protected"),
        (pdf("Pay")[:300], "damaged"),
        (pdf(""), "empty"),
    ],
    ids=["scanned", "locked", "cut short", "blank"],
)
@pytest.mark.usefixtures("without_ocr")
def test_an_unreadable_pdf_is_refused_with_the_reason(data, cause):
    with pytest.raises(VouchError, match=cause):
        read(raw("a.pdf", data))


def test_several_threads_can_read_at_once():
    documents = [raw("a.pdf", pdf(f"Policy {index}")) for index in range(24)]
    with ThreadPoolExecutor(8) as pool:
        assert [texts(each) for each in pool.map(read, documents)] == [[f"Policy {index}"] for index in range(24)]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.dictionaries(
        st.tuples(st.integers(0, 2), st.integers(0, 14)),
        st.tuples(st.sampled_from([8, 11, 14]), st.sampled_from(["@", "- @", "@ and some more words", "Then @."])),
        min_size=1,
    ),
    st.booleans(),
)
def test_no_word_is_lost_wherever_it_is_placed(places, ruled):
    def page(canvas):
        if ruled:
            canvas.grid([35, 215, 395], [715, 679, 643, 607])
        for (column, row), (size, shape) in places.items():
            canvas.setFont("Helvetica", size)
            canvas.drawString(40 + 180 * column, 700 - 18 * row, shape.replace("@", f"w{column}x{row}w"))

    shown = repr(read_pdf(page))
    assert [place for place in places if "w{}x{}w".format(*place) not in shown] == []
