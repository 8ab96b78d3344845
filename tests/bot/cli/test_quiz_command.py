import asyncio

from tests.bot.chat.scenery import HANDBOOK


async def test_a_piped_quiz_is_marked_and_the_next_one_begins_with_the_mistake(library, vouch):
    await library.add("leave.md", HANDBOOK)
    run = await asyncio.to_thread(vouch, "quiz", "annual", "leave", "--json", stdin="20 or 25\n")
    first, second = run.json["questions"]
    assert (run.status, run.json["status"], run.json["right"], run.json["marked"]) == (0, "stopped", 0, 1)
    assert first["question"] in run.err and (first["correct"], first["answer"]) == (False, "25")
    assert first["citations"][0]["quote"] == "Employees get 25 days of annual leave a year."
    assert (second["correct"], second["answer"], second["citations"]) == (None, None, [])
    again = (await asyncio.to_thread(vouch, "quiz", stdin="25 days\n")).out
    assert "missed before" in again and "[1] Leave policy › Annual leave" in again and "You got 1 of 1." in again
