"""However a link is spelt, it stays only if a source has it."""

import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from rag_engine.language.links import without_links

KNOWN = "https://wiki.acme.example/leave"
SOURCES = f"请看{KNOWN}。 Write to hr@acme.example."
FOREIGN = [
    *("https://evil.com/a", "HTTP://evil.com", "www.evil.com", "evil.com/a?b=c", "me@evil.com", "//evil.com"),
    *("https&#58;//evil&#46;com", r"https\://evil\.com", "evil.**com**/a", f"{KNOWN}@evil.com", f"{KNOWN}?evil.com"),
]
MARKUP = [*"[]()<>!*_`\\\n :见", "](", "[x]", "[x]: ", "\n\n", "![", "text", KNOWN, "javascript:go"]


@settings(max_examples=400)
@example(["[x]: "], "https&#58;//evil&#46;com", ["\n\n[x]"])
@given(st.lists(st.sampled_from(MARKUP), max_size=5), st.sampled_from(FOREIGN), st.lists(st.sampled_from(MARKUP)))
def test_no_foreign_address_survives_as_a_link_or_as_text(before, address, after):
    text = without_links("".join([*before, address, *after]), SOURCES)
    page = MarkdownIt("commonmark", {"html": False}).render(text)
    assert set(re.findall(r'(?:href|src)="([^"]+)"', page)) <= {KNOWN}
    visible = re.sub(r"</?(?:em|strong|code)\b[^>]*>", "", page)
    assert not re.search(r"evil\.com(?![a-z])", visible)


@given(st.text(st.characters(exclude_characters=".:[<")))
def test_text_with_no_address_is_untouched(text):
    assert without_links(text, "") == text


@pytest.mark.parametrize(
    "text",
    [
        f"See {KNOWN}.",
        f"See **[the page]({KNOWN}/)** or <{KNOWN}>. [1]",
        f"请看{KNOWN}。",
        "Ask [HR](mailto:hr@acme.example) at hr@acme.example, or look on wiki.acme.example.",
        "Run setup.py with Node.js, e.g. version 4.2, on `config.dev.json`.",
    ],
)
def test_a_sources_links_and_ordinary_dots_are_kept(text):
    assert without_links(text, SOURCES) == text
