"""Asks as an employee would, to see what happens. Nothing is stored and nobody is told, but the tokens count."""

from dataclasses import dataclass

from bot.chat import audiences
from bot.chat.features.ask.unasked import CONFIDENT, is_worth_saying
from bot.chat.features.listening import is_help_channel
from bot.chat.features.reviews.reviewers import policy_for
from bot.chat.features.topics.matching import match_topic
from bot.chat.features.topics.sensitive import sensitive_topic
from bot.chat.features.topics.store import Topic, routed_topics
from bot.chat.queue import limits
from bot.chat.requests import Conversation
from bot.services import Services
from rag_engine.answer import Answer
from rag_engine.audience import COMPANY, Identity, Viewer

_PASSED_OVER = 6


@dataclass(frozen=True)
class Trial:
    answer: Answer | None
    """None if the topic is sensitive, and gives its fixed reply."""
    topic: Topic | None
    """Otherwise, its owners would get the question if it were passed on."""
    held: bool = False
    """The reviewers would get the draft in the asker's place."""
    silent: bool = False
    """In this help channel, it would take a mention to get the answer."""
    with_outsiders: bool = False
    note: str | None = None


async def try_question(services: Services, question: str, channel: Identity | None) -> Trial:
    """Without a channel, it is asked in a public one that has no documents or settings of its own."""
    if topic := await sensitive_topic(services, question):
        return Trial(None, topic)
    viewer, is_public = Viewer.company(), True
    if channel:
        conversation = Conversation(place=channel)
        viewer = await audiences.channel_viewer(services, conversation)
        is_public = await services.platform(channel.platform).directory.is_public(conversation)
    policy = policy_for(services.settings, channel)
    over_budget = await limits.budget_notice(services.db, services.settings)
    answer = await services.engine.rehearse(
        question, viewer, quote=bool(over_budget), review_mode=policy.mode, tags=policy.tags, passed_over=_PASSED_OVER
    )
    await limits.spend(services.db, answer.usage)
    if answer.status not in (*CONFIDENT, "chitchat", "refused"):
        topic = await match_topic(services, await routed_topics(services.db), answer.standalone)
    listens = channel is not None and await is_help_channel(services, channel)
    return Trial(
        answer,
        topic,
        held=answer.status == "needs_review" and is_public and bool(policy.channel),
        silent=listens and not await is_worth_saying(services.engine, answer, viewer),
        with_outsiders=COMPANY not in viewer.audiences,
        note=over_budget,
    )
