import csv
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ingestion.readers import SUFFIXES, read
from rag_engine.errors import VouchError
from rag_engine.text import clean
from tests.samples import pdf, raw

FILES = Path(__file__).parents[4] / "shared/data/files"


def text_of(*document):
    return "\n".join(section.text for section in read(raw(*document)).sections)


@pytest.mark.parametrize(
    "document",
    [
        ("LEAVE.MD", "Leave is **25** days."),
        ("leave.txt", pdf("Leave is 25 days.")),
        ("download", pdf("Leave is 25 days."), "application/octet-stream"),
        ("leave.pdf", "<!DOCTYPE HTML><p>Leave is 25 days."),
        ("leave.php", "<p>Leave is 25 days.", "TEXT/HTML; charset=utf-8"),
        ("leave.md", "Leave is **25** days.", "text/plain"),
        ("README", "Leave is 25 days."),
        ("leave.txt", "Leave is\x00 25 days."),
    ],
    ids=lambda document: document[0],
)
def test_a_file_is_read_for_what_it_is(document):
    assert text_of(*document) == "Leave is 25 days."


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("photo.txt", b"\x89PNG\r\n\x1a\n", "unsupported"),
        ("dump.md", bytes(range(256)) * 8, "unsupported"),
        ("setup.exe", b"MZ", "unsupported"),
        ("blank.pdf", b"", "empty"),
        ("blank.md", b" \n\n", "empty"),
        ("blank.html", b"<html><body></body></html>", "empty"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_refused_by_name(name, data, cause):
    with pytest.raises(VouchError, match=f"{name} .*{cause}"):
        read(raw(name, data))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *(("café €50", each) for each in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")),
        *(("café €50", each) for each in ("utf-32", "utf-32-le", "utf-32-be")),
        ("It’s 20°C – “warm”", "cp1252"),
        ("Größe, Maße und Übergänge", "cp1252"),
        ("有給休暇は年間25日です。担当は髙橋です。", "cp932"),
        ("연차 휴가는 25일입니다.", "cp949"),
        ("员工每年有25天带薪年假。", "gb18030"),
        ("員工每年有25天帶薪年假。", "big5"),
        ("员工每年有25天带薪年假。", "utf-16-le"),
        ("Отпуск составляет 25 дней в год.", "utf-16-le"),
        ("Каждому сотруднику положен ежегодный оплачиваемый отпуск продолжительностью 25 дней.", "cp1251"),
    ],
)
def test_an_undeclared_encoding_is_detected(text, encoding):
    assert text_of("note.txt", text.encode(encoding)) == text


def test_a_declared_charset_is_used_unless_the_text_is_plainly_utf8():
    assert text_of("a", "Łódź".encode("iso8859-2"), "text/plain; charset=ISO-8859-2") == "Łódź"
    assert text_of("a.html", "<meta charset=koi8-r>Да".encode("koi8-r")) == "Да"
    assert text_of("a", "Łódź", "text/plain; charset=ISO-8859-1") == "Łódź"
    assert text_of("a", b"caf\xe9", "text/plain; charset=nonsense") == "café"


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.sampled_from(sorted(SUFFIXES)), st.binary() | st.text().map(str.encode))
def test_any_bytes_give_clean_text_or_a_refusal(suffix, data):
    try:
        content = read(raw("any" + suffix, data))
    except VouchError as error:
        assert "any" + suffix in str(error)
    else:
        assert all(section.text == clean(section.text) for section in content.sections)


@pytest.mark.skipif(not FILES.exists(), reason="needs ../shared")
def test_files_from_real_programs_are_read_or_refused():
    with (FILES / "expected.tsv").open(encoding="utf-8") as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if Path(row["file"]).suffix in SUFFIXES]
    assert rows
    for row in rows:
        document = raw(row["file"], (FILES / row["file"]).read_bytes())
        if row["expect"] == "refuse":
            with pytest.raises(VouchError, match=row["phrase_or_cause"].replace("-", ".")):
                read(document)
            continue
        content = read(document)
        text = " ".join([content.title, *(" ".join([*each.headings, each.text]) for each in content.sections)])
        assert row["phrase_or_cause"] in " ".join(text.replace("|", " ").split()), row["file"]
