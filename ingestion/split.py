"""Splits sections into passages that end on sentences and fit the embedder's window."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from ingestion.content import Content, Section
from rag_engine.language.inline_links import without_targets
from rag_engine.language.text import shorten
from rag_engine.passage import breadcrumb

PASSAGE_CHARACTERS = 900
NAME_CHARACTERS = 300
"""The most of a title or heading that is repeated with each passage."""
CONTEXT_SHARE = 0.3
_KEYWORD_SHARE = 0.4

Load = Callable[[str], float]
"""The share of the embedder's window that a text takes."""


@dataclass(frozen=True)
class Chunk:
    headings: tuple[str, ...]
    page: int | None
    text: str
    embedded: str
    """The text under its title and heading path and without link targets, as the embedder sees it."""

    @property
    def context(self) -> str:
        """What is embedded above the text."""
        return self.embedded.removesuffix(f"\n{without_targets(self.text)}")


def split(content: Content, load: Load, size: int = PASSAGE_CHARACTERS) -> list[Chunk]:
    from ingestion.node_parser import PassageSplitter, continued  # LlamaIndex takes a second to import.

    splitter = PassageSplitter(load=load, size=size)
    chunks: list[Chunk] = []
    indexed: set[str] = set()
    title = shorten(content.title, NAME_CHARACTERS)
    previous = Section((), "")
    for section in content.sections:
        headings = tuple(shorten(heading, NAME_CHARACTERS) for heading in section.headings)
        context = breadcrumb(title, headings)[-size:]
        while context and load(context) > CONTEXT_SHARE:
            context = context[len(context) // 4 + 1 :]
        body = section.text.strip()
        if previous.headings == section.headings and previous.page != section.page:
            body = continued(previous.text, body)
        previous = replace(section, text=body)
        if not body and section.headings:
            body = section.headings[-1]
        names = [name for name in (content.title, *section.headings) if name not in indexed]
        indexed.update(names)
        # A title or heading that was cut from the context becomes text, once, so that it can still be found.
        cut_names = [name for name in names if name not in context and name != body]
        for block in [*cut_names, body]:
            # Keywords go with the first passage only. On all, they would hide which one is about each.
            opening = context if chunks else _with_keywords(context, content.keywords, load)
            for text in splitter.split_text_metadata_aware(block, opening):
                above = context if chunks else opening
                chunks.append(Chunk(headings, section.page, text, f"{above}\n{without_targets(text)}"))
    return chunks


def _with_keywords(context: str, keywords: str, load: Load) -> str:
    keywords = keywords[:PASSAGE_CHARACTERS]
    while keywords and load(f"{context}\n{keywords}") > _KEYWORD_SHARE:
        keywords = keywords[: len(keywords) * 3 // 4]
    return f"{context}\n{keywords}" if keywords else context
