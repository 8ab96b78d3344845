"""Markdown is rendered to HTML and read as that, so embedded HTML needs no second treatment."""

import re
from html import escape, unescape

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, html_block, table
from markdown_it.rules_block.table import escapedSplit, getLine
from markdown_it.rules_inline import StateInline, html_inline
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.myst_role import myst_role_plugin

from ingestion.content import Content, RawDocument
from ingestion.limits import Limits
from ingestion.readers.builder import SectionBuilder
from ingestion.readers.encoding import decode
from ingestion.readers.formats import MDX, detect
from ingestion.readers.html import markup
from ingestion.readers.markdown import admonitions, front_matter, mdx
from ingestion.readers.markdown.liquid import OPEN_TAB, strip_tags
from ingestion.readers.sphinx_roles import role_text
from rag_engine.errors import VouchError
from rag_engine.language.text import clean

_MAX_NESTING, _MAX_BRACKETS = 100, 6
_TAG = re.compile(r"<(/?)([a-z][a-z0-9-]*)(\s[^<>]*|/)?>", re.I)
_NEVER_CLOSED = {"br", "col", "dd", "dt", "hr", "li", "p", "td", "th", "tr", "wbr"}
# Left open, these would swallow the rest of the document.
_SWALLOWING = {
    "iframe", "noembed", "noframes", "plaintext", "script", "style", "svg", "template", "textarea", "title", "xmp",
}  # fmt: skip
# The parser tries all its rules at each of these. Its own pattern also stops at openers that nothing closes.
_MAY_OPEN_MARKUP = re.compile(
    r"[\n*\\\]_`~]|&(?=#?\w+;)|\{(?=[\w:+-]++\}`)|<(?=[^\s<>!][^<>]*+>|!--(?!(?:[^<>]*+<!--){2}))"
    r"|!?\[(?!(?:[^\[\]]*+\[){4})"
)
_INLINE_NOTE = re.compile(r"(?<=[\w.,;:%)])\^\[(?=\w)")
_ATTRIBUTE_LIST = re.compile(r"\{:\s*(?:[.#]|\w+=)[^{}\n]*\}|^\{(?:[.#][\w#-]+ ?)+\}| \{(?:[.#][\w#-]+ ?)+\}$")


def read(raw: RawDocument, limits: Limits) -> Content:
    text, guessed = decode(raw)
    metadata, source = front_matter.split(clean(text))
    builder = SectionBuilder()
    is_mdx = detect(raw) is MDX or mdx.is_used(source)
    source = mdx.strip(source, metadata) if is_mdx else strip_tags(source)
    write(source, builder, raw, indented_code=not is_mdx and OPEN_TAB not in source)
    title = next((value for key, value in metadata.items() if key.lower() == "title"), "")
    return builder.build(raw, unescape(re.sub(r"<(\w+)>(.*?)</\1>", r"\2", title)), metadata, guessed)


def write(source: str, builder: SectionBuilder, raw: RawDocument, indented_code: bool = True) -> None:
    """Adds Markdown to what the builder holds. `raw` gives the name for refusals and the address for links."""
    parser = _parser()
    if not indented_code:
        parser.block.ruler.at("code", admonitions.indented_prose)
    closed = {name.lower() for name in re.findall(r"</([\w-]+)\s*>", source)}
    env = {"closed": closed, "last_comment_end": source.rfind("-->")}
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
        _tidy(token)
    markup.write(markup.parse(parser.renderer.render(tokens, parser.options, env), raw), builder, raw.url)


def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": _MAX_NESTING}).enable(["table", "strikethrough"])
    parser.block.ruler.at("html_block", _html_block, {"alt": ["paragraph", "reference", "blockquote"]})
    parser.block.ruler.at("table", _table, {"alt": ["paragraph", "reference"]})
    parser.inline.ruler.at("html_inline", _html_inline)
    # Each level of brackets is searched again for every level above it.
    parser.core.ruler.after("block", "shallow", lambda state: parser.options.update(maxNesting=_MAX_BRACKETS))
    parser.inline.terminator_re = _MAY_OPEN_MARKUP
    parser.use(admonitions.plugin).use(footnote_plugin, inline=False, move_to_end=False).use(myst_role_plugin)
    parser.add_render_rule("footnote_ref", _render_mark)
    parser.add_render_rule("footnote_reference_open", _render_note)
    parser.add_render_rule("footnote_reference_close", lambda *_: "</div>")
    parser.add_render_rule("fence", _render_code)
    parser.add_render_rule("myst_role", _render_role)
    # Targets are never followed, and a refused one (`data:`, `file:`) would be left in the text.
    parser.validateLink = lambda url: True  # type: ignore[method-assign]
    return parser


def _is_tag(source: str, start: int, closed: set[str]) -> bool:
    """Tell markup from `<!channel>`, `<your name>` or `<date>`."""
    if not (tag := _TAG.match(source, start)):
        return False
    name = tag[2].lower()
    if name in _SWALLOWING:
        return name in closed
    return name in closed or name in _NEVER_CLOSED or bool(re.search(r"=|/$", tag[3] or ""))


def _html_block(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    position = state.bMarks[start] + state.tShift[start]
    if state.src.startswith("<!--", position):
        is_html = position < state.env["last_comment_end"]
    else:
        is_html = _is_tag(state.src, position, state.env["closed"])
    return is_html and html_block(state, start, end, silent)


def _html_inline(state: StateInline, silent: bool) -> bool:
    if not state.src.startswith("<!--", state.pos) and not _is_tag(state.src, state.pos, state.env["closed"]):
        return False
    tag = _TAG.match(state.src, state.pos)
    if tag and not tag[1] and tag[2].lower() in _SWALLOWING and state.html_terminator_last(f"</{tag[2]}") < state.pos:
        return False
    return html_inline(state, silent)


def _render_mark(_: object, tokens: list[Token], index: int, *rest: object) -> str:
    label = escape(tokens[index].meta["label"])
    return f'<sup><a role="doc-noteref" href="#note:{label}">{label}</a></sup>'


def _render_note(_: object, tokens: list[Token], index: int, *rest: object) -> str:
    label = escape(tokens[index].meta["label"])
    tokens[index + 1].hidden = tokens[index + 1].type == "paragraph_open"
    return f'<div role="doc-footnote" id="note:{label}">[^{label}]: '


def _render_code(_: object, tokens: list[Token], index: int, *rest: object) -> str:
    """In VitePress, `sh [macOS]` after the fence makes it a tab."""
    label = re.search(r" \[([^\W\d][^\[\]]*)\]", tokens[index].info)
    return f'<div {markup.TAB}="{escape(label[1]) if label else ""}"><pre>{escape(tokens[index].content)}</pre></div>'


def _render_role(_: object, tokens: list[Token], index: int, *rest: object) -> str:
    return escape(role_text(tokens[index].meta["name"], tokens[index].content))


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


def _tidy(token: Token) -> None:
    """Remove a site generator's `{#anchor}` and `{: .button}`, and spell ticks and notes our way."""
    for child in token.children or ():
        if child.type == "text":
            text = re.sub(r"^\[X\](?!\S)", "[x]", _ATTRIBUTE_LIST.sub("", child.content))
            child.content = _INLINE_NOTE.sub(" [footnote: ", text)
