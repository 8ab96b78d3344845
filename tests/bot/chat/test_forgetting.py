"""`vouch forget`, and the retention period."""

from psycopg import sql

from bot.chat.features.privacy import forget_person
from rag_engine.audience import FORGOTTEN, Identity
from rag_engine.knowledge.conflicts.records import load_conflicts
from tests.bot.chat.scenery import LEAVE, only_slack
from tests.bot.chat.test_conflicts import upload_faq
from tests.bot.driver import until
from tests.support.library import EVERYTHING


async def tables_holding(library, word):
    query = sql.SQL("SELECT 1 AS found FROM {} t WHERE t::text ILIKE %s")
    tables = await library.column("SELECT tablename FROM pg_tables WHERE schemaname = 'vouch'")
    return {name for name in tables if await library.column(query.format(sql.Identifier(name)), f"%{word}%")}


async def test_a_forgotten_person_is_left_in_no_table(chat, handbook):
    await chat.restart(review_mode="strict", reviewers=chat.listed(chat.ana))
    ana = Identity.from_setting(chat.listed(chat.ana))
    await chat.mention(LEAVE, user=chat.ben)
    [draft] = [
        m for m in await chat.mention("How much leave do contractors get?", user=chat.ben) if "Approve" in m.buttons
    ][:1]
    await chat.click(draft, "Approve")
    await chat.mention("How much leave do contractors get?", user=chat.ben)
    [reply] = await chat.dm("Is the Zanzibar retreat paid for?")
    await chat.rate(reply, helpful=True)
    assert await tables_holding(chat.library, ana.id) >= {"answers", "reviews", "feedback", "inbox", "outbox"}
    erased = await forget_person(chat.services, ana)
    assert (erased["answers"], erased["feedback"], erased["verdicts"], erased["kept"]["verified"]) == (1, 1, 1, 1)
    assert await tables_holding(chat.library, ana.id) == set() == await tables_holding(chat.library, "zanzibar")
    assert await chat.library.column("SELECT count(*) FROM answers") == [3]
    [verified] = await chat.mention("How much leave do contractors get?", user=chat.ben)
    assert "10 days" in verified.text and "a colleague" in verified.text


@only_slack
async def test_a_repeated_event_is_still_ignored_after_its_sender_is_forgotten(chat, slack, handbook):
    [reply] = await chat.mention(LEAVE)
    await forget_person(chat.services, Identity.from_setting(chat.ana.id))
    asked = slack.find(reply.channel, reply.thread_ts)
    assert await chat.after(slack.edit(asked, f"{asked.text} Thanks!")) == []


async def test_the_workers_erase_conversations_after_the_retention_period(chat, handbook):
    await chat.dm("Is the Zanzibar retreat paid for?", user=chat.ben)
    for table, column in (("answers", "created_at"), ("outbox", "created_at"), ("inbox", "received_at")):
        await chat.db.execute(f"UPDATE {table} SET {column} = now() - interval '8 days'")
    await chat.mention(LEAVE)
    await chat.restart(retention_days=7)

    async def erased():
        return not await tables_holding(chat.library, "zanzibar")

    await until(erased)
    assert await tables_holding(chat.library, Identity.from_setting(chat.listed(chat.ben)).id) == set()
    assert await chat.library.column("SELECT question FROM answers") == [LEAVE]
    assert await chat.library.column("SELECT count(*) FROM inbox") == [2]


@only_slack
async def test_a_review_outlives_the_reviewer_that_its_card_was_addressed_to(chat, handbook):
    first, second = sorted((chat.admin, chat.ben), key=lambda user: user.id)
    review_channel = chat.channel("experts", first, second)
    await chat.restart(review_mode="strict", reviewers=f"{first.id},{second.id}", review_channel=review_channel.id)
    [card] = [message for message in await chat.mention(LEAVE) if message.channel is review_channel]
    await forget_person(chat.services, Identity.from_setting(first.id))
    assert await tables_holding(chat.library, first.id) == set()
    [verdict] = await chat.click(card, "Approve", user=second)
    assert "25 days" in verdict.text and verdict.channel is chat.general


async def test_a_choice_between_documents_stays_without_the_name_of_its_chooser(chat, handbook):
    await chat.click(await upload_faq(chat), "The old one holds")
    ana = Identity.from_setting(chat.listed(chat.ana))
    assert (await forget_person(chat.services, ana))["verdicts"] == 1
    assert await tables_holding(chat.library, ana.id) == {"documents"}
    [conflict] = await load_conflicts(chat.db, EVERYTHING)
    assert (conflict.kept, conflict.chosen_by) == ("old", FORGOTTEN)


def test_the_command_says_what_stays_and_questions_a_wrong_id(vouch_here, tmp_path):
    (tmp_path / "note.md").write_text("The garage opens at 7.")
    vouch_here("ingest", str(tmp_path / "note.md"), "--audience", "user:U0ANA")
    assert "Kept, with their id: documents (1)" in vouch_here("forget", "U0ANA").out
    mistyped = vouch_here("forget", "U0ANNA")
    assert mistyped.status == 0 and "check the id" in mistyped.out and "Erased" not in mistyped.out
    refused = vouch_here("forget", "ana", "--json")
    assert refused.status == 2 and "is not an id" in refused.json["error"]


async def test_someone_who_was_just_forgotten_still_gets_an_answer(chat, handbook):
    await chat.dm(LEAVE)
    await forget_person(chat.services, Identity.from_setting(chat.listed(chat.ana)))
    [reply] = await chat.dm(LEAVE)
    assert "days" in reply.text
