import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from bot.chat.cards import Card, Note
from bot.slack import blocks, mrkdwn
from rag_engine.answer import Citation
from tests.fakes.slack import markup, pings
from tests.fakes.slack.limits import check_blocks

MARKS = [
    *("<!channel>", "<!subteam^S1>", "<@U123>", "@here", "@", "here", "@everyone", "&lt;!here&gt;", "&#64;channel"),
    *("`", "``", "```", "\n```\n", "\n~~~\n", "*", "**", "_", "~~", "\\", "<", ">", "&", "|", "!", "[", "]", "(", ")"),
    *(" ", "\n", "\n\n", "\n# ", "\n> ", "\n- ", "\n1. ", "\n    ", "\n| a | b |\n|-|-|\n", "[here](x)", "[1]: "),
    *("https://example.com/", "https://example.com/@here", "[a](https://example.com/?a=1&b=<2>)", "word", "休"),
]
runs = st.builds(str.__mul__, st.sampled_from(["x", "& ", "<", "ab\n", "`", "@here "]), st.integers(500, 3100))
hostile = st.lists(st.sampled_from(MARKS) | st.sampled_from(MARKS) | st.text(max_size=3) | runs, max_size=14).map(
    "".join
)


def shown(sections):
    """What a reader sees, without the invisible characters that disarm markup."""
    text = re.sub(r"<([^<>|]*)(?:\|([^<>]*))?>", lambda link: link[2] or link[1], "\n".join(sections))
    return re.sub("[\u200b\u00ad]", "", markup.decode(text))


def ink(text):
    return re.sub(r"[\s\u200b\u00ad]", "", text)


@given(hostile, st.booleans())
@example("@[here](x)", True)
@example("# @*here*", True)
@example("https://example.com/@here", False)
@example("@here_", False)
@example("x" * 3000 + "@here", False)
@example("休暇" * 1500, True)
@example("😀" * 996 + " @hereafter", False)
def test_any_card_is_within_slacks_limits_and_pings_nobody(text, markdown):
    source = Citation(source="s", title=text, quote="q", url=f"https://example.com/{text[:50]}")
    for part in blocks.render(Card(text=text, markdown=markdown, sources=[source], notes=[Note(text="Checked")])):
        check_blocks(part["blocks"])
        assert 0 < len(part["text"].encode()) <= 4000
        assert pings(part["text"], part["blocks"]) == set()


@given(hostile, st.booleans())
@example("```abc", False)
@example("\\`\\``b`", True)
@example("`a`\\``b`", True)
def test_every_section_closes_its_fences_and_links(text, markdown):
    for section in mrkdwn.sections(text, markdown=markdown):
        assert section.count("```") % 2 == 0
        assert "<" not in re.sub(r"<(?:https?://|mailto:)[^<>]*>", "", section, flags=re.IGNORECASE)


@given(hostile)
@example("```abc and the rest")
def test_literal_text_is_shown_letter_for_letter(text):
    assert ink(shown(mrkdwn.sections(text, markdown=False))) == ink(text)


SHAPES = [
    *("{}", "# {}", "**{}**", "> {}", "- {}", "1. x\n   - {}", "`{}`", "```\n{}\n```", "- x\n  ```\n  {}\n  ```"),
    *("> ```\n> {}\n> ```", "| h |\n|-|\n| {} |", "[{}](https://example.com/)", "[1]: {}"),
]


@given(st.lists(st.tuples(st.sampled_from(SHAPES), st.sampled_from([1, 3, 420, 900])), max_size=6))
def test_markdown_loses_no_word_and_keeps_their_order(shapes):
    words = [[f"w{block}n{n}" for n in range(count)] for block, (_, count) in enumerate(shapes)]
    text = "\n\n".join(shape.format(" ".join(some)) for (shape, _), some in zip(shapes, words, strict=True))
    assert re.findall(r"w\d+n\d+", shown(mrkdwn.sections(text, markdown=True))) == [w for some in words for w in some]


def test_a_table_bold_a_heading_and_a_link_become_slacks_own_markup():
    text = (
        "## Rates\n\n**Daily**, see [the policy](https://example.com/p).\n\n| City | Rate |\n|-|-|\n| Berlin | 45 EUR |"
    )
    assert mrkdwn.sections(text, markdown=True) == [
        "*Rates*\n\n*Daily*, see <https://example.com/p|the policy>.\n\n• City: Berlin; Rate: 45 EUR"
    ]


def test_an_email_address_is_left_fit_to_copy():
    assert mrkdwn.sections("Write to hr@group.example.", markdown=False) == ["Write to hr@group.example."]


@given(st.text(st.sampled_from("ab &<>;ltgmp")))
def test_what_a_person_typed_is_read_back(text):
    assert mrkdwn.plain(markup.typed(text)) == text


@pytest.mark.parametrize(
    ("sent", "typed"),
    [
        ("<https://example.com/?a=1&amp;b=2>", "https://example.com/?a=1&b=2"),
        ("<mailto:hr@example.com|hr@example.com>", "hr@example.com"),
        ("<#C123|general> <!here>", "#general @here"),
    ],
)
def test_slacks_links_are_read_as_text(sent, typed):
    assert mrkdwn.plain(sent) == typed


@pytest.mark.parametrize(
    ("markdown", "sent"),
    [
        ("每年**25天**的假", "每年\u200b*25天*\u200b的假"),
        ("**two\nlines**", "*two*\n*lines*"),
        (r"\*Staff get **25** days\.", "\u00ad*Staff get *25* days."),
        ("**[the form](https://example.com/a_b)**", "*<https://example.com/a_b|the form>*"),
    ],
)
def test_a_stressed_fact_is_bold_wherever_it_stands(markdown, sent):
    assert mrkdwn.sections(markdown, markdown=True) == [sent]
