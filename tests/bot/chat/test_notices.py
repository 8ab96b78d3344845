"""What a correction says, who gets one, and what new text does to verified answers."""

from bot.chat.features.notices import phrases
from bot.chat.features.notices.follow import follow_changes
from bot.chat.features.notices.opening import what_changed
from bot.chat.features.reviews import phrases as review_phrases
from ingestion.content import RawDocument
from ingestion.index import Placement
from ingestion.pipeline import Input
from rag_engine.audience import Viewer, parse_audience
from rag_engine.knowledge import Change, overrule_retired
from rag_engine.knowledge.evidence import bare_words
from tests.bot.chat.scenery import CODE, HANDBOOK, LEAVE, PARKING, at_the_terminal, only_slack, time_passes
from tests.support.conflicts import keep, undo

REWORDED = "how many days of annual leave does an employee get"
MEMO = "# People Ops update\n\nEmployees get 28 days of annual leave a year."
GENERIC = phrases.NOTICES["correction"]
NOTICE = "How many hours of notice must I give to swap a shift?"


def opens(message, line):
    return line in message.text.split("\n")[0]


async def arrives(chat, name, text, audience=None):
    """Add and check a document, and give the ids of its conflicts."""

    async def load():
        return RawDocument(name, name, text.encode())

    placement = Placement(audience=audience and parse_audience(audience))
    [receipt] = await chat.services.ingester.ingest_batch([Input(name, load)], placement, Viewer.everything())
    return [conflict.id for conflict in receipt.conflicts]


def test_an_opening_is_as_short_as_the_difference_allows():
    def opening(before, after):
        return what_changed([Change("edit", before, after)])

    for before, after, told in [
        ("Give 24 hours of notice.", "Give 40 hours of notice.", "24 hours is now 40"),
        ("We reply in 3 business days.", "We reply in 5 business days.", "3 business days is now 5"),
        ("Receipts are required over $75.", "Receipts are now required over $50.", "$75 is now $50"),
        ("Keep the freezer at -18 °C.", "Keep the freezer at 18 °C.", "-18 °C is now 18"),
        (
            "Reviews are due on March 15 each year.",
            "Reviews are due on April 30 each year.",
            "March 15 is now April 30",
        ),
        ("Use KeePassXC for passwords.", "Use 1Password for passwords.", "“KeePassXC” is now “1Password”"),
        ("员工每年有25天年假。", "员工每年有28天年假。", "25 is now 28"),
    ]:
        assert opening(before, after) == [f"Correction: {told}."]
    assert bare_words("- Keep at −18 °C, 9-5.") == bare_words("keep at -18°C, 9 - 5") != bare_words("keep at 18°C, 9-5")
    allowed, banned = "You may park here for 2 hours.", "You may not park here for 3 hours."
    assert opening(allowed, banned) == [GENERIC, f"Before: “{allowed}”", f"Now: “{banned}”"]
    assert opening(allowed, "") == [GENERIC, f"No longer stated: “{allowed}”"]


async def test_someone_who_asked_three_times_is_told_once_what_changed_even_by_a_draft(chat, handbook):
    replies = [*await chat.mention(LEAVE), *await chat.mention(REWORDED), *await chat.dm(LEAVE)]
    await chat.restart(review_mode="strict")
    await chat.library.add("leave.md", HANDBOOK.replace("25 days", "28 days"))
    [correction] = await time_passes(chat)
    assert opens(correction, "Correction: 25 days is now 28.") and review_phrases.DRAFT in correction.text
    assert correction.channel is chat.dm_channel(chat.ana)
    assert all(review_phrases.OUTDATED in reply.text for reply in replies) and await time_passes(chat) == []


@only_slack
async def test_a_late_answer_comes_once_and_a_changed_link_is_corrected(chat):
    page = "# Parking\n\nThe code for the parking garage is on [the parking page](https://example.com/{})."
    replies = [*await chat.mention(CODE), *await chat.mention(CODE)]
    await chat.library.add("parking.md", page.format("old"))
    [late] = await time_passes(chat)
    assert opens(late, phrases.NOTICES["late"]) and all(review_phrases.OUTDATED in reply.text for reply in replies)
    await at_the_terminal(chat, "approve")
    await chat.library.add("parking.md", page.format("new"))
    [correction] = await time_passes(chat)
    assert opens(correction, phrases.RELINKED) and "example.com/new" in str(correction.blocks)
    assert await chat.library.column("SELECT state FROM verified") == ["changed"]


@only_slack
async def test_a_late_answer_waits_for_the_vectors_and_is_not_lost(chat, tmp_path):
    await chat.mention(CODE)
    (path := tmp_path / "parking.md").write_text(PARKING)
    ingester, backlog = chat.services.ingester, chat.services.backlog
    async with backlog._turn:  # The worker is busy with another batch.
        await ingester.ingest_batch([ingester.file(path)], Placement(), Viewer.everything(), wait=False)
        await chat.db.execute("UPDATE changes SET recorded_at = now() - interval '1 hour'")
        await follow_changes(chat.services)
        assert await chat.library.column("SELECT handled AND awaits_vectors FROM changes") == [True]
    [late] = await chat.after(chat.settle()) + await time_passes(chat)
    assert opens(late, phrases.NOTICES["late"])


@only_slack
async def test_whoever_removes_a_document_is_not_corrected_and_nobody_is_shown_its_words(chat):
    await chat.upload("parking.md", PARKING, user=chat.admin)
    await chat.db.execute("UPDATE documents SET audience = 'company'")
    [own] = await chat.mention(CODE, user=chat.admin)
    await chat.mention(CODE)
    await chat.command("remove Parking", user=chat.admin)
    [correction] = await time_passes(chat)
    assert opens(correction, GENERIC) and "4711" not in correction.text + own.text
    assert review_phrases.OUTDATED in own.text


@only_slack
async def test_an_edit_that_another_document_disputes_is_corrected_after_the_choice(chat, handbook):
    [reply] = await chat.mention(LEAVE)
    await chat.library.add("faq.md", "# FAQ\n\nEmployees get 25 days of annual leave a year.")
    [conflict] = await arrives(chat, "leave.md", HANDBOOK.replace("25 days", "28 days"))
    assert await time_passes(chat) == [] and review_phrases.OUTDATED in reply.text and await time_passes(chat) == []
    await keep(chat.library, conflict, "new")
    [correction] = await time_passes(chat)
    assert opens(correction, "25 days is now 28") and await time_passes(chat) == []

    await chat.library.add("faq.md", "# FAQ\n\nEmployees get 28 days of annual leave a year.")
    await arrives(chat, "leave.md", HANDBOOK.replace("25 days", "30 days"))
    assert await time_passes(chat) == []
    await chat.db.execute("UPDATE conflicts SET found_at = found_at - interval '25 hours'")
    [undecided] = await time_passes(chat)
    assert opens(undecided, "28 days is now 30")


@only_slack
async def test_a_memo_suspends_a_verified_answer_until_the_choice_and_then_its_readers_are_told(chat, handbook):
    await chat.restart(reviewers=chat.listed(chat.admin))
    await chat.mention(LEAVE)
    await at_the_terminal(chat, "approve")

    async def state():
        [found] = await chat.library.column("SELECT state FROM verified")
        return found

    await arrives(chat, "note.md", MEMO.replace("28", "30"), "user:U1")
    assert await state() == "active"
    await chat.library.remove("note.md")
    [conflict] = await arrives(chat, "memo.md", MEMO)
    assert await state() == "contradicted"
    [card] = await time_passes(chat)
    assert "get 28 days" in card.text and card.buttons == ["Keep", "Update", "Retire"]

    for side in ("old", "both"):
        await keep(chat.library, conflict, side)
        assert await state() == "active" and await time_passes(chat) == [] and review_phrases.UNDISPUTED in card.text
        await undo(chat.library, conflict)
        assert await state() == "contradicted"
    await keep(chat.library, conflict, "new")
    [correction] = await time_passes(chat)
    assert opens(correction, "25 days is now 28") and await state() == "changed" and await time_passes(chat) == []

    await chat.library.remove("leave.md")
    await time_passes(chat)
    assert opens(correction, GENERIC) and "25 days" not in correction.text


@only_slack
async def test_an_answer_with_no_source_is_watched_too(chat, vouch_here):
    await chat.restart(reviewers=chat.listed(chat.admin))
    owner = chat.listed(chat.ben)
    vouch_here("verified", "add", NOTICE, "--text", "24 hours.", "--owner", owner)
    await chat.mention(NOTICE)

    shifts = "# Shifts\n\nTo swap a shift, give notice to your team lead in writing."
    await arrives(chat, "shifts.md", shifts)
    [ask] = await time_passes(chat)
    assert ask.channel is chat.dm_channel(chat.ben) and review_phrases.BEARS_ON in ask.text and "in writing" in ask.text
    await arrives(chat, "shifts.md", shifts := f"{shifts}\n\nThe canteen is closed on Fridays.")
    assert await time_passes(chat) == [] and (await chat.library.ask(NOTICE)).status == "verified"
    await chat.click(ask, "Keep", user=chat.ben)
    assert "Verified again by" in ask.text

    await arrives(chat, "shifts.md", f"{shifts}\n\nYou must give 40 hours of notice to swap a shift.")
    [listed] = vouch_here("verified", "list", "--json").json
    assert listed["state"] == "contradicted" and "40 hours" in listed["changes"][1]
    [card] = await time_passes(chat)
    await chat.click(card, "Update", user=chat.ben, entering="40 hours.")
    [correction] = await time_passes(chat)
    assert opens(correction, "Correction: 24 hours is now 40.")


async def test_with_no_server_a_memo_ends_the_reuse_and_a_choice_or_retiring_overrules(library, vouch_here, tmp_path):
    async def outdated():
        async with library.db.transaction() as connection:
            await overrule_retired(connection)
        return await library.column("SELECT outdated FROM answers WHERE status = 'verified' ORDER BY created_at")

    spaces = "How many spaces does the garage have?"
    await library.add("leave.md", HANDBOOK)
    vouch_here("verified", "add", LEAVE, "--text", "25 days.", "--no-source")
    garage = vouch_here("verified", "add", spaces, "--text", "42", "--json").json
    assert [(await library.answered(question)).status for question in (LEAVE, spaces)] == ["verified"] * 2

    (tmp_path / "memo.md").write_text(f"{MEMO}\n\nThe garage has 60 spaces.")
    vouch_here("ingest", tmp_path / "memo.md")
    assert vouch_here("ask", spaces, "--json").json["status"] != "verified"
    assert await library.column("SELECT state FROM verified") == ["contradicted"] * 2
    assert await outdated() == [False, False]
    [conflict] = await library.column("SELECT id FROM conflicts")
    await keep(library, conflict, "new")
    assert await outdated() == [True, False]
    vouch_here("verified", "retire", garage["id"])
    assert await outdated() == [True, True]
