"""Release 1's questions are counted and grouped like today's, and their topics survive a backup."""

import psycopg

from bot.app import open_services
from bot.settings import load_settings
from rag_engine.reports import Days, Prices, count_ungrouped, group_questions, list_topics, load_trend
from rag_engine.store.backup import back_up, restore_backup
from tests.bot.chat.scenery import LEAVE
from tests.release1.opening import STORED
from tests.support.library import EVERYTHING, Library
from tests.support.questions import asked

EVER = Days.last(36_500)


async def test_release_1_s_questions_become_topics_that_a_backup_keeps(empty, tmp_path):
    settings, backup = load_settings(), tmp_path / "vouch.backup"

    async def topics(db):
        return await list_topics(db, EVERYTHING, EVER, unanswered=False, limit=100)

    await restore_backup(settings.database, STORED / "slack.zip")
    async with open_services(settings) as services:
        stored = await Library(services).column("SELECT standalone FROM answers WHERE status <> 'chitchat'")
        assert (await load_trend(services.db, EVER, Prices(input=1, output=1))).questions == len(stored) > 0
        await group_questions(services.db, None)
        before = await topics(services.db)
        assert before[0].question == LEAVE and await count_ungrouped(services.db, EVER) == 0
    await back_up(settings.database, backup)

    with psycopg.connect(empty) as connection:
        connection.execute("DROP SCHEMA vouch CASCADE")
    await restore_backup(settings.database, backup)
    async with open_services(settings) as services:
        assert await topics(services.db) == before
        await asked(Library(services), LEAVE)
        await group_questions(services.db, None)
        assert (await topics(services.db))[0].count == before[0].count + 1
