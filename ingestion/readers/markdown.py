"""Markdown is rendered to HTML and read as that, so embedded HTML needs no second treatment."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, html_block, reference, table
from markdown_it.rules_block.table import escapedSplit, getLine
from markdown_it.rules_inline import StateInline, html_inline
from markdown_it.token import Token

from ingestion.content import Content, RawDocument
from ingestion.limits import Limits
from ingestion.readers import front_matter, markup
from ingestion.readers.builder import SectionBuilder
from ingestion.readers.encoding import decode
from ingestion.readers.liquid import strip_tags
from rag_engine.errors import VouchError
from rag_engine.language.text import clean

_MAX_NESTING = 100
_TAG = re.compile(r"<(/?)([a-z][a-z0-9-]*)(\s[^<>]*|/)?>", re.I)
_NEVER_CLOSED = {"br", "col", "dd", "dt", "hr", "li", "p", "td", "th", "tr", "wbr"}
# Left open, these would swallow the rest of the document.
_SWALLOWING = {
    "iframe",
    "noembed",
    "noframes",
    "plaintext",
    "script",
    "style",
    "svg",
    "template",
    "textarea",
    "title",
    "xmp",
}
_ATTRIBUTE_LIST = re.compile(r"\{:\s*(?:[.#]|\w+=)[^{}\n]*\}|^\{(?:[.#][\w#-]+ ?)+\}| \{(?:[.#][\w#-]+ ?)+\}$")


def read(raw: RawDocument, limits: Limits) -> Content:
    text, guessed = decode(raw)
    metadata, source = front_matter.split(clean(text))
    builder = SectionBuilder()
    write(strip_tags(source), builder, raw)
    title = next((value for key, value in metadata.items() if key.lower() == "title"), "")
    return builder.build(raw, re.sub(r"<(\w+)>(.*?)</\1>", r"\2", title), metadata, guessed)


def write(source: str, builder: SectionBuilder, raw: RawDocument) -> None:
    """Adds Markdown to what the builder holds. `raw` gives the name for refusals and the address for links."""
    parser = _parser()
    env = {"closed": {name.lower() for name in re.findall(r"</([\w-]+)\s*>", source)}}
    tokens = parser.parse(source, env)
    if any(token.level >= _MAX_NESTING - 1 for token in tokens):  # The parser drops what lies deeper.
        raise VouchError(
            f"{clean(raw.name)} has lists or quotes nested too deeply to read. Flatten them and add it again."
        )
    for previous, token in zip([None, *tokens], tokens, strict=False):
        # Indented HTML after a blank line is code to CommonMark, but its author meant it to continue the HTML.
        if (
            token.type == "code_block"
            and previous
            and previous.type == "html_block"
            and _TAG.match(token.content.lstrip())
        ):
            token.type = "html_block"
        if token.type == "html_block" and not re.match(r"\s*<(?:!--|pre|script|style)", token.content, re.I):
            token.content = parser.renderInline(token.content, env)
        _drop_attribute_lists(token)
    markup.write(markup.parse(parser.renderer.render(tokens, parser.options, env), raw), builder, raw.url)


def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": _MAX_NESTING}).enable(["table", "strikethrough"])
    parser.block.ruler.at("html_block", _html_block, {"alt": ["paragraph", "reference", "blockquote"]})
    parser.block.ruler.at("table", _table, {"alt": ["paragraph", "reference"]})
    parser.block.ruler.at("reference", _reference)
    parser.inline.ruler.at("html_inline", _html_inline)
    # Targets are never followed, and a refused one (`data:`, `file:`) would be left in the text.
    parser.validateLink = lambda url: True  # type: ignore[method-assign]
    return parser


def _is_html(source: str, start: int, closed: set[str]) -> bool:
    """Tell markup from `<!channel>`, `<your name>` or `<date>`."""
    if source.startswith("<!--", start):
        return source.find("-->", start) >= 0
    if not (tag := _TAG.match(source, start)):
        return False
    name = tag[2].lower()
    if name in _SWALLOWING:
        return name in closed
    return name in closed or name in _NEVER_CLOSED or bool(re.search(r"=|/$", tag[3] or ""))


def _html_block(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    is_html = _is_html(state.src, state.bMarks[start] + state.tShift[start], state.env["closed"])
    return is_html and html_block(state, start, end, silent)


def _html_inline(state: StateInline, silent: bool) -> bool:
    if not _is_html(state.src, state.pos, state.env["closed"]):
        return False
    tag = _TAG.match(state.src, state.pos)
    if tag and not tag[1] and tag[2].lower() in _SWALLOWING and f"</{tag[2]}" not in state.src[state.pos :]:
        return False
    return html_inline(state, silent)


def _reference(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A short footnote, `[^1]: Unpaid.`, would pass for a link definition and vanish."""
    return not getLine(state, start).startswith("[^") and reference(state, start, end, silent)


def _table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """The standard rule discards cells beyond the last header; they are added to the last column instead."""
    first = len(state.tokens)
    if not table(state, start, end, silent):
        return False
    cells: list[Token] = []
    for token in state.tokens[first:]:
        if token.type == "inline":
            cells.append(token)
        elif token.type == "tr_close" and (lines := cells[-1].map):
            written = escapedSplit(getLine(state, lines[0]).strip().removeprefix("|"))
            cells[-1].content = " ".join([cells[-1].content, *written[len(cells) :]]).strip()
            cells = []
    return True


def _drop_attribute_lists(token: Token) -> None:
    """Remove `{#anchor}` and `{: .button}`, which many site generators add to Markdown."""
    for child in token.children or ():
        if child.type == "text":
            child.content = _ATTRIBUTE_LIST.sub("", child.content)
