"""Which reviews are a person's to decide, in a form that a query can use on thousands of them."""

from dataclasses import dataclass, field
from typing import Any, Self
from uuid import UUID

from bot.chat.features.reviews.reviewers import policy_for
from bot.chat.features.topics.owners import owns
from bot.chat.features.topics.store import routed_topics
from bot.chat.queue.outbox import ADDRESSEE
from bot.services import Services
from rag_engine.audience import COMPANY, Identity, Viewer

# Until its asker refers it, a private question is nobody else's business.
IN_REMIT = """(r.reason IS NOT NULL OR NOT a.private) AND (%(terminal)s OR asked.address IS NOT NULL AND (
    (a.topic_id = ANY (%(topics)s::uuid[])) IS TRUE OR %(by_default)s <> (
        (asked.address #>> '{conversation,place,platform}') || ':' || (asked.address #>> '{conversation,place,id}')
        = ANY (%(exceptions)s::text[])
    )
))"""
"""SQL about the answer `a`, its review `r` and its outbox row `asked`. It takes `Remit.sql`."""

_COLUMNS = """
a.id, a.created_at, a.private, a.topic_id, a.evidence <> '{}' AS has_evidence, r.reason, r.joined_to,
    CASE WHEN NOT a.private AND asked.address #> '{conversation,direct}' IS DISTINCT FROM 'true'
        THEN (asked.address #>> '{conversation,place,platform}')
        || ':' || (asked.address #>> '{conversation,place,tenant}')
        || ':' || (asked.address #>> '{conversation,place,id}') END AS channel
"""
_STILL_GIVEN = "(%(terminal)s OR EXISTS (SELECT FROM readable_answers(a.audiences) given WHERE given.id = a.id))"


def visible(condition: str) -> str:
    """SQL for the reviews that chat shows a person. An owner who may not read the evidence has the question alone."""
    return f"""
    SELECT {_COLUMNS}, false AS question_alone
    FROM reviews r JOIN readable_answers(%(viewer)s::text[]) a ON a.id = r.answer_id
    LEFT JOIN outbox asked ON asked.answer_id = a.id
    WHERE {condition} AND {IN_REMIT} AND {_STILL_GIVEN}
    UNION ALL
    SELECT {_COLUMNS}, true
    FROM reviews r JOIN answers a ON a.id = r.answer_id JOIN outbox asked ON asked.answer_id = a.id
    WHERE {condition} AND a.topic_id = ANY (%(topics)s::uuid[]) AND r.reason IS NOT NULL AND {_STILL_GIVEN}
        AND EXISTS (SELECT FROM outbox WHERE subject = a.id AND kind = 'review' AND {ADDRESSEE} = %(person)s)
        AND NOT EXISTS (SELECT FROM readable_answers(%(viewer)s::text[]) readable WHERE readable.id = a.id)
    """


@dataclass(frozen=True)
class Remit:
    """What `may_decide` says of one person, for every place and topic."""

    person: Identity | None
    """Nobody means the person at the terminal, who reviews everything."""
    viewer: Viewer
    by_default: bool = False
    """They review the places that have no reviewers of their own."""
    exceptions: list[Identity] = field(default_factory=list)
    """The channels where it is the other way round."""
    topics: list[UUID] = field(default_factory=list)

    @classmethod
    async def of(cls, services: Services, person: Identity | None, viewer: Viewer) -> Self:
        if not person or COMPANY not in viewer.audiences:
            return cls(person, viewer)
        settings = services.settings
        by_default = policy_for(settings, None).is_reviewer(person)
        channels = map(Identity.from_setting, settings.reviews.channels)
        exceptions = [place for place in channels if policy_for(settings, place).is_reviewer(person) != by_default]
        topics = [topic.id for topic in await routed_topics(services.db) if await owns(services, person, topic)]
        return cls(person, viewer, by_default, exceptions, topics)

    @property
    def is_empty(self) -> bool:
        return self.person is not None and not (self.by_default or self.exceptions or self.topics)

    @property
    def sql(self) -> dict[str, Any]:
        return {
            "terminal": self.person is None,
            "person": self.person and self.person.key,
            "viewer": self.viewer.sql,
            "by_default": self.by_default,
            "exceptions": [f"{place.platform}:{place.id}" for place in self.exceptions],
            "topics": self.topics,
        }
