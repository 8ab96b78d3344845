"""Today's Vouch takes over from release 1, which was stopped in the middle of a busy day. make.py tells that day."""

from collections import defaultdict

import psycopg
import pytest

import bot
from bot.chat.features.reviews.phrases import NEWER_CARD
from bot.chat.queue.outbox import Entry, Envelope
from tests.bot.chat.scenery import CODE, LEAVE, WHY
from tests.bot.slack.driver import slack_chat
from tests.bot.teams.driver import teams_chat
from tests.fakes.website import Website, page
from tests.release1.opening import STORED, Company, repoint, unpacked

# With these, it makes no difference how long ago the rows were stored.
AGELESS = {"VOUCH_REVIEW_HOURS": "100000", "VOUCH_CORRECTION_DAYS": "36500", "VOUCH_LATE_SECONDS": "1e10"}
HOTEL = "What is the hotel limit per night?"

# For each channel and person, some words of each message that is still owed to them.
OWED = {
    # Replies that waited in the outbox.
    "answer": ["25 days"],
    "new-review": ["asked the reviewers"],
    "verdict": ["on the fridge"],
    "unanswered": ["No reviewer has answered"],
    "admin": ["Added Kit", "Which holds?"],
    "ben": ["did not help"],
    "pupil": ["Question 1 of 1"],
    "offered": ["Shall I add offered.md"],
    "whisperer": ["Documents that you can read"],
    "reviews": [
        "Draft for review: How long is the notice period?",
        "Reminder. An expert is wanted for: Is there a dress code?",
        "Suspended answer to: How much is the gym allowance?",
        "Draft for review: How often are laptops replaced?",
    ],
    # Requests that waited in the inbox.
    "question": ["25 days"],
    "tentative": ["breakfast included"],
    "hint": ["Draft: nobody has checked"],
    "referred": ["asked the reviewers"],
    "gym": ["Correction: my earlier answer"],
    "late": ["A new document answers"],
    "ana": ["4711", "did not help"],
    "reader": ["25 days"],
    "lister": ["Documents that you can read"],
    "quizzer": ["Question 1 of 1"],
    "sharer": ["Shall I add shared.md"],
    "uploader": ["Added uploader.md: 1 passage, readable by only you"],
    "syncer": ["I am syncing", "1 added"],
}
OWED_IN = {
    "slack": {"ben": ["did not help", "Added Thread: The summer party"], "sender": ["Added Plants"]},
    "teams": {"general": ["in a direct message"] * 5},  # Teams has no private reply in a channel.
}


@pytest.fixture
def handbook(tmp_path):
    (folder := tmp_path / "handbook").mkdir()
    (folder / "travel.md").write_text("# Travel\n\nThe hotel limit is 150 euros per night.")
    return folder


@pytest.fixture
async def company(platform, kept_as, empty, handbook, monkeypatch, vouch_here):
    if kept_as == "backup":
        restored = vouch_here("restore", STORED / f"{platform}.zip", "--json")
        assert restored.status == 0, restored.out
    else:
        with psycopg.connect(empty) as connection:
            connection.execute(unpacked(f"{platform}.sql"))
            connection.execute("UPDATE vouch.outbox SET created_at = now() WHERE key LIKE '%sign:%'")  # Or they expire.
    async with (
        Website({"/": page("The canteen serves soup on Mondays.")}) as website,
        slack_chat("http", monkeypatch) if platform == "slack" else teams_chat(monkeypatch) as chat,
    ):
        company = Company(chat, website)
        repoint(empty, company.moved | {"/srv/handbook": str(handbook)})
        for name, value in (company.settings | AGELESS).items():
            monkeypatch.setenv(name, value)
        yield company
        bot.close()
        if platform == "slack":  # An indicator that waited for an hour is never put up, so there is none to take away.
            chat.slack.refusals[:] = [refusal for refusal in chat.slack.refusals if refusal.error != "no_reaction"]


@pytest.mark.parametrize(("platform", "kept_as"), [("slack", "database"), ("teams", "database"), ("slack", "backup")])
async def test_vouch_carries_on_where_release_1_stopped(company, kept_as, handbook, vouch_here):
    """One story, because opening the data and starting the bot take most of the time."""

    def listed(*command):
        run = vouch_here(*command, "--json")
        assert run.status == 0, run.out
        return run.json

    await the_library_is_whole(company, listed)
    the_decisions_are_whole(listed)
    await what_was_queued_arrives_once(company)
    await every_message_can_be_drawn_again(company)
    if kept_as == "database":
        no_typing_indicator_is_left(company)
    await each_audience_reads_its_own(company)
    if company.chat.platform == "slack":
        await the_open_forms_can_be_sent(company)
    await the_buttons_under_answers_work(company)
    await the_buttons_of_conflicts_quizzes_and_offers_work(company, listed)
    await the_reviewers_buttons_work(company)
    the_folder_still_syncs(handbook, listed)


async def the_library_is_whole(company, listed):
    documents = {document["title"]: document for document in listed("docs", "list")}
    leave = documents["Leave policy"]
    assert len(documents) == 11 and (leave["audience"], leave["tags"]) == ("company", {"team": "people"})
    assert [version["effective"] for version in leave["versions"]] == ["2024-01-01", "2025-01-01"]
    for title, kind, whose in (("Parking", "channel", company.place("office")), ("Locker", "user", company.chat.ana)):
        assert documents[title]["audience"] == f"{kind}:{company.chat.listed(whose)}"
    assert "25 days" in (await bot.asearch(LEAVE))[0].text
    assert "20 days" in (await bot.aask(LEAVE, as_of="2024-06-01")).text
    assert "4711" not in str(await bot.asearch(CODE)) and "4711" in str(await bot.asearch(CODE, everything=True))


def the_decisions_are_whole(listed):
    verified = {one["question"]: one for one in listed("verified", "list")}
    assert verified[HOTEL]["state"] == "active" and verified[HOTEL]["citations"][0]["title"] == "Travel"
    assert "9 euros" in str(verified["How much is the lunch voucher?"]["changes"])
    assert choices(listed) == {"Courses": None, "Kit": None, "Leaving": "new"}
    assert {LEAVE, "Is there a dress code?"} <= {one["question"] for one in listed("review", "list")}
    assert "30 days" not in str(listed("search", "How long is the notice period?"))


def choices(listed):
    return {one["new"]["title"]: one["kept"] for one in listed("conflicts", "list", "--all")}


async def what_was_queued_arrives_once(company):
    chat, posted, got = company.chat, company.posted, defaultdict(list)
    for message in await chat.after(chat.restart()):
        got[company.name_of(chat.dm_channel(message.only_for) if message.only_for else message.channel)].append(message)
    owed = OWED | OWED_IN[chat.platform]
    texts = {name: [message.text for message in messages] for name, messages in got.items() if name != "streamer"}
    assert {name: len(each) for name, each in texts.items()} == {name: len(each) for name, each in owed.items()}, texts
    for name, phrases in owed.items():
        assert all(any(words in text for text in texts[name]) for words in phrases), (name, texts[name])
    assert "45 euros" in texts["gym"][0] and "behind the canteen" in texts["late"][0]
    assert LEAVE in chat.thread_of(got["question"][0]) and "gym allowance" in chat.thread_of(got["gym"][0])
    posted["new offer"], posted["new quiz"] = got["offered"][0], got["pupil"][0]

    assert "Approved by" in posted["redraw"].text and "26 days from January" in posted["click"].text
    assert "Outdated" in posted["late"].text
    # Release 1 took a private team's channels for public, so a question from Teams needs its asker's consent.
    assert ("The reviewers have this question" in posted["reaction"].text) is (chat.platform == "slack")
    assert any("Shall I show the question" in text for text in texts["ana"]) is (chat.platform == "teams")
    for name in {"streamer", "stream"} & {*company.people, *company.channels}:
        shown = company.shown_in(name)
        assert sum("25 days" in text for text in shown) == 1 and not any("get some" in text for text in shown), shown


async def every_message_can_be_drawn_again(company):
    services, kinds = company.chat.services, set()
    for row in await services.db.all("SELECT * FROM outbox WHERE kind NOT IN ('card', 'typing')"):
        entry = Entry(**row)
        message = entry.read(services.features.messages[entry.kind])
        assert (message.answer_id, message.subject) == (entry.answer_id, entry.subject)
        card = await message.render(services, Envelope(entry.key, entry.address, first=False, late_by=None))
        assert card.text and card.text != NEWER_CARD
        kinds.add(entry.kind)
    # No quiz had been marked, and release 1 had none of the other kinds.
    absent = {"quiz_mark", "quiz_source", "sections", "why", "reply_offer", "no_reply", "verified", "console_link"}
    assert kinds >= services.features.messages.keys() - absent


def no_typing_indicator_is_left(company):
    chat = company.chat
    if chat.platform == "slack":
        assert not chat.is_working() and not any(message.stream == "open" for message in chat.slack.messages)
    else:  # Its typing indicator fades by itself.
        assert not any(message.stream == "open" and not message.deleted for message in chat.teams.messages)


async def each_audience_reads_its_own(company):
    chat, locker = company.chat, "What is the combination of my locker?"
    [hers], [his] = await chat.dm(locker), await chat.dm(locker, user=chat.ben)
    assert "2580" in hers.text and "2580" not in his.text
    [inside], [outside] = await chat.mention(CODE, channel=company.place("office")), await chat.mention(CODE)
    assert "4711" in inside.text and "4711" not in outside.text


async def the_open_forms_can_be_sent(company):
    chat = company.chat
    await chat.after(chat.slack.submit({"Answer": "It is 28 days."}, user=chat.ben))
    assert "It is 28 days." in company.posted["form"].text
    [receipt] = await chat.after(chat.slack.submit({"Or paste text": "# Keys\n\nSpare keys are at reception."}))
    assert "Added Keys: 1 passage, readable by its channel" in receipt.text
    [reply] = await chat.mention("Where are the spare keys?", channel=company.place("office"))
    assert "reception" in reply.text


async def the_buttons_under_answers_work(company):
    chat, posted, ben = company.chat, company.posted, company.chat.ben
    [why] = await chat.click(posted["why"], WHY)
    assert "onfidence" in why.text
    [private] = await chat.click(posted["ask-privately"], "Answer me privately")
    assert "2580" in private.text and private.channel is company.place("ana")
    added = await chat.click(posted["expert"], "Ask an expert", entering="They are wilting.")
    [card] = [message for message in added if message.channel is company.place("reviews")]
    assert "Who waters the plants?" in card.text and "They are wilting." in card.text
    [muted] = await chat.click(posted["correction"], "Mute these notices")
    assert "will not send you corrections" in muted.text

    await chat.click(posted["approve"], "Approve", user=ben)
    await chat.click(posted["revise"], "Revise", user=ben, entering="It is 27 days.")
    await chat.click(posted["reject"], "Reject", user=ben)
    assert "Approved by" in posted["approve"].text and "Approve" not in posted["approve"].buttons
    assert "It is 27 days." in posted["revise"].text and "Rejected by" in posted["reject"].text


async def the_buttons_of_conflicts_quizzes_and_offers_work(company, listed):
    chat, posted, people = company.chat, company.posted, company.people
    await chat.click(posted["open conflict"], "The old one holds", user=chat.admin)
    await chat.click(posted["decided conflict"], "Undo", user=chat.admin)
    assert "The old passage holds" in posted["open conflict"].text and "Which holds?" in posted["decided conflict"].text
    assert choices(listed) == {"Courses": "old", "Kit": None, "Leaving": None}

    [mark] = await chat.click(posted["learner"], "Answer", user=people["learner"], entering="25")
    [shown] = await chat.click(posted["skipper"], "I don't know", user=people["skipper"])
    [stopped] = await chat.click(posted["new quiz"], "Stop", user=people["pupil"])
    assert "Right" in mark.text and "The answer is: 25" in shown.text and "stopped" in stopped.text

    [receipt] = await chat.click(posted["sender"], "Add for me", user=people["sender"])
    await chat.click(posted["new offer"], "No thanks", user=people["offered"])
    assert "Added sender.md" in receipt.text and "did not add offered.md" in posted["new offer"].text


async def the_reviewers_buttons_work(company):
    chat, posted = company.chat, company.posted
    await chat.click(posted["lapse"], "Update", user=chat.admin, entering="It is 9 euros on working days.")
    [reused] = await chat.mention("How much is the lunch voucher?")
    assert "9 euros on working days" in reused.text and "Verified on" in reused.text
    # Thumbs-down on the same question have joined this review, and get its verdict too.
    verdicts = await chat.click(posted["open-review card"], "Approve", user=chat.admin)
    [verdict] = [message for message in verdicts if message.channel is company.place("open-review")]
    assert "25 days" in verdict.text and "Approved by" in verdict.text


def the_folder_still_syncs(handbook, listed):
    (handbook / "trains.md").write_text("# Trains\n\nBook second class.")
    [source] = listed("sources", "sync", handbook)
    assert (source["documents"], source["result"]["added"], source["result"]["unchanged"]) == (2, 1, 1)
