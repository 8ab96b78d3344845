"""What the Python API returns, and what the OpenAPI description promises. Each mirrors a command's `--json`."""

from typing import Literal
from uuid import UUID

from pydantic import BaseModel, Field

from rag_engine.answer import Citation, Status, Step, Usage, Verification


class IngestResult(BaseModel, frozen=True):
    """What became of one file or URL."""

    source: str
    status: Literal["added", "updated", "unchanged", "failed"]
    passages: int
    reason: str | None = Field(description="Why it failed.")
    warnings: list[str]
    masked: dict[str, int] = Field(description="How many secrets of each kind were masked.")


class SearchResult(BaseModel, frozen=True):
    """A passage that matches the query."""

    source: str
    title: str
    text: str
    score: float = Field(description="From 0 to 1. It compares passages within one search.")
    url: str | None
    headings: list[str]
    page: int | None


class AskResult(BaseModel, frozen=True):
    """An answer, with its evidence."""

    id: UUID = Field(description="What `vouch review` takes.")
    status: Status
    text: str = Field(description="`[n]` refers to the n-th citation.")
    confidence: float = Field(description="The estimated chance that the answer is right, from 0 to 1.")
    citations: list[Citation]
    trace: list[Step]
    usage: Usage
    verification: Verification | None = Field(None, description="Only when the status is `verified`.")
