"""Whether Vouch speaks when nobody has addressed it."""

from bot.chat.chatter import is_plainly_chatter
from bot.chat.platform import Deleted, Platform
from bot.chat.requests import Question
from rag_engine.answer import Answer
from rag_engine.audience import Viewer
from rag_engine.engine import Engine
from rag_engine.errors import VouchError
from rag_engine.knowledge import find_verified
from rag_engine.retrieval.matching import conflict

CONFIDENT = ("answered", "verified")


async def is_worth_saying(engine: Engine, answer: Answer, viewer: Viewer) -> bool:
    """Without a key a rewording is only ever close to a verified question, so a close one counts too."""
    if answer.status != "caution" or not answer.similar_id or engine.settings.claude.is_configured:
        return answer.status in CONFIDENT
    verified = await find_verified(engine.db, viewer, str(answer.similar_id))
    return verified is not None and not conflict(answer.standalone, verified.question)


async def is_taken_care_of(platform: Platform, question: Question) -> bool:
    """Whether a colleague has answered meanwhile, someone has called Vouch, or the question has been deleted."""
    try:
        thread = await platform.read_thread(question.conversation)
    except Deleted:
        return True
    except VouchError:
        return False
    replies = [post.text for post in thread.posts if post.person not in (None, question.person)]
    return any(post.to_vouch for post in thread.posts) or not all(map(is_plainly_chatter, replies))
