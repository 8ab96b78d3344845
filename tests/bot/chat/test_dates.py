from datetime import date, timedelta

from bot.chat.features.reviews import phrases
from rag_engine.language.dates import today
from tests.bot.chat.scenery import HANDBOOK, LEAVE, time_passes


async def test_the_correction_comes_on_the_day_and_not_for_dated_answers(chat):
    await chat.library.add("leave.md", HANDBOOK.replace("25 days", "20 days"), effective=date(2024, 1, 1))
    await chat.library.add("leave.md", HANDBOOK, effective=date(2025, 1, 1))
    [present] = await chat.mention(LEAVE)
    [past] = await chat.mention("How many days of annual leave did employees get in 2024?")
    [changed] = await chat.mention("What changed in leave?")
    assert "As of 2024-12-31" in past.text and "20 days" in past.text
    assert "20 days" in changed.text and "25 days" in changed.text

    await chat.library.add("leave.md", HANDBOOK.replace("25 days", "28 days"), effective=today() + timedelta(1))
    assert await time_passes(chat) == []
    await chat.library.a_day_passes()
    [correction] = await time_passes(chat)
    assert "28 days" in correction.text and phrases.OUTDATED in present.text
    assert phrases.OUTDATED not in past.text + changed.text
