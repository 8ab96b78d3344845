"""Teams has taken a message, and the process that posted it never learnt its id."""

import math
from datetime import timedelta

import pytest

from bot.chat.cards import Card
from bot.chat.queue import outbox
from bot.chat.requests import Conversation
from bot.teams.platform import TeamsPlatform
from rag_engine.store import RetryLater


@pytest.fixture
def responses_to_lose(monkeypatch):
    """As after a kill, nothing of the post is remembered."""
    send, losses = TeamsPlatform._send, []

    async def lossy(platform, conversation, part):
        sent = await send(platform, conversation, part)
        if part["type"] == "message" and losses:
            losses.pop()
            raise RetryLater("the response was lost")
        return sent

    monkeypatch.setattr(TeamsPlatform, "_send", lossy)
    return losses


async def test_a_channel_is_read_before_a_message_is_posted_again(chat, teams, responses_to_lose, monkeypatch):
    responses_to_lose.append(1)
    teams.fail("replies", 503)
    [first] = await chat.mention("help")
    assert "I answer questions" in first.text and len(teams.called("send")) == 1

    identity = chat.services.platform("teams").identity
    place, thread = identity(chat.general.id), f"{chat.general.id};messageid={first.messages[0].root}"

    async def send(text, thread):
        address = outbox.Address(conversation=Conversation(place=place, thread=thread), person=identity(chat.ana.id))
        async with chat.db.transaction() as connection:
            await outbox.send(connection, chat.services.jobs, text, address, Card(text=text))

    teams.fail("send", 502)  # This one did not arrive, and the earlier reply must not be taken for it.
    [second] = await chat.after(send("Second", thread))
    assert second.text == "Second" and "I answer questions" in first.text

    responses_to_lose.append(1)
    [new_thread] = await chat.after(send("Third", None))
    assert new_thread.text == "Third"

    monkeypatch.setattr("bot.teams.platform._WAIT_FOR_GRAPH", timedelta(0))
    teams.fail("replies", 503, times=math.inf)
    teams.fail("send", 502)
    [without_graph] = await chat.after(send("Fourth", thread))
    assert without_graph.text == "Fourth"
