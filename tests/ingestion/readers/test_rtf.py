import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ingestion.readers import read
from rag_engine.errors import VouchError
from tests.support.samples import raw


def text_of(body):
    return read(raw("a.rtf", r"{\rtf1\ansi\ansicpg1252 " + body + r"\par}")).sections[0].text


def form_field(code, settings):
    return r"{\field{\*\fldinst {" + code + r"}{{\*\formfield{" + settings + r"}}}}{\fldrslt }}"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (r"EUR 900{\super 2}, 10\super 5\nosupersub  in all", "EUR 900^2, 10^5 in all"),
        (r"\'80{\i 900} {\b in} C:\\bin\\v", r"€900 in C:\bin\v"),
        (r"{\strike 300} {\deleted 400}{\revised 450}{\v  or more}", "[struck out: 300] [struck out: 400]450"),
        (r"EUR 900{\super\chftn{\footnote\pard\plain{\super\chftn} Net.}}", "EUR 900 [footnote: Net.]"),
        (r'{\field{\*\fldinst HYPERLINK "https://y.test/a"}{\fldrslt here}}', "[here](https://y.test/a)"),
        (form_field("FORMDROPDOWN", r"\fftype2\ffres1\ffdefres0{\*\ffl Low}{\*\ffl Tr\'e8s haut}"), "Très haut"),
        (form_field("FORMCHECKBOX", r"\fftype1\ffres25\ffdefres1") + "VPN", "[x] VPN"),
        (form_field("FORMCHECKBOX", r"\fftype1\ffres0\ffdefres1") + "VPN", "[ ] VPN"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_line_reads_as_word_shows_it(body, expected):
    assert text_of(body) == expected


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(["", r"\b ", r"\i ", r"\b0\ul "]), st.text("01biv", min_size=1)), min_size=1))
def test_emphasis_changes_no_text(pieces):
    assert text_of("".join(f"{{{style}{text}}}" for style, text in pieces)) == "".join(text for _, text in pieces)


def test_a_file_that_was_cut_short_is_refused():
    with pytest.raises(VouchError, match="damaged"):
        read(raw("a.rtf", r"{\rtf1 Leave is 2"))
