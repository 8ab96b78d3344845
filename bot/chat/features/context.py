"""Finds the question when it lies in a thread, a forward, a quote or a screenshot.

What other people wrote becomes the question or an earlier turn. It is never read as a command.
"""

import logging

from bot.chat import audiences
from bot.chat.commands import help_request
from bot.chat.feature import Feature
from bot.chat.features.help import show_help
from bot.chat.followups import is_question, meant_for_vouch
from bot.chat.platform import Deleted, Post
from bot.chat.queue import limits
from bot.chat.queue.exchange import Exchange
from bot.chat.requests import Addressed, Listened, Privately, Question, Request
from ingestion.pictures.screenshots import read_screenshot
from rag_engine.audience import Identity
from rag_engine.errors import VouchError
from rag_engine.knowledge import history
from rag_engine.language import shorten
from rag_engine.language.masking import mask
from rag_engine.retrieval import is_elliptical, is_follow_up

log = logging.getLogger(__name__)
NO_QUESTION = "I see no question here. Write it out, forward it to me, or mention me in its thread."
CANNOT_SEE = "I cannot see pictures. Type what it says, such as the error's code and message."
UNSEEN_PICTURE = "I cannot see the picture, so this is for your words alone."
_MOST_PICTURES = 3
_MOST_CHARACTERS = 2000
_POSTS_CONSIDERED = 30
_CANDIDATES = 3
_FEW_WORDS = 2


async def find_question(exchange: Exchange, question: Question) -> Request:
    if not isinstance(question.mode, Addressed | Listened):
        return question
    intent = await exchange.services.engine.intent_of(question.text)
    points_elsewhere = _points_elsewhere(question, intent)
    if question.quoted:
        question = _with_quote(question, points_elsewhere)
        points_elsewhere = False
    if question.pictures:
        return await _with_pictures(exchange, question, points_elsewhere)
    if question.is_reply and not (question.conversation.direct or question.quoted):
        has_history = await _has_history(exchange, question)
        if points_elsewhere or not has_history:
            question = await _with_thread(exchange, question, points_elsewhere, has_history)
    return question if question.text else help_request(question)


async def answer_without_a_search(exchange: Exchange, question: Question) -> bool:
    """For a message that asks about Vouch itself, or that points at nothing."""
    if question.guessed and not await _may_be_answered(exchange, question):
        raise VouchError(NO_QUESTION)
    if not isinstance(question.mode, Addressed | Privately) or question.found or question.pictures:
        return False
    intent = await exchange.services.engine.intent_of(question.text)
    if intent == "help":
        await show_help(exchange, help_request(question))
        return True
    if intent == "pointer" and not await _has_history(exchange, question):
        raise VouchError(NO_QUESTION)
    return False


async def _may_be_answered(exchange: Exchange, question: Question) -> bool:
    return await _confidence(exchange, question, question.text) >= exchange.services.settings.answers.caution_confidence


async def _confidence(exchange: Exchange, question: Question, text: str) -> float:
    viewer = await audiences.viewer_in(exchange.services, question.person, question.conversation)
    return (await exchange.services.engine.ask(text, viewer, quote=True)).confidence


async def _has_history(exchange: Exchange, question: Question) -> bool:
    viewer = await audiences.viewer_in(exchange.services, question.person, question.conversation)
    return bool(await history(exchange.services.db, viewer, question.conversation.key))


def _points_elsewhere(question: Question, intent: str) -> bool:
    """Beside something to look at, "help!" and "please" mean that too. Alone, they do not."""
    if not question.text or intent == "pointer":
        return True
    has_context = question.quoted or question.pictures or (question.is_reply and not question.conversation.direct)
    says_little = intent == "remark" and len(question.text.split()) <= _FEW_WORDS and not is_question(question.text)
    return bool(has_context) and (intent == "help" or says_little)


def _with_quote(question: Question, points_elsewhere: bool) -> Question:
    quoted = shorten(question.quoted, _MOST_CHARACTERS)
    if points_elsewhere:
        return question.model_copy(update={"text": quoted, "found": True})
    return question.model_copy(update={"earlier": [quoted]})


async def _with_pictures(exchange: Exchange, question: Question, points_elsewhere: bool) -> Question:
    if shown := await _text_in_pictures(exchange, question):
        return question.model_copy(update={"text": f"{question.text}\n\nThe screenshot shows: {shown}".strip()})
    if points_elsewhere or is_follow_up(question.text):  # Any answer would be a guess at what it shows.
        raise VouchError(CANNOT_SEE)
    return question.model_copy(update={"note": UNSEEN_PICTURE})


async def _text_in_pictures(exchange: Exchange, question: Question) -> str:
    services = exchange.services
    # Nobody asked for the pictures in a help channel to be sent to Claude.
    if not services.settings.claude.is_configured or isinstance(question.mode, Listened):
        return ""
    await limits.admit(exchange)
    texts = []
    for picture in question.pictures[:_MOST_PICTURES]:
        try:
            raw = await exchange.platform.download(picture, services.settings.files.max_file_bytes)
            texts.append(await read_screenshot(services.ingester, raw))
        except VouchError:  # Its message names the file.
            log.warning("A screenshot could not be fetched or read")
    return shorten(" ".join(" ".join(texts).split()), _MOST_CHARACTERS)


async def _with_thread(exchange: Exchange, question: Question, points_elsewhere: bool, has_history: bool) -> Question:
    try:
        posts = (await exchange.platform.read_thread(question.conversation)).posts
    except Deleted:
        return question
    except VouchError:
        if points_elsewhere and not has_history:
            raise
        return question
    ids = [post.id for post in posts]
    posts = posts[: ids.index(question.message)] if question.message in ids else posts
    if has_history:  # What came before Vouch was last spoken to has had its answer.
        posts = posts[max((number + 1 for number, post in enumerate(posts) if post.to_vouch), default=0) :]
    written = _texts_and_authors(exchange, [post for post in posts if not post.to_vouch])
    asked = [text for text, _ in written if await exchange.services.engine.intent_of(text) == "question"]
    guessed = False
    if written and not (asked or has_history):  # The thread's first message is then what it is about.
        asked = [written[0][0]]
        guessed = points_elsewhere and meant_for_vouch(asked[0], from_asker=True) == "no"
    authors = {text: author for text, author in written if author and text in asked}
    question = question.model_copy(update={"authors": authors, "guessed": guessed})
    if not points_elsewhere:
        return question.model_copy(update={"earlier": asked[-_CANDIDATES:]})
    if not asked:
        return question
    chosen = await _likeliest(exchange, question, asked)
    return question.model_copy(update={"text": asked[chosen], "earlier": asked[:chosen][-_CANDIDATES:], "found": True})


def _texts_and_authors(exchange: Exchange, posts: list[Post]) -> list[tuple[str, Identity | None]]:
    """Oldest first."""
    masked = exchange.services.settings.privacy.mask
    considered = [*posts[:1], *posts[1:][-_POSTS_CONSIDERED:]]
    return [(mask(shorten(post.text, _MOST_CHARACTERS), masked), post.person) for post in considered]


async def _likeliest(exchange: Exchange, question: Question, asked: list[str]) -> int:
    """The latest question that the documents may answer. Colleagues also ask each other things along the way."""
    numbers = list(range(len(asked)))[::-1]
    candidates = list(dict.fromkeys([*numbers[: _CANDIDATES - 1], 0]))
    if len(candidates) == 1 or is_elliptical(asked[-1]):
        return candidates[0]
    confidence = {}
    for number in candidates:
        confidence[number] = await _confidence(exchange, question, asked[number])
        if confidence[number] >= exchange.services.settings.answers.caution_confidence:
            return number
    return max(confidence, key=confidence.__getitem__)


FEATURE = Feature(complete=find_question, intercept=answer_without_a_search)
