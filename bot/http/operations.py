"""What a caller of the HTTP API or of an MCP tool can do. All of it reads company documents only."""

import logging
from datetime import date, datetime
from typing import Annotated
from uuid import UUID

import psycopg
from pydantic import AfterValidator, BaseModel, BeforeValidator, Field

from bot.services import Services
from rag_engine import outages
from rag_engine.answer import Answer
from rag_engine.audience import Identity, Viewer
from rag_engine.engine import MAX_QUESTION_CHARACTERS, MAX_TOP_K, checked_question
from rag_engine.errors import VouchError
from rag_engine.knowledge import HISTORY_TURNS, load_record, set_feedback
from rag_engine.language import digest, end_of, read_day
from rag_engine.retrieval import Hit
from rag_engine.settings import Layer

log = logging.getLogger(__name__)
VIEWER = Viewer.company()


class NotFound(VouchError):
    """It does not exist, or the caller may not read it. The message does not say which."""


def _question(text: str) -> str:
    try:
        return checked_question(text)
    except VouchError as error:
        raise ValueError(str(error)) from None


def _day(value: object) -> date:
    if not (isinstance(value, str) and (day := read_day(value))):
        raise ValueError("write a day as YYYY-MM-DD")
    return day


def _end_of(day: date | None) -> datetime | None:
    if day is None:
        return None
    return end_of(day)


# `checked_question` enforces these limits, with messages that name the cure.
Question = Annotated[
    str, AfterValidator(_question), Field(json_schema_extra={"minLength": 1, "maxLength": MAX_QUESTION_CHARACTERS})
]
TopK = Annotated[int, Field(ge=1, le=MAX_TOP_K, strict=True)]
Day = Annotated[date, BeforeValidator(_day)]
AsOf = Annotated[Day | None, Field(description="Use the versions in force at the end of that day.")]
Forced = Annotated[Layer | None, Field(description="By default, VOUCH_LAYER.")]


class EarlierTurn(BaseModel):
    question: Question
    answer: str = Field("", max_length=MAX_QUESTION_CHARACTERS)


History = Annotated[
    tuple[EarlierTurn, ...],
    Field(
        max_length=HISTORY_TURNS,
        description="The conversation's latest turns, oldest first. They explain a follow-up, and are never evidence.",
    ),
]


class SearchBody(BaseModel):
    query: Question
    top_k: TopK | None = Field(None, description="By default, VOUCH_TOP_K.")
    as_of: AsOf = None
    layer: Forced = None


class AskBody(BaseModel):
    question: Question
    history: History = ()
    as_of: AsOf = None
    layer: Forced = None


class FeedbackBody(BaseModel):
    id: UUID = Field(description="The answer's id.")
    helpful: bool | None = Field(strict=True, description="Null withdraws the rating.")
    user: str = Field("", max_length=200, description="Any name for the person. Each has one rating of an answer.")


async def search(services: Services, body: SearchBody) -> list[Hit]:
    return await services.engine.search(body.query, VIEWER, body.top_k, as_of=_end_of(body.as_of), layer=body.layer)


async def ask(services: Services, body: AskBody) -> Answer:
    history = await services.engine.given_turns([(turn.question, turn.answer) for turn in body.history])
    as_of = _end_of(body.as_of)
    return await services.ask_and_save(body.question, VIEWER, history=history, as_of=as_of, layer=body.layer)


async def rate(services: Services, body: FeedbackBody) -> None:
    await readable_answer(services, body.id)
    # The name only tells people apart, and may be an e-mail address.
    person = Identity(platform="api", tenant="", id=digest(body.user).hex())
    async with services.db.transaction() as connection:
        for helpful in (True, False):
            await set_feedback(connection, body.id, person, helpful=helpful, given=body.helpful is helpful)


async def readable_answer(services: Services, answer: UUID) -> Answer:
    record = await load_record(services.db, VIEWER, answer)
    if not record or record.private:
        raise NotFound("No answer from company documents has that id. Ask the question again, and use the new id.")
    return record.answer


def explain(error: Exception) -> tuple[int, str]:
    """The HTTP status of a failed operation, and what its caller may be told. Logs a fault in Vouch."""
    match error:
        case NotFound():
            return 404, str(error)
        case VouchError():
            return 503, str(error)
        case psycopg.errors.DiskFull():
            return 503, outages.DATABASE_FULL
        case psycopg.OperationalError():
            return 503, "The database cannot be reached."
    log.error("A call failed", exc_info=error)
    return 500, "Vouch failed on this request. Try again, and see the server's log for the cause."
