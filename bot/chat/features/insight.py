"""Works behind the answers, so that the console can show what people ask without calling a model."""

from bot.chat.feature import Chore, Feature
from bot.services import Services
from rag_engine.reports import examine_gaps, group_questions

_SECONDS_BETWEEN_EXAMINATIONS = 20


async def group_new_questions(services: Services) -> None:
    await group_questions(services.db, services.settings.search.embedding_model)


async def examine_unanswered(services: Services) -> None:
    await examine_gaps(services.engine)


FEATURE = Feature(chores=[Chore(group_new_questions), Chore(examine_unanswered, _SECONDS_BETWEEN_EXAMINATIONS)])
