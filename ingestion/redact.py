"""Masks every part of a document that is stored, before it is."""

import re
from collections import Counter
from collections.abc import Collection
from urllib.parse import unquote

from ingestion.content import Content, Section
from rag_engine.language.inline_links import LINK, without_targets
from rag_engine.language.masking import Kind, count_masked, mask, mask_overflow


def redact(content: Content, kinds: Collection[Kind]) -> Content:
    def masked(text: str) -> str:
        return mask(text, kinds)

    sections: list[Section] = []
    for section in content.sections:
        text = _masked_with_links(section.text, kinds)
        if sections and sections[-1].page != section.page:
            text = mask_overflow(sections[-1].text, text)
        sections.append(Section(tuple(map(masked, section.headings)), text, section.page))
    return Content(
        masked(content.title),
        tuple(sections),
        {masked(key): masked(value) for key, value in content.metadata.items()},
        tuple(map(masked, content.warnings)),
        tuple(link for link in content.links if masked(link.words) == link.words),
        content.next_scan,
    )


def _masked_with_links(text: str, kinds: Collection[Kind]) -> str:
    """A link whose target holds a secret keeps only its label, since a masked address leads nowhere."""

    def link_or_label(link: re.Match[str]) -> str:
        spellings = {link["target"], unquote(link["target"])}
        return link[0] if all(mask(each, kinds) == each for each in spellings) else link["label"]

    plain = without_targets(text)
    masked = mask(plain, kinds)
    if plain == text:
        return masked
    text = LINK.sub(link_or_label, text)
    if masked != plain:
        text = mask(text, kinds)
    # A link's brackets may part a secret from the words that give it away.
    return text if without_targets(text) == masked else masked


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
