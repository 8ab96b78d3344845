"""reStructuredText is rendered to HTML by docutils and read as that. What Sphinx adds to it is read as plain words."""

import re
from html import escape
from textwrap import dedent
from typing import Any

from docutils import nodes
from docutils.core import publish_doctree, publish_from_doctree
from docutils.parsers.rst import Directive, Parser, directives, roles
from docutils.parsers.rst.languages import en
from docutils.parsers.rst.states import Inliner

from ingestion.content import Content, RawDocument
from ingestion.limits import Limits
from ingestion.readers.builder import SectionBuilder
from ingestion.readers.encoding import decode
from ingestion.readers.html import markup
from ingestion.readers.html.visible_text import text_of
from ingestion.readers.sphinx_roles import role_text
from rag_engine.errors import VouchError
from rag_engine.language.text import clean

_SETTINGS = {
    "_disable_config": True,
    "file_insertion_enabled": False,
    "raw_enabled": False,
    "stylesheet_path": None,
    "report_level": 5,
    "halt_level": 5,
    "traceback": True,
    "doctitle_xform": False,
    "docinfo_xform": False,
    "initial_header_level": 1,
    "footnote_backlinks": False,
    "syntax_highlight": "none",
    "strip_comments": True,
    "output_encoding": "unicode",
}
_CODE = {"code", "code-block", "code-tab", "doctest", "math", "mermaid", "sourcecode", "testcode", "testoutput"}
_TABS = {"group-tab", "code-tab", "tab", "tab-item"}
_UNTITLED = {*_CODE, "grid", "ifconfig", "only"} - {"math"}
_SILENT = {
    "contents", "currentmodule", "highlight", "include", "index", "literalinclude", "module", "role", "rst-class",
    "tabularcolumns", "toctree",
}  # fmt: skip
_LEADS = {
    "deprecated": "Deprecated since version ",
    "versionadded": "Added in version ",
    "versionchanged": "Changed in version ",
    "seealso": "See also: ",
}
_OPTION = re.compile(r":([\w-]+):(?: +(.*))?")
_DIRECTIVE_MARKS = re.compile(r"^ *(?:\.\. [\w:-]+::|:[\w-]+:(?: .*)?$)", re.M)
_ERROR = 3
_LONGEST_PARAGRAPH = 3000
_STRETCH = re.compile(r".{1,1000}(?:\Z|(?<=\.)\s)|.{1,1000}\s|.{1,100}", re.S)


def read(raw: RawDocument, limits: Limits) -> Content:
    text, warnings = decode(raw)
    source = clean(text)
    _register(source)
    # With one longer line docutils reads nothing. The limit also stops substitutions that multiply each other.
    settings = {**_SETTINGS, "line_length_limit": max(10_000, *map(len, source.expandtabs().split("\n")))}
    try:
        tree = publish_doctree(source, parser=Parser(inliner=_inliner()), settings_overrides=settings)
        _keep_words(tree)
        page = publish_from_doctree(tree, writer="html5", settings_overrides=settings)
    except RecursionError:
        raise VouchError(f"{clean(raw.name)} is nested too deeply to read. Flatten it and add it again.") from None
    builder = SectionBuilder()
    markup.write(markup.parse(page, raw), builder, raw.url)
    if files := re.findall(r"^ *(?:\.\. (?:literal)?include::|:(?:file|url):) +(\S+)$", source, re.M):
        warnings.append(
            f"{clean(raw.name)} includes other files, which were not read: {', '.join(files[:10])}. Add them too."
        )
    return builder.build(raw, warnings=warnings)


def _register(source: str) -> None:
    """docutils has no hook for a name that it does not know."""
    used = set(re.findall(r"\.\. +([\w:+.-]{1,80}?) ?::(?!\S)", source.lower()))
    for name in used.difference(en.directives) | _CODE | _SILENT | {"raw"}:
        directives.register_directive(name, _AnyDirective)
    used = set(re.findall(r"(?<![\w:+.-]):([\w:+.-]{1,80}):`", source.lower()))
    for name in used.difference(en.roles) | {"math"}:
        roles.register_local_role(name, _any_role)


def _inliner() -> Inliner:
    """docutils takes quadratic time over a paragraph's marks, so a very long one is parsed a stretch at a time."""
    inliner = Inliner()
    parse = inliner.parse

    def in_stretches(text: str, *context: Any) -> tuple[list[nodes.Node], list[nodes.system_message]]:
        if len(text) <= _LONGEST_PARAGRAPH:
            return parse(text, *context)
        return [nodes.inline("", "", *parse(stretch, *context)[0]) for stretch in _STRETCH.findall(text)], []

    inliner.parse = in_stretches  # type: ignore[method-assign, assignment]  # A subclass loses its patterns.
    return inliner


def _any_role(name: str, source: str, text: str, *_: Any, **__: Any) -> tuple[list[Any], list[Any]]:
    return [nodes.Text(role_text(name, text))], []


class _AnyDirective(Directive):
    has_content = True

    def run(self) -> list[nodes.Node]:
        name = self.name.lower()
        if name in _SILENT:
            return []
        title = self.block_text.partition("\n")[0].partition("::")[2].strip()
        body = self.content[1:] if title else self.content
        while title and name not in _CODE | _TABS and body and body[0].strip() and not _OPTION.fullmatch(body[0]):
            title, body = f"{title} {body[0]}", body[1:]
        captions = []
        while body and (option := _OPTION.fullmatch(body[0])):
            captions += [option[2]] if option[1] in ("caption", "header", "synopsis") and option[2] else []
            body = body[1:]
        if name == "raw":  # Only the words that it would show.
            page = markup.parse("\n".join(body), RawDocument("", "A raw directive", b""))
            return [nodes.paragraph("", text_of(page))] if title == "html" else []
        box = nodes.container()
        if name in _TABS:
            box += nodes.raw("", f'<div {markup.TAB}="{escape(title)}">', format="html")
        elif name not in _UNTITLED:
            captions.insert(0, _LEADS.get(name, "") + title)
        for caption in captions:
            box += nodes.paragraph("", "", *self.state.inline_text(caption, self.lineno)[0])
        if name in _CODE:
            box += nodes.literal_block("", "\n".join(body))
        else:
            self.state.nested_parse(body, self.content_offset, box, match_titles=name == "only")
        return [box, nodes.raw("", "</div>", format="html")] if name in _TABS else [box]


def _keep_words(tree: nodes.document) -> None:
    for parent in list(tree.findall(nodes.Element)):
        kept = [each for child in parent.children for each in _readable(child)]
        parent.clear()
        parent.extend(kept)


def _readable(node: nodes.Node) -> list[nodes.Node]:
    """docutils moves what it cannot parse into an error message, and leaves a broken reference as it was typed."""
    if isinstance(node, nodes.system_message):
        lost = node.findall(nodes.literal_block) if node["level"] >= _ERROR else ()
        return [nodes.literal_block("", dedent(_DIRECTIVE_MARKS.sub("", each.astext()))) for each in lost]
    if isinstance(node, nodes.problematic):
        return [nodes.Text(node.astext().strip("`|_") or node.astext())]
    if isinstance(node, nodes.image):  # The writer could open its file.
        return [nodes.inline("", node.get("alt", ""))]
    if isinstance(node, nodes.field) and not node[1].children:  # A switch for Sphinx, such as `:orphan:`.
        return []
    return [node]
