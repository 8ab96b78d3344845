"""Names for what was cited or found, by which an assistant reads on. They grant nothing: each use is checked."""

import re
from datetime import datetime
from uuid import UUID

from bot.http.operations import VIEWER, NotFound, readable_answer
from bot.services import Services
from rag_engine.answer import Answer, Citation
from rag_engine.knowledge import CitedSection, citation_of_passage, cited_section
from rag_engine.passage import Passage

SECTION_CHARACTERS = 12_000
_PASSAGE = re.compile(r"passage:([0-9]{1,18})")
_CITATION = re.compile(r"answer:([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}):([1-9][0-9]{0,3})")


def of_passage(passage: Passage) -> str:
    return f"passage:{passage.id}"


def of_citations(answer: Answer) -> list[str | None]:
    """A page from the web has none."""
    return [
        f"answer:{answer.id}:{number}" if cited.version_id else None for number, cited in enumerate(answer.citations, 1)
    ]


async def read_section(services: Services, reference: str) -> CitedSection:
    citation, as_of = await _resolve(services, reference.strip())
    if citation:
        section = await cited_section(services.db, VIEWER.without_hidden(), citation, SECTION_CHARACTERS, as_of=as_of)
        if section and section.text:
            return section
    raise NotFound("The company's documents have no such section now. Ask or search again, and use the new reference.")


async def _resolve(services: Services, reference: str) -> tuple[Citation | None, datetime | None]:
    """The citation, and the time that its question was about."""
    if match := _PASSAGE.fullmatch(reference):
        return await citation_of_passage(services.db, VIEWER, int(match[1])), None
    if match := _CITATION.fullmatch(reference):
        answer = await readable_answer(services, UUID(match[1]))
        return dict(enumerate(answer.citations, 1)).get(int(match[2])), answer.as_of
    raise NotFound("That is not a reference. Copy the `reference` of a citation or a passage exactly.")
