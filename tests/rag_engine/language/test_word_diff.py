import pytest

from rag_engine.language import marked_disagreement, marked_words


def shown(sides):
    return ["".join(f"[{run.text}]" if run.differs else run.text for run in runs) for runs in sides]


@pytest.mark.parametrize(
    "marked",
    [
        ["Staff get [20] days of leave.", "Staff get [25 working] days of leave."],
        ["You may fly business class.", "You may [not] fly business class!"],
        ["The limit is [$1,500.50].", "the limit is [€1,500.50]"],
        ["年假为[二]十天。", "年假为[三]十天。"],
        ["", "[All of it is new]."],
    ],
)
def test_the_words_that_differ_are_marked_and_the_texts_stay_whole(marked):
    assert shown(marked_words(*(text.replace("[", "").replace("]", "") for text in marked))) == marked


def test_of_two_statements_in_other_words_only_the_figures_are_marked():
    sides = marked_disagreement("From 2026 you can carry over 300 hours.", "There is a 240 hour limit in 2026.")
    assert shown(sides) == ["From 2026 you can carry over [300] hours.", "There is a [240] hour limit in 2026."]
    assert shown(marked_disagreement("Chat is on Slack.", "Chat is on Teams.")) == [
        "Chat is on [Slack].",
        "Chat is on [Teams].",
    ]
