"""What `vouch forget` erases of a person's ratings and verdicts."""

from bot.chat.feature import Erasure
from bot.chat.features.reviews.messages import Reminder, ReviewRequest
from bot.chat.features.reviews.verified import Suspension
from bot.chat.queue.outbox import ADDRESSEE
from bot.settings.people import ReviewSettings
from rag_engine.audience import Identity

# A card in the reviewers' channel is addressed to one of them, but is about someone else's question.
_HAND_OVER = f"""
UPDATE outbox SET address = jsonb_set(address, '{{person,id}}', to_jsonb(%(successor)s::text))
WHERE {ADDRESSEE} ~* %(who)s AND kind IN ('{ReviewRequest.kind}', '{Reminder.kind}', '{Suspension.kind}')
    AND address #>> '{{conversation,direct}}' = 'false'
"""
# A review does not say whose its comment is, so any that may be theirs is erased.
_COMMENTS = """
UPDATE reviews SET comment = NULL
WHERE answer_id IN (SELECT answer_id FROM feedback WHERE person ~* %(who)s AND NOT helpful)
"""
# The reviews of their own answers go with those answers.
_VERDICTS = """
UPDATE reviews SET decided_by = %(nobody)s
WHERE decided_by ~* %(who)s AND NOT EXISTS (SELECT FROM answers WHERE id = answer_id AND asker ~* %(who)s)
"""
_VERIFIED = "UPDATE verified SET verified_by = %(nobody)s WHERE verified_by ~* %(who)s"
# What they verified for themselves alone has a private question of theirs.
_PERSONAL = """
DELETE FROM verified WHERE owner ~* %(who)s AND verified_by ~* %(who)s
    AND EXISTS (SELECT FROM unnest(audiences) audience WHERE audience ~* %(named)s)
"""
_VERIFICATIONS = """
UPDATE answers SET verification = jsonb_set(verification, '{by}', to_jsonb(%(nobody)s::text))
WHERE verification ->> 'by' ~* %(who)s
"""


async def forget(erasure: Erasure) -> None:
    if successor := _other_reviewer(erasure.settings.reviews, erasure.person):
        await erasure.run(_HAND_OVER, successor=successor)
    await erasure.run(_COMMENTS)
    await erasure.run("DELETE FROM handovers WHERE person ~* %(who)s")
    await erasure.run("DELETE FROM sheet_imports WHERE person ~* %(who)s")
    erasure.erased["feedback"] += await erasure.run("DELETE FROM feedback WHERE person ~* %(who)s")
    erasure.erased["verdicts"] += await erasure.run(_VERDICTS)
    await erasure.run(_PERSONAL)
    await erasure.run("UPDATE verified SET owner = NULL WHERE owner ~* %(who)s")
    erasure.kept["verified"] += await erasure.run(_VERIFIED)
    await erasure.run(_VERIFICATIONS)


def _other_reviewer(settings: ReviewSettings, person: Identity) -> str | None:
    names = set(settings.reviewers)
    for channel in settings.channels.values():
        names.update(channel.reviewers or ())
    for reviewer in map(Identity.from_setting, sorted(names)):
        if reviewer.platform == person.platform and reviewer.id != person.id:
            return reviewer.id
    return None
