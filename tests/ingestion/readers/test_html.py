import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ingestion.content import Section
from ingestion.readers import read
from rag_engine.errors import VouchError
from tests.support.samples import raw


def test_a_page_is_read_without_its_furniture():
    page = """<title>Leave | Acme</title><style>p {}</style><nav><a href=/>Home</a></nav>
        <div class=sidebar><a href=/a>Pay</a> <a href=/b>Travel</a></div>
        <main><header><h1>Leave</h1></header><h2>Days<a href=#days>¶</a></h2><p>25 <b>days</b><script>x()</script>.
        <p hidden>20 days<p style="color: red; display: none">15 days</main>"""
    content = read(raw("a.html", page))
    assert (content.title, content.sections) == ("Leave", (Section(("Days",), "25 days."),))


@pytest.mark.parametrize(
    "page",
    [
        "<form><p>25 days</form>",
        "<div class=has-sidebar><a href=a>A</a><a href=b>B</a><p>25 days</div>",
        "<main>Leave</main><aside>25 days</aside>",
        "<footer>25 days</footer>",
        "<button aria-controls=q>Leave?</button><div id=q hidden>25 days</div>",
        "<nav><a href=/>Home</a><main>25 days</main>",
        "<html><body>Leave</body></html><p>25 days",
        "<font>" * 1500 + "25 days",
    ],
    ids=range(8),
)
def test_real_content_is_kept_wherever_it_sits(page):
    assert "25 days" in read(raw("a.html", page)).sections[0].text


def test_merged_cells_are_repeated_and_stacked_headers_joined():
    page = """<table><caption>Rates</caption><tr><th rowspan=2>City<th colspan=2>Rate<tr><th>Day<th>Night
        <tr><td rowspan=2>Berlin<td>45<td>90<tr><td colspan=2>a|b</table>"""
    assert read(raw("a.html", page)).sections[0].text == (
        "Rates\n\n| City | Rate Day | Rate Night |\n| Berlin | 45 | 90 |\n| Berlin | a\\|b | a\\|b |"
    )


@pytest.mark.parametrize(
    ("page", "cause"), [("<div id=app></div><script>x()</script>", "scripts"), ("<b>a" * 5000, "tangled")], ids=range(2)
)
def test_a_page_that_cannot_be_read_in_full_is_refused(page, cause):
    with pytest.raises(VouchError, match=cause):
        read(raw("a.html", page))


def test_huge_spans_do_not_blow_up_a_small_page():
    page = "<table>" + "<tr><td rowspan=0 colspan=100>a<td>b" * 150
    text = read(raw("a.html", page)).sections[0].text
    assert text.count("b") == 150 and len(text) < 20 * len(page)


TAGS = [
    "p",
    "div",
    "h1",
    "h2",
    "ul",
    "ol",
    "li",
    "table",
    "tr",
    "td",
    "th",
    "td colspan=2",
    "td rowspan=0",
    "pre",
    "br",
]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.tuples(st.sampled_from(["", "", "/"]), st.sampled_from(TAGS)), min_size=1, max_size=25))
def test_no_word_is_lost_however_the_tags_are_muddled(tags):
    shown = repr(read(raw("a.html", "".join(f"<{end}{tag}>w{index}w" for index, (end, tag) in enumerate(tags)))))
    assert [index for index in range(len(tags)) if f"w{index}w" not in shown] == []


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("<ul class=inline-task-list><li class=checked>A<li>B</ul>", "- [x] A\n- [ ] B"),
        ('<ul><li><div class="checkbox checkbox-on"></div> A<li><input type=checkbox><p>B</ul>', "- [x] A\n- [ ] B"),
        ("<div>A</div><input type=checkbox checked><div>B</div>", "A\n\n[x]\n\nB"),
        ("<input type=checkbox class=md-toggle><p>A", "A"),
        ("Risk: <select><option>Low<option selected>High</select> <input value=45>", "Risk: High 45"),
        ('<span style="text-decoration: line-through">EUR <b>300</b> </span>450', "[struck out: EUR 300] 450"),
        ("<style>.c1{text-decoration:line-through}.a .c2{}</style><p class=c1>300", "[struck out: 300]"),
        ("<del><p>A<p>B</p></del>", "[struck out: A]\n\n[struck out: B]"),
        ('900<span style="vertical-align:super">2</span>, 10<sup>-3</sup>, 1<sup>st</sup>', "900^2, 10^-3, 1st"),
        ("900<sup><a href=#elsewhere>2</a></sup>", "900^2"),
        ("<table><tr><td>1 May<td>Fair<tr><td>25 Dec<td>Xmas</table>", "|  |  |\n| 1 May | Fair |\n| 25 Dec | Xmas |"),
        ("<table><tr><th>Desk<td>North<tr><th>Lift<td>South</table>", "|  |  |\n| Desk | North |\n| Lift | South |"),
        ("The portal needs JavaScript. Claims take 5 days.",) * 2,
    ],
    ids=range(13),
)  # fmt: skip
def test_what_a_browser_shows_without_words_is_spelled_out(page, text):
    assert read(raw("a.html", page)).sections == (Section((), text),)


@pytest.mark.parametrize(
    "page",
    [
        "<noscript>You need to enable JavaScript to run this app.</noscript><div id=root></div><script></script>",
        "<h1>Staff portal</h1><h2>JavaScript is disabled</h2><p>Please turn it on in your browser to use this site.",
        "<div id=app>Loading…</div><script></script>",
    ],
    ids=range(3),
)
def test_a_page_that_only_asks_for_javascript_is_refused(page):
    with pytest.raises(VouchError, match="JavaScript"):
        read(raw("a.html", page))
