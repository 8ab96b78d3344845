import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ingestion.content import Section
from ingestion.readers import read
from rag_engine.errors import VouchError
from tests.support.samples import raw


def test_headings_become_paths_without_the_title():
    content = read(raw("a.md", "# Leave\nIntro\n## Annual {#annual}\n### Days\n25\n## Sick\n"))
    assert content.title == "Leave"
    assert content.sections == (Section((), "Intro"), Section(("Annual", "Days"), "25"), Section(("Sick",), ""))


def test_a_file_that_is_only_a_heading_keeps_it():
    assert read(raw("a.md", "# Leave is 25 days")).sections == (Section(("Leave is 25 days",), ""),)


def test_front_matter_gives_the_title_and_metadata():
    content = read(raw("a.md", "---\ntitle: Costs <2025> & more\ntags: [a, b]\ndraft: no\n---\nText"))
    assert content.title == "Costs <2025> & more"
    assert content.metadata == {"title": "Costs <2025> & more", "tags": "a, b", "draft": "no"}


def test_a_title_is_shown_as_its_site_shows_it():
    assert read(raw("a.md", "---\ntitle: <b>Logins</b> &amp; networks\n---\nText")).title == "Logins & networks"


def test_broken_front_matter_is_not_fatal():
    content = read(raw("a.md", "---\ntitle: Leave: a guide\n---\nText"))
    assert (content.title, content.sections) == ("Leave: a guide", (Section((), "Text"),))


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("See **the**\n[policy](/a) at <https://x.test/b>", "See the policy at https://x.test/b"),
        ("[Write](mailto:hr@x.test) or <it@x.test>", "Write (hr@x.test) or it@x.test"),
        ("<!channel> ask **<@U123>**", "<!channel> ask <@U123>"),
        (
            "# T\nCosts <2025> & more, <your name>, <title>, <b>now</b>",
            "Costs <2025> & more, <your name>, <title>, now",
        ),
        ("Use a <script> tag.\n\nMore", "Use a <script> tag.\n\nMore"),
        ("<script>track()</script>\n\n<!-- draft -->\nShown", "Shown"),
        ("3. a\n4. b\n   - c", "3. a\n4. b\n  - c"),
        ("|City|Rate|\n|-|-|\n|Berlin|45|EUR|", "| City | Rate |\n| Berlin | 45 EUR |"),
        ("<table><tr><th>A<th>B<tr><td>**1**<td>2</table>", "| A | B |\n| 1 | 2 |"),
        ("```\nif a:\n    {% b %} <c>\n```", "if a:\n    {% b %} <c>"),
        ('[Leave]({% page\n"a b/" %}) and [pay]({{ site.url }}/pay)', "Leave and pay"),
        ('{% alert "Heads up!", "warning" %}\nAsk {% slack_channel "hr" %}.\n{% endalert %}', "Heads up! Ask #hr."),
        ("Dear {{name}}{% comment %}TODO{% endcomment %}, {% raw %}{% x %}{% endraw %}", "Dear {{name}}, {% x %}"),
        ("[^1]: Unpaid.", "[^1]: Unpaid."),
        ("~~20~~ 25 days<sup>1</sup>", "[struck out: 20] 25 days^1"),
        ("---\nLeave is 25 days.\n\n---\nMore", "Leave is 25 days.\n\nMore"),
    ],
)
def test_markup_goes_and_words_stay(source, text):
    assert read(raw("a.md", source)).sections == (Section((), text),)


def test_nesting_that_would_lose_text_is_refused():
    with pytest.raises(VouchError, match="nested too deeply"):
        read(raw("a.md", ">" * 200 + " deep"))


SHAPES = [
    "@", "# @", "### @", "- @", "    - @", "1. @", "> @", "**@**", "`@`", "```", "    @", "[@](u)", "|@|@|\n|-|-|",
    "|@|@|@|", "<div>@", "</div>", "<td>@</td>", "<table>", "</table>", "<b>@</b>", "<@>", "@ <!-- @", "@\n===",
    "{% alert %}@", "{% @", "@ <style> @", "<h2>@", "<li>@", "<pre>@</pre>", "",
]  # fmt: skip


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(SHAPES), max_size=12))
def test_no_word_is_lost(shapes):
    first, *pieces = "\n".join(["@", *shapes]).split("@")
    content = read(raw("a.md", first + "".join(f"w{index}w{piece}" for index, piece in enumerate(pieces))))
    shown = repr(content)
    assert [index for index in range(len(pieces)) if f"w{index}w" not in shown] == []
