"""Rows in release 1's form that its busy day, in stored/, happened not to leave."""

from uuid import uuid4

import psycopg
from psycopg.rows import dict_row
from psycopg.types.json import Jsonb

from bot.chat.features import FEATURES
from bot.chat.features.documents.offers import Offer
from bot.chat.queue.outbox import Entry
from bot.chat.requests import Privately
from rag_engine.store import migrate

ANA = {"platform": "slack", "tenant": "T1", "id": "U1"}
SENDER = {"person": ANA, "conversation": {"place": ANA | {"id": "C1"}}, "whisper_to": "handle"}


async def test_a_quiz_mark_an_admins_offer_and_a_private_question_are_converted(empty):
    question = uuid4()
    shared = SENDER | {"kind": "files", "files": [{"name": "a.md", "handle": "F1"}]}
    messages = {
        "mark": ({"text": ""}, {"quiz": str(question), "mark": True, "last": True, "note": None}),
        "offer": ({"text": "Shall I?", "buttons": [{"action": "add_here"}, {"action": "add_company"}]}, shared),
    }
    request = SENDER | {"kind": "question", "text": "Why?", "privately": True, "again": True, "notice": None}
    async with await psycopg.AsyncConnection.connect(empty) as connection:
        await migrate.upgrade(connection, "vouch", up_to=12)
        await connection.execute("SET search_path = vouch")
        for key, (card, memo) in messages.items():
            values = [key, Jsonb(SENDER | {"route": "whisper"}), Jsonb(card), Jsonb(memo)]
            await connection.execute("INSERT INTO outbox (key, address, card, memo) VALUES (%s, %s, %s, %s)", values)
        await connection.execute("INSERT INTO inbox (key, request, person) VALUES ('key', %s, '')", [Jsonb(request)])
        await migrate.upgrade(connection, "vouch")
        cursor = connection.cursor(row_factory=dict_row)
        mark, offer = [Entry(**row) async for row in await cursor.execute("SELECT * FROM outbox ORDER BY key")]
        [waiting] = [row["request"] async for row in await cursor.execute("SELECT request FROM inbox")]

    marked = mark.read(FEATURES.messages["quiz_mark"])
    assert (marked.question, marked.last) == (question, True)
    assert offer.read(Offer).may_publish and offer.read(Offer).names == "a.md"
    assert (offer.address.route, offer.address.ephemeral_handle) == ("ephemeral", "handle")
    assert FEATURES.read_request(waiting).mode == Privately(repeated=True)
