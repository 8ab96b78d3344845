"""A quiz in chat. Wherever it is started, it takes place in the learner's direct conversation."""

import re
from contextlib import suppress
from datetime import timedelta
from uuid import UUID

from bot.chat.cards import Card, TextInput
from bot.chat.features.quiz import messages
from bot.chat.features.quiz.messages import MarkMessage, QuestionMessage, SourceMessage, gone, progress_of
from bot.chat.followups import is_question
from bot.chat.queue import limits, outbox
from bot.chat.queue.exchange import Exchange
from bot.chat.requests import Addressed, Click, Command, Question
from bot.services import Services
from rag_engine.errors import VouchError
from rag_engine.language import shorten
from rag_engine.quiz import Progress, Quizmaster, awaiting_reply

_TYPING_TIME = timedelta(minutes=15)
_STOP = re.compile(r"(?i)(?:stop|quit|exit|cancel)(?: (?:the )?quiz)?\W*")
_QUESTION_WORDS = 4  # With fewer, a question mark only shows doubt: "25 days?"
_GUESSING = re.compile(r"(?i)^(?:(?:is|was) it|maybe|perhaps)\b|\bI (?:think|guess|believe)\W*$")
# Not if the message was written before the question, or if the talk has since moved on to something else.
_FOLLOWS = """
SELECT 1 FROM inbox WHERE key = %(key)s AND received_at > %(asked)s
AND NOT EXISTS (SELECT FROM answers WHERE conversation = %(conversation)s AND created_at > %(asked)s)
"""


async def start(exchange: Exchange, command: Command) -> None:
    services = exchange.services
    await limits.admit(exchange)
    conversation = await exchange.platform.direct(command.person, command.conversation)
    progress = await progress_of(services, command.person, conversation)
    quizmaster, note = await _quizmaster(services, progress)
    try:
        questions = await quizmaster.set_quiz(command.argument)
    finally:
        await limits.spend(services.db, quizmaster.usage)
    address = outbox.Address(conversation=conversation, person=command.person)
    async with exchange.closing() as connection:
        await progress.save(connection, questions)
        first = await progress.ask_next(connection, questions[0].quiz)
        if not first:
            raise VouchError(gone(services, command.person))
        message = QuestionMessage(question=first.id, note=note)
        await outbox.send(connection, services.jobs, _key(first.id), address, message)


async def answer(exchange: Exchange, click: Click) -> None:
    await _mark(exchange, _target(exchange.services, click), click.text)


async def skip(exchange: Exchange, click: Click) -> None:
    await _mark(exchange, _target(exchange.services, click), "")


async def stop(exchange: Exchange, click: Click) -> None:
    await _stop(exchange, _target(exchange.services, click), messages.STOPPED)


async def show_source(exchange: Exchange, click: Click) -> None:
    await exchange.close(SourceMessage(question=_target(exchange.services, click)), exchange.private_address())


async def answer_form(services: Services, click: Click) -> TextInput | None:
    """A form covers the message, so it repeats the question."""
    progress = await progress_of(services, click.person, click.conversation)
    question = await progress.question(_target(services, click))
    if not question or question.state != "open":
        return None
    return TextInput(label=shorten(question.text, 1500), submit="Check")


async def take_as_reply(exchange: Exchange, message: Question) -> bool:
    """Marks a direct message that answers the quiz question just before it. A question of its own is left alone."""
    db = exchange.services.db
    typed = message.conversation.direct and message.message and isinstance(message.mode, Addressed)
    if not typed or _is_own_question(message.text):
        return False
    waiting = await awaiting_reply(db, message.person.key, _TYPING_TIME)
    if not waiting:
        return False
    target, asked = waiting
    if not await db.one(_FOLLOWS, {"key": exchange.key, "asked": asked, "conversation": message.conversation.key}):
        return False
    if _STOP.fullmatch(message.text):
        await _stop(exchange, target, messages.STOPPED)
    else:
        await _mark(exchange, target, message.text)
    return True


def _is_own_question(text: str) -> bool:
    return is_question(text) and len(text.split()) >= _QUESTION_WORDS and not _GUESSING.search(text)


async def _mark(exchange: Exchange, target: UUID, reply: str) -> None:
    services = exchange.services
    request = exchange.request
    progress = await progress_of(services, request.person, request.conversation)
    question = await progress.question(target)
    if not question or question.state != "open":
        await _stop(exchange, target, gone(services, request.person))
        return
    quizmaster, note = await _quizmaster(services, progress)
    if quizmaster.claude and reply:
        await limits.admit(exchange)
    marked = await quizmaster.mark(question, reply)
    await limits.spend(services.db, quizmaster.usage)
    async with exchange.closing() as connection:
        if not await progress.record(connection, marked):
            raise VouchError(gone(services, request.person))
        following = await progress.ask_next(connection, question.quiz)
        await outbox.redraw(connection, services.jobs, _key(target))
        mark = MarkMessage(question=target, last=not following, note=note)
        await exchange.reply(connection, mark, exchange.address("here"))
        if following:
            address = outbox.Address(conversation=request.conversation, person=request.person)
            message = QuestionMessage(question=following.id)
            await outbox.send(connection, services.jobs, _key(following.id), address, message)


async def _stop(exchange: Exchange, target: UUID, text: str) -> None:
    services = exchange.services
    request = exchange.request
    progress = await progress_of(services, request.person, request.conversation)
    async with exchange.closing() as connection:
        if await progress.stop(connection, target):
            await outbox.redraw(connection, services.jobs, _key(target))
            await exchange.reply(connection, Card(text=text))
        else:
            await exchange.reply(connection, Card(text=gone(services, request.person)))


async def _quizmaster(services: Services, progress: Progress) -> tuple[Quizmaster, str | None]:
    """And what to tell the learner, if the budget leaves it without Claude."""
    if await limits.budget_notice(services.db, services.settings):
        return Quizmaster(services.engine, progress, None), messages.NO_BUDGET
    return Quizmaster(services.engine, progress, await services.engine.claude()), None


def _target(services: Services, click: Click) -> UUID:
    """Vouch puts these buttons only in direct conversations, and a mark must appear nowhere else."""
    if click.conversation.direct:
        with suppress(ValueError):
            return UUID(click.target)
    raise VouchError(gone(services, click.person))


def _key(question: UUID) -> str:
    return f"quiz:{question}"
