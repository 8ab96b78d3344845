from urllib.parse import unquote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ingestion.content import RawDocument
from ingestion.sources.published import checked_address, published
from rag_engine.errors import VouchError

SITE = "https://example.com/hb"


def address(file, base=SITE, text=""):
    return published(RawDocument(f"/srv/docs/{file}", file, text.encode()), "/srv/docs", checked_address(base)).url


@pytest.mark.parametrize(
    ("file", "base", "text", "expected"),
    [
        ("hr/leave.md", SITE, "", f"{SITE}/hr/leave/"),
        ("hr/index.md", f"{SITE}/", "", f"{SITE}/hr/"),
        ("README.md", SITE, "", f"{SITE}/"),
        ("hr/Pay & tax #2.pdf", SITE, "", f"{SITE}/hr/Pay%20%26%20tax%20%232.pdf"),
        ("hr/v1.2 notes.MD", SITE, "", f"{SITE}/hr/v1.2%20notes/"),
        ("a.md", SITE, "\ufeff---\r\npermalink: /time off/\r\n---\r\nText", f"{SITE}/time%20off/"),
        ("a.md", SITE, "---\npermalink: /hb/leave/\n---\n", f"{SITE}/leave/"),
        ("a.md", SITE, "---\npermalink: /:title/\n---\n", f"{SITE}/a/"),
        ("a.md", SITE, "---\npermalink: https://other.example/\n---\n", f"{SITE}/a/"),
        ("hr/a.md", SITE + "/{page}.html", "", f"{SITE}/hr/a.html"),
        ("hr/a b.md", SITE + "?file={path}", "", f"{SITE}?file=hr/a%20b.md"),
        ("hr/a.md", "https://example.com/co/hb/blob/main", "", "https://example.com/co/hb/blob/main/hr/a.md"),
        ("a.md", "", "", None),
    ],
)
def test_a_file_gets_the_address_of_its_page(file, base, text, expected):
    assert address(file, base, text) == expected


@given(st.text(st.characters(codec="utf-8", exclude_characters="/\0"), min_size=1), st.text())
def test_no_name_or_permalink_leads_off_the_site(name, permalink):
    assert unquote(urlsplit(address(f"{name}.pdf")).path) == f"/hb/{name}.pdf"
    assert address("a.md", text=f"---\npermalink: {permalink}\n---\n").startswith(f"{SITE}/")


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("example.com/hb", "not a web address"),
        ("file:///srv/docs", "not a web address"),
        ("https://ana:hunter2@example.com/", "password or token"),
        ("https://example.com/{name}", "placeholder"),
    ],
)
def test_an_address_that_cannot_be_shown_is_refused(typed, cause):
    with pytest.raises(VouchError, match=cause) as refusal:
        checked_address(typed)
    assert "hunter2" not in str(refusal.value)
