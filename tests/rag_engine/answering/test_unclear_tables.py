"""An answer from a table whose rows and columns could not be made out is never confident."""

import pytest

from ingestion.content import RawDocument
from ingestion.index import Placement, store
from ingestion.readers.builder import SectionBuilder
from tests.fakes.claude import cite
from tests.fakes.claude.roles import WRITER

HOTEL = "What is the hotel limit in Berlin?"


@pytest.fixture
def rates():
    builder = SectionBuilder()
    builder.page = 2
    builder.heading(1, "Travel")
    builder.unclear_table(["Hotel limit in Berlin      140 EUR", "", "Meals in Lisbon   40 EUR      45 EUR"])
    builder.paragraph("Expense claims are due within 30 days.")
    return builder.build(RawDocument("rates.pdf", "rates.pdf", b""))


async def add(library, content):
    await store(library.db, await library.services.ingester.open_index(), "rates.pdf", None, content, Placement())


def test_the_lines_are_kept_as_laid_out_and_the_receipt_names_the_page(rates):
    assert rates.sections[0].text == "Hotel limit in Berlin      140 EUR\nMeals in Lisbon   40 EUR      45 EUR"
    [warning] = rates.warnings
    assert warning.startswith("Page 2 of rates.pdf: the rows and columns of a table are unclear")


async def test_a_quote_from_it_carries_a_caution_and_one_from_the_text_below_does_not(library, rates):
    await add(library, rates)
    answer = await library.ask(HOTEL)
    assert answer.status == "caution" and "140 EUR" in answer.text
    assert answer.citations[0].label == "Travel › (unclear layout), page 2"
    assert (await library.ask("When are expense claims due?")).status == "answered"


async def test_a_written_answer_from_it_carries_a_caution(claude, library, rates):
    await add(library, rates)
    claude.on(WRITER, cite("It is **140 EUR**.", "140 EUR"))
    answer = await library.ask(HOTEL)
    assert (answer.status, answer.text) == ("caution", "It is **140 EUR**. [1]")
