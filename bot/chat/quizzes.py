"""A quiz in chat. Wherever it is started, it takes place in the learner's direct conversation."""

import re
from datetime import timedelta
from uuid import UUID

from bot.chat import audiences, limits, outbox, quiz_cards
from bot.chat.cards import Card, TextInput
from bot.chat.exchange import Exchange
from bot.chat.followups import is_question
from bot.chat.requests import BaseRequest, Click, Command, Question
from bot.services import Services
from rag_engine.errors import VouchError
from rag_engine.quiz.quizmaster import Quizmaster
from rag_engine.quiz.records import Progress, QuizQuestion, awaiting_reply
from rag_engine.store.database import Connection

_TYPING_TIME = timedelta(minutes=15)
_STOP = re.compile(r"(?i)(?:stop|quit|exit|cancel)(?: (?:the )?quiz)?\W*")
_ASKS = 4  # Words. With fewer, a question mark only shows doubt: "25 days?"
_GUESSING = re.compile(r"(?i)^(?:(?:is|was) it|maybe|perhaps)\b|\bI (?:think|guess|believe)\W*$")
_NO_BUDGET = "Today's budget for Claude is spent, so this quiz goes on without it."
# Not if the message was written before the question, or if the talk has since moved on to something else.
_FOLLOWS = """
SELECT 1 FROM inbox WHERE key = %(key)s AND received_at > %(asked)s
AND NOT EXISTS (SELECT FROM answers WHERE conversation = %(conversation)s AND created_at > %(asked)s)
"""


async def start(exchange: Exchange, command: Command) -> None:
    services, person = exchange.services, command.person
    await limits.admit(exchange)
    conversation = await exchange.platform.direct(person, command.conversation)
    progress = await _progress(services, BaseRequest(person=person, conversation=conversation))
    master, note = await _quizmaster(services, progress)
    try:
        questions = await master.set_quiz(command.argument)
    finally:
        await limits.spend(services.db, master.usage)
    address = outbox.Address(conversation=conversation, person=person)
    async with exchange.closing() as connection:
        await progress.save(connection, questions)
        if not (first := await progress.ask_next(connection, questions[0].quiz)):
            raise VouchError(_gone(services, command))
        await _ask(connection, services, address, first, note)


async def on_click(exchange: Exchange, click: Click) -> None:
    target = _target(exchange.services, click)
    if click.action == "quiz_stop":
        return await _stop(exchange, target, quiz_cards.STOPPED)
    return await _mark(exchange, target, click.text if click.action == "quiz_answer" else "")


async def text_wanted(services: Services, click: Click) -> TextInput | None:
    """What the Answer button asks for, for a platform that must open a form for that."""
    question = await (await _progress(services, click)).question(_target(services, click))
    return quiz_cards.text_input(question) if question and question.state == "open" else None


async def take_as_reply(exchange: Exchange, message: Question) -> bool:
    """Marks a direct message that answers the quiz question just before it. A question of its own is left alone."""
    db, text = exchange.services.db, message.text
    typed = message.conversation.direct and message.message and not (message.again or message.privately)
    if not typed or (is_question(text) and len(text.split()) >= _ASKS and not _GUESSING.search(text)):
        return False
    if not (waiting := await awaiting_reply(db, message.person.key, _TYPING_TIME)):
        return False
    target, asked = waiting
    if not await db.one(_FOLLOWS, {"key": exchange.key, "asked": asked, "conversation": message.conversation.key}):
        return False
    await (_stop(exchange, target, quiz_cards.STOPPED) if _STOP.fullmatch(text) else _mark(exchange, target, text))
    return True


async def _mark(exchange: Exchange, target: UUID, reply: str) -> None:
    services, address = exchange.services, exchange.address("here")
    progress, gone = await _progress(services, exchange.request), _gone(services, exchange.request)
    question = await progress.question(target)
    if not question or question.state != "open":
        return await _stop(exchange, target, gone)
    master, note = await _quizmaster(services, progress)
    if master.claude and reply:
        await limits.admit(exchange)
    marked = await master.mark(question, reply)
    await limits.spend(services.db, master.usage)
    async with exchange.closing() as connection:
        if not await progress.record(connection, marked):
            raise VouchError(gone)
        following = await progress.ask_next(connection, question.quiz)
        await outbox.redraw(connection, services, _key(target))
        memo = {"quiz": str(target), "mark": True, "last": not following, "note": note}
        await exchange.reply(connection, Card(text=""), address, memo)
        if following:
            await _ask(connection, services, address.model_copy(update={"working_on": None}), following)
    return None


async def _stop(exchange: Exchange, target: UUID, text: str) -> None:
    services, progress = exchange.services, await _progress(exchange.services, exchange.request)
    async with exchange.closing() as connection:
        if dropped := await progress.stop(connection, target):
            await outbox.redraw(connection, services, _key(target))
        await exchange.reply(connection, Card(text=text if dropped else _gone(services, exchange.request)))


async def _ask(
    connection: Connection, services: Services, address: outbox.Address, question: QuizQuestion, note: str | None = None
) -> None:
    memo = {"quiz": str(question.id), "note": note}
    await outbox.send(connection, services, _key(question.id), address, Card(text=""), memo)


async def _progress(services: Services, sender: BaseRequest) -> Progress:
    viewer = await audiences.private_viewer(services, sender.person, sender.conversation)
    return Progress(services.db, sender.person.key, viewer)


async def _quizmaster(services: Services, progress: Progress) -> tuple[Quizmaster, str | None]:
    """And what to tell the learner, if the budget leaves it without Claude."""
    if await limits.budget_notice(services):
        return Quizmaster(services.engine, progress, None), _NO_BUDGET
    return Quizmaster(services.engine, progress, await services.engine.claude()), None


def _target(services: Services, click: Click) -> UUID:
    """Vouch puts these buttons only in direct conversations, and a mark must appear nowhere else."""
    try:
        if click.conversation.direct:
            return UUID(click.target)
    except ValueError:
        pass
    raise VouchError(_gone(services, click))


def _gone(services: Services, sender: BaseRequest) -> str:
    return quiz_cards.GONE.format(quiz=services.platform(sender.person.platform).command("quiz"))


def _key(question: UUID) -> str:
    return f"quiz:{question}"
