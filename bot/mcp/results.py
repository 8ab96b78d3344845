"""What the tools return. An assistant reads all of it, so it leaves out an answer's trace and usage."""

from datetime import date
from typing import Self
from uuid import UUID

from pydantic import BaseModel, Field

from bot.results import SearchResult
from rag_engine.answer import Answer, Citation, Status
from rag_engine.knowledge import CitedSection

ADVICE: dict[Status, str] = {
    "verified": "A reviewer at the company has checked this answer. Pass it on unchanged.",
    "answered": "The cited documents support this answer. Pass it on with its sources.",
    "caution": "This answer may be wrong or incomplete. Check the citations, and tell the user that it is uncertain.",
    "needs_review": (
        "This is a draft that nobody has checked. Do not state it as fact. "
        "Read the cited sections, or tell the user to confirm it with a person."
    ),
    "not_found": "Vouch found no answer in the documents. Try other words or say so. Do not guess the company's rule.",
    "chitchat": "Vouch took this for small talk. Ask a specific question.",
    "refused": "Vouch declines this question. Tell the user what it says.",
    "error": "Vouch failed on this question. Try again later.",
}


class Source(Citation):
    reference: str | None = Field(description="What `read_section` takes. Null if this is no company document.")


class Answered(BaseModel):
    id: UUID
    status: Status
    confidence: float = Field(description="The estimated chance that the answer is right, from 0 to 1.")
    advice: str = Field(description="How far to rely on an answer with this status.")
    text: str = Field(description="`[n]` refers to the n-th citation.")
    citations: list[Source]

    @classmethod
    def of(cls, answer: Answer, references: list[str | None]) -> Self:
        return cls(
            id=answer.id,
            status=answer.status,
            confidence=answer.confidence,
            advice=ADVICE[answer.status],
            text=answer.text,
            citations=[
                Source(reference=reference, **cited.model_dump())
                for cited, reference in zip(answer.citations, references, strict=True)
            ],
        )


class FoundPassage(SearchResult, frozen=True):
    reference: str = Field(description="What `read_section` takes.")


class Found(BaseModel):
    passages: list[FoundPassage] = Field(description="Best first.")


class Section(BaseModel):
    source: str
    title: str
    url: str | None
    headings: list[str]
    page: int | None
    dated: date | None = Field(description="The date of this version of the document.")
    text: str = Field(description="`…` at either end marks where a long section was cut.")
    changed: bool = Field(description="The document has changed since it was cited, and this is its new text.")
    in_force: bool = Field(description="False for an earlier version, which a question about a past day has cited.")
    overruled: bool = Field(description="Another document has replaced a statement of this section.")

    @classmethod
    def of(cls, section: CitedSection) -> Self:
        return cls(
            text=section.text,
            changed=section.changed,
            in_force=section.in_force,
            overruled=section.overruled,
            **section.citation.model_dump(),
        )
