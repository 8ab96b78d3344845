"""Takes a draft, an "Ask an expert" or a thumbs-down to the reviewers, and chases them."""

from dataclasses import dataclass
from uuid import UUID

from bot.chat import outbox, phrases, reviews
from bot.chat.cards import Card
from bot.chat.exchange import Exchange
from bot.chat.outbox import Address, Topic
from bot.chat.panels import desks, panel_for
from bot.chat.requests import Click, Conversation, Reaction
from bot.services import Services
from rag_engine.answer import Answer
from rag_engine.audience import Viewer
from rag_engine.errors import VouchError
from rag_engine.knowledge.answers import Reason, record_as_given
from rag_engine.knowledge.reviews import refer, set_feedback
from rag_engine.retrieval.matching import best_match
from rag_engine.store.database import Connection, fetch_all, fetch_one

_LEADERS = """
SELECT a.id, a.standalone, a.as_of FROM reviews r JOIN readable_answers(%s::text[]) a ON a.id = r.answer_id
WHERE state = 'open' AND joined_to IS NULL AND NOT private AND a.id <> %s AND EXISTS (
    SELECT FROM outbox WHERE subject = a.id AND topic = 'review' AND address #>> '{conversation,place,id}' = ANY (%s)
) ORDER BY referred_at
"""


@dataclass(frozen=True)
class Route:
    desks: list[Address]
    """Where its evidence may be read."""
    leader: UUID | None
    """An open review of the same question."""


async def route(services: Services, answer: Answer, viewer: Viewer, asked_in: Conversation) -> Route | None:
    """None if no reviewer may see it, and then the asker decides."""
    reached = await desks(services, panel_for(services, asked_in.place), asked_in)
    return await _route_among(services, answer, viewer, reached)


async def _route_among(
    services: Services, answer: Answer, viewer: Viewer, reached: list[tuple[Address, Viewer]]
) -> Route | None:
    readable = "SELECT id FROM readable_documents(%s::text[]) WHERE id = ANY (%s::uuid[])"
    able = [
        address
        for address, theirs in reached
        if len(await services.db.all(readable, [theirs.sql, list(answer.evidence)])) == len(answer.evidence)
    ]
    if not able:
        return None
    leaders = await services.db.all(_LEADERS, [viewer.sql, answer.id, [desk.conversation.place.id for desk in able]])
    leaders = [leader for leader in leaders if leader["as_of"] == answer.as_of]
    models = await services.engine.search_context()
    same = await best_match(
        models.index.embedder, models.reranker, answer.standalone, [r["standalone"] for r in leaders]
    )
    return Route(able, None if same is None else leaders[same]["id"])


async def send(
    connection: Connection,
    services: Services,
    answer: UUID,
    way: Route,
    reason: Reason,
    comment: str = "",
    *,
    held: bool = False,
) -> None:
    still_open = "SELECT answer_id FROM reviews WHERE answer_id = %s AND state = 'open' FOR SHARE"
    leader = way.leader if await fetch_one(connection, still_open, [way.leader]) else None
    if await refer(connection, answer, reason, comment, held=held, leader=leader):
        for desk in [] if leader else way.desks:
            await outbox.announce(connection, services, desk, Topic("review", answer))
    elif comment:
        append = (
            "UPDATE reviews SET comment = concat_ws(E'\\n', comment, %s::text) WHERE answer_id = %s AND state = 'open'"
        )
        await connection.execute(append, [comment, answer])
    for changed in filter(None, (answer, leader)):
        await outbox.refresh(connection, services, changed)


async def ask_expert(exchange: Exchange, click: Click) -> None:
    """For a private question, this click is the asker's consent."""
    services = exchange.services
    record, asked = await reviews.clicked_record(services, click)
    if not record.may_be_referred:
        return await exchange.close(reviews.already_decided(record))
    if not (reached := await desks(services, panel_for(services, asked.conversation.place), asked.conversation)):
        raise VouchError(phrases.NO_REVIEWER_REACHED)
    if not (way := await _route_among(services, record.answer, record.viewer, reached)):
        raise VouchError(phrases.NO_REVIEWER_MAY_READ)
    async with exchange.closing() as connection:
        await send(connection, services, record.answer.id, way, "expert", click.text.strip())
        await exchange.reply(connection, Card(text=phrases.REFERRED))
    return None


async def rate(exchange: Exchange, reaction: Reaction) -> None:
    """Store the feedback. A thumbs-down also reaches the reviewers, or in private offers to."""
    services, person, conversation = exchange.services, reaction.person, reaction.conversation
    entry = await outbox.by_message(services.db, conversation.place, reaction.message)
    answer = entry and (entry.answer_id or (entry.subject if entry.topic == "verdict" else None))
    if not entry or not answer:
        return await exchange.close()
    record, way = await record_as_given(services.db, answer), None
    disliked = reaction.given and not reaction.helpful
    if (
        disliked
        and record
        and record.may_be_referred
        and not record.held
        and (not record.private or person == record.asker)
    ):
        way = await route(services, record.answer, record.viewer, entry.address.conversation)
    async with exchange.closing() as connection:
        await set_feedback(connection, answer, person, helpful=reaction.helpful, given=reaction.given)
        if way and record and not record.private:
            await send(connection, services, answer, way, "disliked", reaction.text.strip())
        if way and record and (record.private or not reaction.text):
            address = Address(conversation=entry.address.conversation, person=person, route="direct")
            await outbox.announce(connection, services, address, Topic("invitation", answer), once=person.key)
    return None


async def chase(services: Services) -> None:
    """Remind the reviewers once of a review that waits, and tell the asker when it lapses."""
    waiting = "state = 'open' AND referred_at < now() - %s * interval '1 hour'"
    hours = services.settings.reviews.review_hours
    async with services.db.transaction() as connection:
        lapsed = f"UPDATE reviews SET state = 'lapsed' WHERE {waiting} RETURNING answer_id"
        for row in await fetch_all(connection, lapsed, [hours]):
            await outbox.refresh(connection, services, row["answer_id"])
            if asked := await outbox.by_answer(services.db, row["answer_id"]):
                await outbox.announce(connection, services, asked.address, Topic("unanswered", row["answer_id"]))
        due = f"UPDATE reviews SET reminded = true WHERE {waiting} AND NOT reminded RETURNING answer_id"
        for row in await fetch_all(connection, due, [hours / 3]):
            for desk in await outbox.desks_of(services.db, row["answer_id"]):
                await outbox.announce(connection, services, desk, Topic("reminder", row["answer_id"]))
