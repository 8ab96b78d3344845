"""Teams opens a personal chat only with someone who has the app, or is in a team that has it."""

from bot.chat import phrases
from bot.chat.features.reviews import phrases as review_phrases
from tests.bot.chat.scenery import CODE, LEAVE
from tests.fakes.teams.tenant import User


async def test_a_reviewer_who_has_never_written_to_vouch_gets_the_first_draft(chat, teams, handbook):
    rita = User("Rita Reviewer")
    await chat.after(teams.install(chat.channel("people team", chat.ben, chat.admin, rita).team))
    await chat.restart(reviewers=chat.listed(rita), review_mode="strict")
    draft, card = await chat.mention(LEAVE)
    assert card.only_for is rita and "25 days" in card.text and review_phrases.REFERRED in draft.text
    await chat.click(card, "Approve", user=rita)
    assert "Approved by Rita Reviewer" in draft.text


async def test_a_reviewer_in_no_team_is_logged_with_the_cure_until_the_app_is_installed(chat, teams, handbook, caplog):
    rita = User("Rita Reviewer")
    chat.channel("lunch", chat.ana, rita, kind="chat")
    await chat.restart(reviewers=chat.listed(rita), review_mode="strict")
    [draft] = await chat.mention(LEAVE)
    assert review_phrases.REFERRED not in draft.text and "Approve" in draft.buttons
    assert rita.id in caplog.text and "app setup policy" in caplog.text
    [told] = await chat.click(draft, "Ask an expert", entering="")
    assert told.text == review_phrases.NO_REVIEWER_REACHED

    teams.installed_by.add(rita)
    assert rita in [reply.only_for for reply in await chat.click(draft, "Ask an expert", entering="")]


async def test_a_reviewers_channel_that_vouch_has_not_heard_from_is_logged_with_the_cure(chat, handbook, caplog):
    review_channel = chat.channel("reviews", chat.admin)
    await chat.restart(
        reviewers=chat.listed(chat.admin), review_channel=chat.listed(review_channel), review_mode="strict"
    )
    [draft] = await chat.mention(LEAVE)
    assert "Approve" in draft.buttons and review_channel.id in caplog.text and "mention it there" in caplog.text


async def test_someone_who_shares_only_a_group_chat_is_told_to_add_the_app(chat, teams, handbook, caplog):
    carl = User("Carl Chatter")
    lunch = chat.channel("lunch", carl, chat.guest, kind="chat")
    [limited] = await chat.mention(LEAVE, user=carl, channel=lunch)
    told = [await chat.click(limited, "Answer me privately", user=carl)]
    told += [await chat.mention(line, user=carl, channel=lunch) for line in ("docs", f"ask {CODE}", "quiz leave")]
    for *_, last in told:
        assert last.text == phrases.NO_PRIVATE_ROUTE and last.channel is lunch
    assert "Apps" in phrases.NO_PRIVATE_ROUTE and not any(record.exc_info for record in caplog.records)

    await chat.dm("help", user=carl)
    [listing] = await chat.command("docs", user=carl, channel=lunch)
    assert listing.only_for is carl and "Leave policy" in listing.text


async def test_a_reviewer_who_blocked_vouch_is_logged_with_the_cure(chat, teams, handbook, caplog):
    teams.blocked_by.add(chat.admin)
    await chat.restart(reviewers=chat.listed(chat.admin), review_mode="strict")
    await chat.mention(LEAVE)
    assert "unblock" in caplog.text
