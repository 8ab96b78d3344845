"""App Home, and the `reviews` command."""

import pytest

from bot.chat.features.reviews.open_reviews import NO_REVIEWS
from tests.bot.chat.scenery import CODE, LEAVE, PARKING, only_slack

PRIVATE = "How many days of annual leave do contractors get?"


@pytest.fixture
async def drafts(chat, handbook):
    """Ana has a draft in a channel and one in private, which is returned. Ben reviews."""
    await chat.restart(review_mode="strict", reviewers=chat.listed(chat.ben))
    await chat.mention(LEAVE)
    [private] = await chat.dm(PRIVATE)
    return private


async def home_of(chat, user):
    assert await chat.after(chat.slack.open_home(user=user)) == []
    return chat.slack.home(user).text


@only_slack
async def test_home_shows_each_person_their_own_reviews_and_documents(chat, drafts):
    await chat.upload("parking.md", PARKING)
    await chat.dm(CODE)
    own = await home_of(chat, chat.ana)
    assert "Open reviews (3)" in own and "Your documents (1)" in own and "Parking" in own and "Leave policy" not in own
    assert f"/archives/{drafts.channel.id}/p{drafts.ts.replace('.', '')}" in str(chat.slack.home().wire())
    reviewer = await home_of(chat, chat.ben)
    assert LEAVE in reviewer and PRIVATE not in reviewer and "parking" not in reviewer.lower()
    await chat.click(drafts, "Ask an expert", entering="")
    assert PRIVATE in await home_of(chat, chat.ben)
    assert NO_REVIEWS in await home_of(chat, chat.admin)


async def test_the_reviews_command_lists_the_same_in_private(chat, drafts):
    replies = await chat.command("reviews", user=chat.ben)
    [listed] = [reply for reply in replies if LEAVE in reply.text]
    assert "Open reviews: 1" in listed.text and PRIVATE not in listed.text
