"""Masks every part of a document that is stored, before it is."""

from collections import Counter
from collections.abc import Collection

from ingestion.content import Content, Section
from rag_engine.language.masking import Kind, count_masked, mask, mask_overflow


def redact(content: Content, kinds: Collection[Kind]) -> Content:
    def masked(text: str) -> str:
        return mask(text, kinds)

    sections: list[Section] = []
    for section in content.sections:
        text = masked(section.text)
        if sections and sections[-1].page != section.page:
            text = mask_overflow(sections[-1].text, text)
        sections.append(Section(tuple(map(masked, section.headings)), text, section.page))
    return Content(
        masked(content.title),
        tuple(sections),
        {masked(key): masked(value) for key, value in content.metadata.items()},
        tuple(map(masked, content.warnings)),
        tuple(link for link in content.links if masked(link.words) == link.words),
    )


def masked_in(content: Content) -> Counter[str]:
    names = {content.title, *content.metadata.values(), *(name for s in content.sections for name in s.headings)}
    return count_masked("\n".join([*names, *(section.text for section in content.sections)]))


def describe_masked(counts: Counter[str]) -> str:
    return f"Masked {', '.join(_counted(label, count) for label, count in counts.items())}."


def _counted(label: str, count: int) -> str:
    if count == 1:
        return f"1 {label}"
    if label.endswith("s"):
        return f"{count} {label}es"
    return f"{count} {label}s"
