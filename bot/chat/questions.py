"""Answers a question that was asked in chat."""

from bot.chat import audiences, inbox, limits
from bot.chat.exchange import Exchange
from bot.chat.followups import meant_for_vouch
from bot.chat.requests import Question
from bot.chat.services import Services
from bot.chat.streaming import streamed
from rag_engine.audience import COMPANY
from rag_engine.knowledge.answers import history, save_answer


async def overheard(services: Services, question: Question) -> Question | None:
    """A message in a thread that does not mention Vouch, if Vouch should take it up."""
    askers = await inbox.askers_in(services.db, question.conversation)
    verdict = meant_for_vouch(question.text, from_asker=question.person.key in askers) if askers else "no"
    if verdict == "perhaps":
        return question.model_copy(update={"tentative": True, "message": None})
    return question if verdict == "yes" else None


async def answer_question(exchange: Exchange, question: Question) -> None:
    services, person, conversation = exchange.services, question.person, question.conversation
    await limits.admit(exchange)
    if question.privately:
        conversation = await exchange.platform.direct(person, conversation)
    viewer = await audiences.viewer_in(services, person, conversation)
    earlier = [] if question.again else await history(services.db, viewer, conversation.key)
    address = exchange.address("here").model_copy(update={"conversation": conversation})
    over_budget = await limits.budget_notice(services)
    async with streamed(exchange, address) as show:
        on_text = None if question.tentative else show
        answer = await services.engine.ask(
            question.text, viewer, history=earlier, on_text=on_text, quote=bool(over_budget)
        )
    await limits.spend(services.db, answer.usage)
    if question.tentative and answer.status not in ("answered", "verified"):
        return await exchange.close()
    wanting = COMPANY not in viewer.audiences or answer.status in ("not_found", "needs_review")
    limited = wanting and await audiences.reads_more_in_private(services, person, conversation, viewer)
    async with exchange.closing() as connection:
        await save_answer(connection, answer, viewer, conversation.key, person)
        await exchange.reply(connection, answer.id, address, {"limited": limited, "note": over_budget})
    return None
