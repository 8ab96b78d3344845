"""Answers a question that was asked in chat."""

import asyncio
from functools import partial
from uuid import UUID

from bot.chat import audiences, inbox, limits, notices, referrals
from bot.chat.exchange import Exchange
from bot.chat.followups import meant_for_vouch
from bot.chat.panels import panel_for
from bot.chat.requests import Question
from bot.chat.streaming import streamed
from bot.services import Services
from rag_engine.audience import COMPANY
from rag_engine.knowledge.answers import history, save_answer

_CONFIDENT = ("answered", "verified")


async def overheard(services: Services, question: Question) -> Question | None:
    """A message in a thread that does not mention Vouch, if Vouch should take it up."""
    askers = await inbox.askers_in(services.db, question.conversation)
    verdict = meant_for_vouch(question.text, from_asker=question.person.key in askers) if askers else "no"
    if verdict == "perhaps":
        return question.model_copy(update={"tentative": True, "message": None})
    return question if verdict == "yes" else None


async def answer_question(exchange: Exchange, question: Question) -> None:
    services, person, conversation = exchange.services, question.person, question.conversation
    if not (question.notice or question.referred):
        await limits.admit(exchange)
    if question.privately:
        conversation = await exchange.platform.direct(person, conversation)
    viewer, panel = await audiences.viewer_in(services, person, conversation), panel_for(services, conversation.place)
    ask = partial(
        services.engine.ask, question.text, viewer, hint=question.hint, review_mode=panel.mode, tags=panel.tags
    )
    unasked = question.tentative or question.notice == "late"
    # Quoting costs no tokens, and tells whether a late answer is worth writing.
    if question.notice == "late" and (await ask(quote=True)).status not in _CONFIDENT:
        return await exchange.close()
    earlier = [] if question.again else await history(services.db, viewer, conversation.key)
    address = exchange.address("here").model_copy(update={"conversation": conversation})
    over_budget = await limits.budget_notice(services)
    async with streamed(exchange, address) as show:
        answer = await ask(
            history=earlier, on_text=None if unasked or question.notice else show, quote=bool(over_budget)
        )
    await limits.spend(services.db, answer.usage)
    if unasked and answer.status not in _CONFIDENT:
        return await exchange.close()
    wanting = COMPANY not in viewer.audiences or answer.status in ("not_found", "needs_review")
    limited = wanting and await audiences.reads_more_in_private(services, person, conversation, viewer)
    private = conversation.direct or not await exchange.platform.directory.is_public(conversation)
    public_draft = answer.status == "needs_review" and not private
    wanted = public_draft or (question.referred and answer.status not in _CONFIDENT)
    way = await referrals.route(services, answer, viewer, conversation) if wanted else None
    held = public_draft and bool(panel.channel)
    async with exchange.closing() as connection:
        if question.notice == "late" and not await notices.replace_unanswered(
            connection, services, UUID(question.replaces)
        ):
            return None
        await save_answer(connection, answer, viewer, conversation.key, person, private=private)
        if way:
            await referrals.send(connection, services, answer.id, way, question.referred or "draft", held=held)
        await exchange.reply(
            connection, answer.id, address, {"limited": limited, "note": over_budget, "notice": question.notice}
        )
    if question.notice:
        await asyncio.sleep(services.settings.notices.notice_interval)  # Holds back the next one.
    return None
