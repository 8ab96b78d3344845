"""Stored questions, without the work of answering them."""

from rag_engine.answer import Answer
from rag_engine.audience import Identity
from rag_engine.knowledge.answers import save_answer
from tests.support.library import EVERYTHING

PARKING = ["Where can I park my car?", "Where do I park my car at the office?"]
SPECTACLES = (
    "# Office\n\n## Spectacles\n\nThe company pays $200 for spectacles.\n\n## Post\n\nParcels wait at the front desk."
)


def person(number):
    return Identity(platform="slack", tenant="T1", id=f"U{number}")


async def asked(library, question, *, by=1, private=False, days_ago=0, **fields):
    answer = Answer(**{"question": question, "standalone": question, "text": "A", "status": "not_found"} | fields)
    async with library.db.transaction() as connection:
        await save_answer(connection, answer, EVERYTHING, "thread", person(by), private=private)
        await connection.execute(
            "UPDATE answers SET created_at = created_at - make_interval(days => %s) WHERE id = %s",
            [days_ago, answer.id],
        )
    return answer
