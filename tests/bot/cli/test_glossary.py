import csv
from io import StringIO

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.glossary_file import read_groups
from rag_engine.errors import VouchError

GROUPS = [["PTO", "congé payé", "flex days"], ["TPS", "test report"]]


def own(vouch_here):
    return [group["terms"] for group in vouch_here("glossary", "--json").json if not group["built_in"]]


def test_terms_are_added_imported_and_removed(vouch_here, tmp_path):
    assert "paystub = pay stub = payslip" in vouch_here("glossary").out
    added = vouch_here("glossary", "add", "PTO", "flex days", "--json").json
    assert added["terms"] == ["PTO", "flex days"] and "vacation" in added["overridden"]
    assert "telework" in vouch_here("glossary", "add", "wfh = den day", "--extend", "--json").json["terms"]
    assert vouch_here("glossary", "remove", "Den-Days", "--group").status == 0

    (tmp_path / "terms.csv").write_text("PTO,me time\nalone\nTPS,test report\n")
    for _ in range(2):
        [warning] = vouch_here("glossary", "import", tmp_path / "terms.csv", "--json").json["warnings"]
        assert "Line 2" in warning
        assert own(vouch_here) == [["PTO", "flex days", "me time"], ["TPS", "test report"]]

    assert vouch_here("glossary", "remove", "payslip", "--json").json == {"removed": ["payslip"]}
    listed = vouch_here("glossary", "list").out
    assert "paystub" in listed and "payslip" not in listed and "telework" not in listed
    assert "not in the glossary" in vouch_here("glossary", "remove", "payslip").err
    assert "two different terms" in vouch_here("glossary", "add", "PTO", "ptos").err


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("PTO,congé payé,flex days\nTPS,test report", "utf-8-sig"),
        ("sep=;\r\nTERM;Synonym 1;Synonym 2\r\nPTO;congé payé;flex days\r\n;;\r\nTPS;test report;\r\n", "cp1252"),
        ("Our terms, 2026\t\n\nTerm\tSynonyms\nPTO\tcongé payé, flex days\nTPS\ttest report\n", "utf-16"),
        ('Acronym,Meaning,Notes\nPTO,"congé payé; flex days",ask HR\nTPS,test report,old\n', "utf-8"),
        ("PTO = congé payé = flex days\rTPS = test report\r", "utf-8"),
    ],
)
def test_a_file_is_read_as_people_save_it(tmp_path, text, encoding):
    (tmp_path / "terms.csv").write_bytes(text.encode(encoding))
    groups, warnings = read_groups(tmp_path / "terms.csv")
    assert groups == GROUPS
    assert ["was guessed" in each for each in warnings] == ([True] if encoding == "cp1252" else [])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "no row with two terms"),
        (b"PK\x03\x04", "Save it as CSV"),
        (b'PTO,"leave\nTPS,report', "never closed"),
        (b"a,b\nPTO,the days that you may take off in one year", "Line 2 .* too long"),
        (b"a,b\n" * 300_000, "over 1 MB"),
    ],
    ids=range(5),
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, data, cause):
    (tmp_path / "terms.csv").write_bytes(data)
    with pytest.raises(VouchError, match=cause):
        read_groups(tmp_path / "terms.csv")


@given(
    st.lists(st.lists(st.from_regex(r"[xyé年]['\"%]?[xy]", fullmatch=True), min_size=2, max_size=2), min_size=1),
    st.sampled_from(",;\t|"),
)
def test_what_a_spreadsheet_writes_is_read_back(tmp_path_factory, pairs, separator):
    groups = [[first, f"{second} z"] for first, second in pairs]
    written = StringIO()
    csv.writer(written, delimiter=separator).writerows(groups)
    path = tmp_path_factory.getbasetemp() / "terms.csv"
    path.write_bytes(written.getvalue().encode())
    assert read_groups(path) == (groups, [])
