"""The results that the Python API returns, the HTTP API sends and the commands print with `--json`."""

from datetime import date
from typing import Any, Literal, Self
from uuid import UUID

from pydantic import BaseModel, Field

from ingestion.pipeline import Receipt
from rag_engine.answer import Answer, Citation, Status, Step, Usage, Verification
from rag_engine.audience import format_audience
from rag_engine.retrieval import Hit


class IngestResult(BaseModel, frozen=True):
    """What became of one file or URL."""

    source: str
    status: Literal["added", "updated", "unchanged", "failed"]
    passages: int
    reason: str | None = Field(description="Why it failed.")
    warnings: list[str]
    masked: dict[str, int] = Field(description="How many secrets of each kind were masked.")
    audience: str | None = Field(None, description="Who may read it, as `--audience` takes it. None if it failed.")

    @classmethod
    def of(cls, receipt: Receipt) -> Self:
        audience = receipt.audience and format_audience(receipt.audience)
        return cls.model_validate(receipt.model_dump() | {"audience": audience})


class SearchResult(BaseModel, frozen=True):
    """A passage that matches the query."""

    source: str
    title: str
    text: str
    score: float = Field(description="From 0 to 1. It compares passages within one search.")
    url: str | None
    headings: list[str]
    page: int | None
    dated: date | None = Field(None, description="The date of this version of the document.")

    @classmethod
    def of(cls, hit: Hit) -> Self:
        return cls(score=round(hit.score, 4), **hit.passage.model_dump())


class AskResult(BaseModel, frozen=True):
    """An answer, with its evidence."""

    id: UUID = Field(description="What `vouch review` and `POST /v1/feedback` take.")
    status: Status
    text: str = Field(description="`[n]` refers to the n-th citation.")
    confidence: float = Field(description="The estimated chance that the answer is right, from 0 to 1.")
    citations: list[Citation]
    trace: list[Step]
    usage: Usage
    verification: Verification | None = Field(None, description="Only when the status is `verified`.")

    @classmethod
    def of(cls, answer: Answer) -> Self:
        return cls.model_validate(answer.model_dump())  # A dump leaves out what is internal to a citation.

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude=None if self.verification else {"verification"})
