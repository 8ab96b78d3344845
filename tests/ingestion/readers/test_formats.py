import csv
from dataclasses import asdict
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ingestion.limits import Limits
from ingestion.readers import SUFFIXES, read
from rag_engine.errors import VouchError
from rag_engine.knowledge.documents import render_text
from rag_engine.language.sentences import readable, units
from rag_engine.language.text import clean
from tests.support.samples import docx, ole, pdf, pptx, raw, xlsx, zipped

FILES = Path(__file__).parents[4] / "shared/data/files"
FAULTS = FILES.parent / "faults/files"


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
        ("word.pdf", docx("Leave is 25 days.")),
        ("attachment", docx("Leave is 25 days.")),
        ("deck.DOCX", pptx(("Leave", "Leave is 25 days."))),
        ("sheet.csv", xlsx([["Leave is 25 days."]])),
        ("export.xls", "<html><p>Leave is 25 days."),
        ("export.xls", "<table><tr><td>Leave is 25 days."),
        ("export.doc", "\ufeff<div>Leave is 25 days."),
        ("unicode.doc", "<html><p>Leave is 25 days.".encode("utf-16")),
        ("log.txt", "Leave is \x1b[32m25\x1b[0m days."),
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
        ("dump.md", bytes(range(256)) * 8, "not text"),
        ("dump.csv", bytes(range(256)) * 8, "not text"),
        ("cut.docx", docx("Leave")[:3000], "damaged"),
        ("note.pptx", b"Just text", "damaged"),
        ("cut.doc", b"\xd0\xcf\x11\xe0 and no more", "damaged"),
        ("pay.xlsx", ole("EncryptedPackage"), "password-protected. Remove"),
        ("pay.docx", ole("WordDocument"), "damaged"),
        ("pay.xls", ole("Workbook"), "damaged"),
        ("pay", ole("PowerPoint Document"), "damaged"),
        ("all.docx", zipped({"a.txt": "Leave"}), "ZIP archive. Unpack"),
        ("leave.odt", zipped({"mimetype": "application/vnd.oasis.opendocument.text"}), "damaged"),
        ("blank.docx", docx(), "empty"),
        ("blank.xlsx", xlsx([]), "empty"),
        ("blank.csv", b",,\n,,\n", "empty"),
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
        *(("café €50", each) for each in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")),
        ("Lunch at the café next door is covered up to €50 a day.", "cp1252"),
        ("Çalışanların İstanbul ofisinde yıllık izni yirmi gündür.", "cp1254"),
        ("Zaměstnanci mají nárok na pětadvacet dní dovolené ročně.", "cp1250"),
        *(("Pracownikom przysługuje dwadzieścia sześć dni urlopu w ciągu roku.", x) for x in ("cp1250", "iso8859-2")),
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
    assert text_of("a", b"\x8050", "text/plain; charset=ISO-8859-1") == "€50"
    for wrong in ("nonsense", "utf-8"):
        assert text_of("a", b"The caf\xe9 opens at nine.", f"text/plain; charset={wrong}") == "The café opens at nine."


@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a.md", "a.html"])
def test_the_receipt_names_an_encoding_only_if_it_was_guessed(name):
    text = "Çalışanların İstanbul ofisinde yıllık izni yirmi gündür."
    (warning,) = read(raw(name, text.encode("cp1254"))).warnings
    assert f"{name} does not say how its text is encoded, so Windows-1254 was guessed" in warning
    known = [(text,), (text.encode("utf-16"),), ("Leave",), (text.encode("cp1254"), "text/plain; charset=cp1254")]
    assert [read(raw(name, *each)).warnings for each in known] == [()] * 4


def test_a_text_that_mentions_a_signature_is_still_text():
    assert text_of("a.md", "A PDF starts with %PDF-1.7.") == "A PDF starts with %PDF-1.7."


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.sampled_from(sorted(SUFFIXES)), st.binary() | st.text().map(str.encode))
def test_any_bytes_give_clean_text_or_a_refusal(suffix, data):
    try:
        content = read(raw("any" + suffix, data))
    except VouchError as error:
        assert "any" + suffix in str(error)
    else:
        assert all(section.text == clean(section.text) for section in content.sections)


@pytest.mark.parametrize(
    ("data", "enough", "too_little", "setting"),
    [
        (pdf("a", "b", "c"), Limits(pages=3), Limits(pages=2), "3 pages.*VOUCH_MAX_PAGES"),
        (pptx(("a", "b"), ("c", "d")), Limits(pages=2), Limits(pages=1), "2 slides.*VOUCH_MAX_PAGES"),
        (b"a,b\n\n,\n1,2\n", Limits(rows=2), Limits(rows=1), "VOUCH_MAX_ROWS"),
        (xlsx([["a"], [], [1]], [["b"]]), Limits(rows=3), Limits(rows=2), "VOUCH_MAX_ROWS"),
        (docx("word " * 300_000), Limits(unpacked_mb=3), Limits(unpacked_mb=2), "VOUCH_MAX_UNPACKED_MB"),
    ],
    ids=["pages", "slides", "lines", "rows", "unpacked"],
)
def test_a_file_past_a_limit_is_refused_with_the_setting_to_raise(data, enough, too_little, setting):
    assert read(raw("big.csv", data), enough).sections
    with pytest.raises(VouchError, match=f"big.csv .*{setting}"):
        read(raw("big.csv", data), too_little)


@pytest.mark.usefixtures("without_ocr")
@pytest.mark.skipif(not FILES.exists(), reason="needs ../shared")
def test_files_from_real_programs_are_read_or_refused():
    with (FILES / "expected.tsv").open(encoding="utf-8") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    assert rows
    for row in rows:
        document = raw(row["file"], (FILES / row["file"]).read_bytes())
        if row["file"] == "simple.doc":  # It is listed as refused "unless .doc is supported".
            assert read(document).sections[0].text.strip()
            continue
        if row["expect"] == "refuse":
            with pytest.raises(VouchError, match=row["phrase_or_cause"].replace("-", ".")):
                read(document)
            continue
        content = read(document)
        text = render_text(document.source, content.title, map(asdict, content.sections))
        assert row["phrase_or_cause"] in " ".join(text.replace("|", " ").split()), row["file"]


@pytest.mark.skipif(not FAULTS.exists(), reason="needs ../shared")
def test_files_that_other_products_misread_give_the_right_text():
    with (FAULTS / "expected.tsv").open(encoding="utf-8") as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if not row["question"]]
    assert rows
    for row in rows:
        content = read(raw(row["file"], (FAULTS / row["file"]).read_bytes()))
        text = "\n".join(readable(unit) for section in content.sections for unit in units(section.text))
        assert row["must_contain"] in text, row["file"]
        assert not row["must_not_contain"] or row["must_not_contain"] not in text, row["file"]
