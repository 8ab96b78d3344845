"""Blanks and marks, with no language model."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rag_engine.quiz.blanks import GAP, blanks
from rag_engine.quiz.marks import is_right

CASES = [
    (
        "Employees get 25 days of leave a year, and 5 days carry over.",
        "25",
        [
            "25",
            "twenty-five",
            "Twenty five!",
            "25 days",
            "25 days a year",
            "I think it's 25?",
            "25 working days",
            "２５",
        ],
        [
            "20 or 25",
            "5 or 25",
            "5 25",
            "20, 25, 30",
            "20-25",
            "twenty thirty",
            "250",
            "2.5",
            "25 weeks",
            "not 25",
            "days",
        ],
    ),
    (
        "A trip above 1,500 EUR needs approval.",
        "1,500",
        ["1500", "€1,500", "1 500 euros", "fifteen hundred", "one thousand five hundred", "1.5k", "EUR1500"],
        ["1.5", "$1,500", "500", "one thousand"],
    ),
    ("Driving is paid at 0.30 EUR per kilometre.", "0.30", ["0.3", "0,30 €"], ["30", "3"]),
    ("A hotel may cost 140 EUR a night.", "140", ["a hundred and forty"], ["a hundred", "one hundred or forty"]),
    ("Tell the desk within one hour of a loss.", "one", ["1", "an hour", "1h"], ["a day", "two", "soon"]),
    ("Unused days lapse on 31 March.", "31 March", ["march 31st", "the 31st of March"], ["31 May", "March", "31"]),
    ("The office is open from 07:00 to 20:00.", "20:00", ["8 pm", "8pm", "20"], ["8 am", "20:30", "19:00 20:00"]),
    ("ERR-4012 means that the certificate has expired.", "ERR-4012", ["err 4012", "4012"], ["ERR-4021", "ERR"]),
    (
        "Refunds are approved by Maria Okafor, who reports to Ben Ito.",
        "Maria Okafor",
        ["maria okafor", "I think Maria Okafur", "It's María Okafor."],
        ["Maria", "Maria Okafor or Ben Ito", "Ana Silva, Maria Okafor", "Ben Ito, Maria Okafor", "not Maria Okafor"],
    ),
    ("Locked accounts are opened by the IT desk.", "IT", ["it", "the IT desk"], ["HR", "HR IT", "I doubt it"]),
    ("Send invoices to bills@example.com each month.", "bills@example.com", ["Bills@example.com"], ["hr@example.com"]),
    ("员工每年有15天带薪年假。", "15", ["15天", "十五天"], ["10天", "10或15"]),
]


@pytest.mark.parametrize(("statement", "answer", "right", "wrong"), CASES, ids=[case[1] for case in CASES])
def test_any_wording_of_the_answer_is_right_and_nothing_else_is(statement, answer, right, wrong):
    [question] = [blank.text for blank in blanks(statement, "Handbook") if blank.answer == answer]
    replies = [answer, statement, *right, *wrong, question]
    assert [reply for reply in replies if is_right(reply, answer, question, statement)] == [answer, statement, *right]


@pytest.mark.parametrize(
    ("statement", "answers"),
    [
        ("You get 25 days, and all twenty-five must be booked.", []),
        ("Questions about the launch go to the Falcon team.", []),  # The label has it.
        ("3. Read section 4.2 at https://example.com/2024/7 before you start.", []),
        ("Book trips through the portal.", []),
        ("It takes 3-5 days to repair an iPhone.", []),
        ("The Finance Director signs anything above 2 million USD.", ["2 million", "Finance Director"]),
        ("City: Berlin; Hotel per night: 140 EUR", ["140"]),
    ],
)
def test_only_key_facts_are_blanked_and_none_that_would_still_show(statement, answers):
    assert [blank.answer for blank in blanks(statement, "Project Falcon")] == answers


WORDS = (
    "25 5 1,500 0.30 twenty five hundred 10:00 pm 31 March Berlin IT Ana the days or not EUR ERR-4012 , . - : 十五 天"
)


@given(st.lists(st.sampled_from(WORDS.split()) | st.text(max_size=4), max_size=12).map(" ".join))
def test_a_blank_hides_its_answer_and_accepts_it(statement):
    for text, answer in blanks(statement, "Handbook"):
        assert text.replace(GAP, answer) == f"Handbook: {statement}"
        assert is_right(answer, answer, text, statement) and not is_right(text, answer, text, statement)
