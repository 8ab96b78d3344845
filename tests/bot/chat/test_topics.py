"""The whole library in chat, and extraction by the workers."""

import re

from bot.chat.features import extraction
from rag_engine.knowledge.graph.extraction import estimate
from tests.bot.chat.scenery import only_slack
from tests.fakes.claude.roles import EXTRACTOR
from tests.support.company import TEAMS, add_teams, fact

SUBJECTS = "parking payroll laptops catering visas pensions printers recruiting fire".split()  # noqa: SIM905


async def test_the_longest_list_of_topics_is_one_reply_with_every_source(chat):
    for subject in SUBJECTS:
        for number in range(6):  # As many as it takes for each to have only its own kind as neighbours.
            await chat.library.add(f"{subject} <{number}> & *more*.txt", f"Ask the {subject.title()} Desk.")
    [reply] = await chat.mention("What are the main topics?")
    assert reply.text.count(" Desk (6): ") == 8 and reply.text.count("> & ") == 32
    marks = re.findall(r"\[(\d+)\]", reply.text)
    assert marks == [str(number) for number in range(1, 17)] * 2  # In the list, and again before each source.


@only_slack
async def test_the_workers_extract_facts_until_every_passage_is_read(claude, chat):
    await add_teams(chat.library)
    claude.on(EXTRACTOR, {"facts": [fact("Billing", "is owned by", "Team Kestrel")]})
    await extraction.start(chat.services, (await estimate(chat.db)).last)
    await chat.settle()
    assert len(claude.requests) == len(TEAMS) and not await extraction.is_running(chat.services.db)
    assert await chat.library.column("SELECT object FROM facts") == ["Team Kestrel"]
