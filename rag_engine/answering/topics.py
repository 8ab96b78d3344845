"""Answers a question about the library as a whole with no language model, by listing its topics."""

from collections.abc import Sequence

from rag_engine.answer import Citation, Draft
from rag_engine.language.inline_links import without_targets
from rag_engine.language.sentences import units
from rag_engine.language.text import shorten
from rag_engine.passage import Passage, breadcrumb
from rag_engine.retrieval.clusters import KEY_DOCUMENTS
from rag_engine.retrieval.results import Community

_TITLE_CHARACTERS = 60
_MAX_CITATIONS = 20  # As many as Teams shows.


def list_topics(communities: Sequence[Community], opening: str) -> Draft:
    cited_for_each = min(KEY_DOCUMENTS, _MAX_CITATIONS // len(communities))
    lines = [opening, ""]
    citations: list[Citation] = []
    for community in communities:
        titles = []
        for passage in community.passages[:cited_for_each]:
            citations.append(Citation.of(passage, _telling_sentence(passage)))
            section = passage.headings[:1] if community.documents < len(community.passages) else ()
            titles.append(f"{shorten(breadcrumb(passage.title, section), _TITLE_CHARACTERS)} [{len(citations)}]")
        label = shorten(community.label, _TITLE_CHARACTERS)
        if titles == [f"{label} [{len(citations)}]"]:
            lines.append(f"• {titles[0]}")
        else:
            lines.append(f"• {label} ({community.documents}): {'; '.join(titles)}")
    # A label draws on all the key documents, cited or not.
    documents = (passage.document_id for community in communities for passage in community.passages[:KEY_DOCUMENTS])
    return Draft(text="\n".join(lines), citations=citations, evidence=frozenset(documents))


def _telling_sentence(passage: Passage) -> str:
    first_sentences = [unit.text for unit in units(passage.text)[:3]]
    return max(first_sentences, key=lambda sentence: len(without_targets(sentence)), default=passage.title)
