"""Shows a document's or an answer's Markdown. Its HTML stays text, and nothing in it loads by itself."""

from markdown_it import MarkdownIt
from markupsafe import Markup

_MARKDOWN = MarkdownIt("js-default", {"breaks": True}).disable("image")
_OPENED = ("https://", "http://", "mailto:")


def to_html(text: str) -> Markup:
    tokens = _MARKDOWN.parse(text)
    for token in tokens:
        token.attrs.pop("style", None)  # A column's alignment, which the content security policy refuses.
        for link in (child for child in token.children or () if child.type == "link_open"):
            if str(link.attrs["href"]).lower().startswith(_OPENED):
                link.attrs |= {"rel": "noopener noreferrer", "target": "_blank"}
            else:
                link.attrs = {}  # A relative link would lead into the console.
    return Markup(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}))
