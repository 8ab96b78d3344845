"""Puts a document's or a person's words into Markdown, so that they stay words. Only their links are markup."""

import regex

from rag_engine.language.inline_links import LINK

# No more than is needed, since programs read an answer's Markdown too.
_MARKUP = regex.compile(
    r"[\\`*\[\]<]|(?<![^\W_])_|_(?![^\W_])|~(?=~)|(?<=~)~|&(?=#?\w+;)"  # Anywhere.
    r"|^[#>+=|:-]|(?<=^\d{1,9})[.)](?=\s|$)",  # At the start of a line.
    regex.MULTILINE,
)
_INDENT = regex.compile(r"(?m)^[ \t]+")


def as_markdown(text: str) -> str:
    pieces = []
    position = 0
    for link in LINK.finditer(text):
        before = escaped(text[position : link.start()])
        if before.endswith("!"):  # It would make the link a picture.
            before = before[:-1] + "\\!"
        pieces += [before, f"[{escaped(link['label'])}]({escaped(link['target'])})"]
        position = link.end()
    pieces.append(escaped(text[position:]))
    return _INDENT.sub(lambda indent: "&nbsp;" * len(indent[0]), "".join(pieces))


def escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)
