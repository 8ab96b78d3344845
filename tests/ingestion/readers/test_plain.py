import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ingestion.content import Section
from ingestion.readers import read
from tests.support.samples import raw

PROSE = (
    "Staff get 25 days of paid leave each year. Ask your manager in good time, and record the days in Workday "
    "before you go. Up to five unused days carry over to the next year, but they lapse at the end of March."
)


@pytest.mark.parametrize("width", [40, 60, 72, 80, 120])
def test_a_hard_wrapped_paragraph_is_joined(width):
    content = read(raw("leave.txt", textwrap.fill(PROSE, width)))
    assert (content.title, content.sections) == ("leave.txt", (Section((), PROSE),))


@pytest.mark.parametrize(
    "text",
    [
        "Bring:\n- a laptop\n- a badge",
        "Acme Ltd\n1 High Street\nLondon",
        "Berlin office: open from nine to five on weekdays\nparis office: open from ten to six on weekdays",
        "The Berlin office opens at nine on weekdays.\nThe Paris office opens at ten on weekdays.",
        "alice works in the Berlin sales office\nbob works in the Paris support office\ncarol works in the Rome office",
    ],
)
def test_lists_and_records_keep_their_lines(text):
    assert read(raw("a.txt", text)).sections == (Section((), text),)


def test_an_underlined_line_is_a_heading():
    content = read(raw("a.txt", "Leave\n=====\n\nSick\n----\n* Ten days"))
    assert (content.title, content.sections) == ("Leave", (Section(("Sick",), "- Ten days"),))


@settings(derandomize=True, deadline=None)
@given(st.text("abC1 .:-\n\t休", max_size=400))
def test_no_letter_is_lost_or_moved(text):
    content = read(raw("a.txt", "a\n\n" + text.replace("---", "")))
    assert [*filter(str.isalnum, "".join(each.text for each in content.sections))] == [*filter(str.isalnum, "a" + text)]
