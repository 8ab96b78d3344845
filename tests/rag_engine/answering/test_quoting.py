"""Answers with no key."""

from importlib import resources

import pytest

from rag_engine.answer import Turn


@pytest.fixture
async def handbook(library):
    for file in resources.files("bot").joinpath("samples").iterdir():
        await library.add(file.name, file.read_text())
    return library


def turn(answer):
    return Turn(question=answer.question, standalone=answer.standalone, answer=answer.text)


async def test_the_answer_quotes_the_fact_and_says_that_it_is_quoting(handbook):
    answer = await handbook.ask("How long is parental leave?")
    assert answer.status == "answered"
    assert answer.text.endswith("Quoting from the documents.") and "16 weeks" in answer.text and "[1]" in answer.text
    assert answer.citations[0].label == "Leave › Parental leave"
    assert "16 weeks" in answer.citations[0].quote


async def test_a_table_row_is_quoted_with_its_headers_and_without_the_other_rows(handbook):
    answer = await handbook.ask("What is the hotel limit in Lisbon?")
    assert "City: Lisbon; Hotel per night: 120 EUR" in answer.text
    assert "210" not in answer.text


async def test_a_question_that_no_document_covers_is_not_found(handbook):
    answer = await handbook.ask("Is there a company pension plan?")
    assert (answer.status, answer.citations) == ("not_found", [])


async def test_with_no_documents_nothing_is_found(library):
    assert (await library.ask("How long is parental leave?")).status == "not_found"


@pytest.mark.parametrize("question", ["What does it cost?", "How much is the Aurora desk lamp?", "Aurora lamp price?"])
async def test_a_product_page_with_no_price_gives_no_confident_price(library, question):
    page = "# Aurora desk lamp\n\nThe Aurora desk lamp has 3 brightness levels and a 2 year warranty. Order it today."
    await library.add("aurora.md", page)
    assert (await library.ask(question)).status in ("needs_review", "not_found")


@pytest.mark.parametrize("question", ["What does ERR-4013 mean?", "How often are phones replaced?"])
async def test_the_same_question_about_another_thing_is_not_delivered_as_confident(handbook, question):
    assert (await handbook.ask(question)).status != "answered"


async def test_a_follow_up_is_answered_in_context_and_a_new_question_is_not(handbook):
    first = await handbook.ask("How many days of annual leave do employees get?")
    second = await handbook.ask("And for contractors?", history=[turn(first)])
    assert "Contractors get no paid leave" in second.citations[0].quote
    third = await handbook.ask("How often are laptops replaced?", history=[turn(first), turn(second)])
    assert third.standalone == third.question and "three years" in third.text


async def test_a_quoted_answer_stays_under_1500_characters(library):
    for n in range(3):
        await library.add(
            f"{n}.md", f"Badge rule {n} says that a lost badge is reported, " + "and then some more, " * 80
        )
    answer = await library.ask("What do I do about a lost badge?")
    assert answer.citations and len(answer.text) < 1500


@pytest.mark.parametrize(
    ("document", "other", "question", "fact"),
    [
        ("정규직 직원의 연차휴가는 매년 15일입니다.", "노트북은 3년마다 교체합니다.", "연차휴가는 며칠인가요?", "15일"),
        ("正式员工每年享有15天带薪年假。", "笔记本电脑每三年更换一次。", "员工每年有多少天年假？", "15天"),
    ],
)
async def test_korean_and_chinese_are_answered_with_the_english_models(handbook, document, other, question, fact):
    await handbook.add("a.txt", document)
    await handbook.add("b.txt", other)
    answer = await handbook.ask(question)
    assert answer.status in ("answered", "caution") and fact in answer.citations[0].quote


@pytest.mark.parametrize(("mode", "status"), [("strict", "needs_review"), ("off", "answered")])
async def test_the_review_mode_decides_what_becomes_a_draft(vouch_here, handbook, mode, status):
    assert vouch_here("ask", "How long is parental leave?", "--json", VOUCH_REVIEW_MODE=mode).json["status"] == status


def test_the_demo_shows_an_answer_a_draft_and_a_not_found_and_leaves_the_users_documents_alone(vouch, vouch_here):
    demo = vouch("demo")
    answered, both, draft, missing = demo.out.split("\n> ")[1:]
    assert demo.status == 0
    assert "Answered" in answered and "25 days" in answered and "[1] Leave › Annual leave" in answered
    assert "210 EUR" in both and "30 days" in both
    assert "Draft" in draft
    assert "could not find" in missing
    assert vouch_here("docs", "list", "--json").json == []
