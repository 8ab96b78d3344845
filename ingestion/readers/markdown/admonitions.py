"""The boxes and tabs of documentation sites, as a plugin for markdown-it. A box's kind and title lead into its text.

The plugins of mdit-py-plugins know no tabs, and take one kind of box at a time.
"""

import re
from html import escape

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_block.table import getLine

from ingestion.readers.html.markup import TAB

_KINDS = (
    "abstract|attention|bug|caution|danger|error|example|failure|hint|important|info|note|question|quote|seealso"
    "|success|summary|tip|todo|warning|deprecated|versionadded|versionchanged"
)
_UNNAMED = "admonition|card|details|dropdown|epigraph|grid|grid-item(?:-card)?|margin|sidebar|tab(?:-set|-item)?|topic"
_WORD = rf"(?i:{_KINDS})\b|[a-z][\w-]*+"
_FENCED = re.compile(  # Docusaurus, VitePress, Pandoc and MyST
    rf"(?P<fence>:{{3,}}+|///+|`{{3,}}+(?=\{{(?:{_KINDS}|{_UNNAMED})\}})) *\{{?\.?(?:callout-)?(?P<kind>{_WORD})\}}?"
    r"(?P<title>(?![./]\w).*)"
)
_INDENTED = re.compile(  # MkDocs
    rf'(?:!!!|\?\?\?\+?) *(?P<kind>(?i:{_KINDS})\b|[a-z][\w-]*+(?=$|[a-z ]* "))(?P<title>.*)'
    r'|===[+!]* +(?P<label>".*")'
)
_QUOTED = re.compile(r"\[!(?P<kind>\w+)\][+-]?(?P<title>.*)")  # GitHub and Obsidian
_NEXT_TAB = re.compile(r"(?:==|@tab) +(\S.*)")  # VitePress and VuePress
_TITLE = re.compile(
    r'(?:(?:inline|end) *)*(?:"(.*)")?|\[(.*)\](?:\{[^{}]*\})?|\{?[^"]*\btitle="([^"]*)".*|\{?[^{}]*\}|(?:\| )?(.*)'
)
_OPTION = re.compile(r":[\w-]+:(?: .*)?")
_TARGET = re.compile(r"\([\w:.-]+\)=|\[\[_?toc_?\]\]|\[TOC\]", re.I)


def plugin(parser: MarkdownIt) -> None:
    parser.block.ruler.before("table", "box", _rule, {"alt": ["paragraph", "reference", "blockquote", "list"]})


def _rule(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    if state.is_code_block(start):
        return False
    line = getLine(state, start).rstrip()
    fences: list[str] = state.env.setdefault("fences", [])
    closes = bool(fences) and line.startswith(fences[-1]) and not line.strip(line[0])
    box = _FENCED.fullmatch(line) or _INDENTED.fullmatch(line) or _QUOTED.fullmatch(line)
    next_tab = _NEXT_TAB.fullmatch(line) if fences else None
    if not (closes or box or next_tab or _TARGET.fullmatch(line) or re.fullmatch(":{3,}", line)):
        return False
    if silent:
        return True
    state.line = start + 1
    if closes:
        fences.pop()
        _push_html(state, "</div>")
    elif next_tab:
        _push_html(state, "</div>")
        _open(state, "tab", next_tab[1])
    elif box and box.re is _QUOTED:
        _push_caption(state, box["kind"], box["title"].strip())
    elif box and box.re is _FENCED:
        _open(state, box["kind"], box["title"])
        fences.append(box["fence"])
        while state.line < end and _OPTION.fullmatch(getLine(state, state.line)):
            state.line += 1
    elif box:
        _open(state, box["kind"] or "tab", box["label"] or box["title"])
        first = state.skipEmptyLines(start + 1)
        if first < end and state.sCount[first] > state.sCount[start]:
            _read_indented(state, first, end, min(state.sCount[first], state.sCount[start] + 4))
        _push_html(state, "</div>")
    return True


def indented_prose(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Takes the place of the rule for indented code where authors indent what is within their tags."""
    if not state.is_code_block(start):
        return False
    _read_indented(state, start, end, state.sCount[start])
    return True


def _read_indented(state: StateBlock, start: int, end: int, indent: int) -> None:
    stop = next((line for line in range(start, end) if state.sCount[line] < indent and not state.isEmpty(line)), end)
    outer = state.blkIndent, state.lineMax, state.level
    state.blkIndent, state.lineMax, state.level = indent, stop, state.level + 1
    state.md.block.tokenize(state, start, stop)
    state.blkIndent, state.lineMax, state.level = outer
    state.line = stop


def _open(state: StateBlock, kind: str, written_title: str) -> None:
    found = _TITLE.fullmatch(written_title.removesuffix(":::").strip())
    title = "".join(found.groups("")) if found else ""
    if kind in ("tab", "tab-item"):
        label = re.sub(r"[*`]|:[a-z]+-[\w-]+:", "", title)  # Emphasis and icons.
        _push_html(state, f'<div {TAB}="{escape(label)}">')
    else:
        _push_html(state, "<div>")
        _push_caption(state, kind, "" if kind == "grid" else title)


def _push_caption(state: StateBlock, kind: str, title: str) -> None:
    name = f"{kind.capitalize()}: " if re.fullmatch(_KINDS, kind.lower()) and kind.lower() != title.lower() else ""
    if title:  # It may say whom the box covers, and a quote from a list item comes with the item's first line.
        _push_html(state, "<ul><li>")
    state.push("paragraph_open", "p", 1)
    inline = state.push("inline", "", 0)
    inline.content, inline.children = name + title, []
    state.push("paragraph_close", "p", -1)


def _push_html(state: StateBlock, html: str) -> None:
    state.push("html_inline", "", 0).content = html
