"""Who may use the console, and what they read there."""

from dataclasses import dataclass

from bot.chat import audiences
from bot.chat.features.topics.owners import owns
from bot.chat.features.topics.store import routed_topics
from bot.chat.requests import Conversation
from bot.services import Services
from bot.settings.people import is_listed
from rag_engine.audience import Identity, Viewer


@dataclass(frozen=True)
class Operator:
    person: Identity | None
    """None for the terminal's link."""
    conversation: Conversation | None
    viewer: Viewer
    admin: bool


TERMINAL = Operator(None, None, Viewer.everything(), admin=True)


async def operator_for(services: Services, person: Identity, conversation: Conversation) -> Operator | None:
    """None unless they are a full member, and an admin, a reviewer or a topic's owner."""
    if not await audiences.is_member(services, person, conversation):
        return None
    admin = await audiences.is_admin(services, person, conversation)
    if not (admin or await _reviews(services, person)):
        return None
    return Operator(person, conversation, await audiences.private_viewer(services, person, conversation), admin)


async def _reviews(services: Services, person: Identity) -> bool:
    settings = services.settings.reviews
    named = settings.reviewers.union(*(channel.reviewers or () for channel in settings.channels.values()))
    if is_listed(person, named):
        return True
    return any([await owns(services, person, topic) for topic in await routed_topics(services.db)])
