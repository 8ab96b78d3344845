"""Messages as people type them, answered with no key."""

from importlib import resources

import pytest

from rag_engine.answer import Turn
from rag_engine.language.phrases import phrase
from rag_engine.models.runtime import RunFailed
from rag_engine.retrieval import add_groups


@pytest.fixture
async def handbook(library):
    for file in resources.files("bot").joinpath("samples").iterdir():
        await library.add(file.name, file.read_text())
    return library


async def conversation(library, *questions):
    history = []
    for question in questions:
        answer = await library.ask(question, history=history)
        history.append(Turn(question=answer.question, standalone=answer.standalone, answer=answer.text))
    return answer


@pytest.mark.parametrize(
    "message",
    [
        "hey all! quick q - how long is parental leave? thx",
        "how long is parentel leave",
        "We moved house in May and the garden is a mess. Our baby is due in March. How long is parental leave?",
    ],
)
async def test_the_fact_opens_the_answer_however_the_question_is_wrapped(handbook, message):
    answer = await handbook.ask(message)
    assert answer.status == "answered"
    assert answer.in_markdown.startswith("“Every new parent gets **16 weeks**")
    assert "*" not in answer.text and answer.citations[0].fact == "16 weeks"


async def test_a_new_glossary_entry_counts_at_once(handbook):
    question = "how long is stork time?"
    assert (await handbook.ask(question)).status != "answered"
    await add_groups(handbook.db, [["stork time", "parental leave"]])
    assert "16 weeks" in (await handbook.ask(question)).citations[0].quote


async def test_two_questions_get_two_answers_in_their_order(handbook):
    answer = await handbook.ask("How long is parental leave? And how often are laptops replaced?")
    first, second = answer.citations
    assert answer.status == "answered" and "16 weeks" in first.quote and "three years" in second.quote


async def test_the_part_that_has_no_answer_is_named(handbook):
    answer = await handbook.ask("how long is parental leave, and when do my stock options vest?")
    assert "16 weeks" in answer.text and len(answer.citations) == 1
    assert "no answer to this part: “when do my stock options vest?”" in answer.text


async def test_a_chain_of_follow_ups_keeps_its_latest_subject(handbook):
    answer = await conversation(handbook, "hotel limit in Berlin?", "and in London?", "and for meals?")
    assert "London" in answer.citations[0].quote and "Berlin" not in answer.text + answer.standalone


async def test_a_short_question_with_a_pronoun_can_be_a_new_one(handbook):
    answer = await conversation(
        handbook, "How long is parental leave?", "is it three years until laptops are replaced?"
    )
    assert "Laptops" in answer.citations[0].quote


async def test_a_list_item_comes_with_the_lead_in_that_says_whom_it_covers(library):
    await library.add(
        "kit.md",
        "# Kit\n\nWarehouse staff receive:\n\n- Gloves every month\n- Boots worth 90 EUR every two years\n\n"
        "Ask at the counter for anything else.",
    )
    answer = await library.ask("how often do we get boots")
    assert answer.text.startswith("“Warehouse staff receive:\n• Boots worth 90 EUR every two years")
    assert "Gloves" not in answer.text


async def test_a_row_comes_with_its_caption_and_its_group(library):
    rows = ["City | Hotel", "--- | ---", "Employees | ", "Oslo | 180 EUR", "Contractors | ", "Turin | 95 EUR"]
    await library.add("rates.md", "# Rates\n\nLimits for 2026\n\n" + "\n".join(f"| {row} |" for row in rows))
    answer = await library.ask("What is the hotel limit in Turin?")
    assert answer.text.startswith("“Limits for 2026\nContractors\n• City: Turin; Hotel: 95 EUR”")


async def test_a_quote_keeps_its_link(library):
    await library.add("form.md", "# Expenses\n\nClaim expenses with [the claim form](https://example.com/claim).")
    answer = await library.ask("what is the link to the expense form?")
    assert "[the claim form](https://example.com/claim)" in answer.text


async def test_not_found_names_the_closest_pages_and_cites_none(handbook):
    answer = await handbook.ask("Is there a company pension plan?")
    opening, *pages = answer.text.split("\n• ")
    assert (answer.status, answer.citations) == ("not_found", [])
    assert opening.endswith("The closest pages are:") and 1 <= len(pages) == len(answer.evidence) <= 3


@pytest.mark.parametrize("question", ["¿Cuántas semanas de licencia por maternidad tenemos?", "笔记本电脑丢了怎么办？"])
async def test_a_language_that_the_models_cannot_match_is_told_so(handbook, question):
    answer = await handbook.ask(question)
    assert (answer.status, answer.text) == ("not_found", phrase("other_language", question))


async def test_a_reader_that_fails_costs_only_the_stress(handbook, monkeypatch):
    def fail(*_):
        raise RuntimeError("out of memory")

    reader = await (await handbook.services.engine.search_context()).reader.get()
    monkeypatch.setattr(reader._runtime._session, "run", fail)
    with pytest.raises(RunFailed):
        await reader.mark("Who?", "", "Nobody.")
    answer = await handbook.ask("How long is parental leave?")
    assert "16 weeks" in answer.text and answer.citations[0].fact is None


async def test_words_left_out_of_a_long_item_show_as_an_ellipsis(library):
    filler = "The print shop is in the basement, and its staff are glad to help with the layout. " * 4
    steps = f"To order business cards:\n\n- Fill in the form. {filler}\n\n  {filler}Cards arrive after 7 working days."
    await library.add("cards.md", f"# Business cards\n\n{steps}")
    answer = await library.ask("how long do business cards take to arrive?")
    assert "\n  … Cards arrive after 7 working days." in answer.text and "   " not in answer.text
