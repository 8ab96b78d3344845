"""The words that an HTML tree shows, with what a browser shows by other means spelled out: ticks, choices, strokes."""

import re
from collections.abc import Container, Iterator

from lxml import etree

from ingestion.readers.notation import STRUCK, check_box, mail_address

Element = etree._Element

HEADINGS = {f"h{level}": level for level in range(1, 7)}
LISTS = {"menu", "ol", "ul"}
BLOCKS = {
    *HEADINGS, *LISTS, "address", "article", "aside", "blockquote", "caption", "center", "dd", "details", "dialog",
    "div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "header", "hr", "legend", "li", "main",
    "nav", "p", "pre", "section", "summary", "table", "td", "th", "tr",
}  # fmt: skip
BREAK = "\u2028"  # Stands for <br>; cleaning has removed it from the document's own text.
_STRUCK_END = "\u2029"
_SPACED = {"button", "label", "option", "select", "textarea"}
_UNSHOWN = {"datalist", "iframe", "noembed", "rp", "rt", "script", "style", "svg", "template", "title"}
_BEFORE, _IS_STRUCK = "vouch-before", "vouch-struck"
_CLASS_RULE = re.compile(r"(?:\A|\})\s*+\w*+\.([\w-]++)\s*+\{([^{}]*+)")
_LINE_THROUGH = re.compile(r"text-decoration(?:-line)?\s*:[\w\s]{0,30}line-through", re.I)
_RAISED = re.compile(r"vertical-align\s*:\s*super", re.I)
_OPENS_A_PANEL = re.compile(r"toggle|tabbed|tab-set|drawer|\bnav|menu|^__", re.I)


def spell_out(root: Element) -> None:
    """Notes in the tree what `events` is to add to its words."""
    # Google Docs and Excel put their formatting in classes.
    rules = {name: rule for sheet in root.iter("style") for name, rule in _CLASS_RULE.findall(sheet.text or "")}
    for element in list(root.iter()):
        parent = element.getparent()
        classes = element.get("class", "").split()
        # The line through a ticked task means that it is done, not that it is withdrawn.
        style = ";".join([element.get("style", ""), *(rules.get(name, "") for name in classes if "check" not in name)])
        inherits = parent is not None and parent.get(_IS_STRUCK)
        if inherits or element.tag in ("del", "s", "strike") or _LINE_THROUGH.search(style):
            element.set(_IS_STRUCK, "yes")
        if (ticked := _is_ticked(element, classes)) is not None:
            element.set(_BEFORE, check_box(ticked))
            if element.tag == "div" and not element.text and not len(element):
                element.tag = "span"
        elif element.tag == "sup" or _RAISED.search(style):
            if re.match(r"\s*[-−+]?\d", next(map(str, element.itertext()), "")):
                element.set(_BEFORE, "^")  # Or 25 with footnote 1 would read as 251.
        elif element.tag == "select" and element.find(".//option[@selected]") is not None:
            for option in [each for each in element.iter("option") if each.get("selected") is None]:
                erase(option)


def _is_ticked(element: Element, classes: list[str]) -> bool | None:
    """None if it is neither a task nor a box to tick."""
    if element.tag == "input" and element.get("type", "").lower() in ("checkbox", "radio"):
        is_switch = any(map(_OPENS_A_PANEL.search, [*classes, element.get("id", ""), element.get("name", "")]))
        return None if is_switch else element.get("checked") is not None
    if "checkbox-on" in classes or "checkbox-off" in classes:  # Notion
        return "checkbox-on" in classes
    if element.tag == "li" and (parent := element.getparent()) is not None:
        return "checked" in classes if "inline-task-list" in parent.get("class", "") else None  # Confluence
    return element.get("aria-checked") == "true" if element.get("role") == "checkbox" else None


def erase(element: Element) -> None:
    element.clear(keep_tail=True)  # type: ignore[call-arg]  # The stubs lack it.


def text_of(element: Element, skipped: Container[Element] = (), gap: str = " ") -> str:
    """The visible text, with `gap` between blocks."""
    parts = []
    for event in events(element, skipped):
        if isinstance(event, str):
            parts.append(event.replace(BREAK, "\n"))
        elif event[1].tag in BLOCKS:
            parts.append(gap)
    return joined(parts)


def joined(texts: list[str]) -> str:
    """The texts of some events, with one mark around those that are struck out together."""
    return re.sub(rf"{_STRUCK_END}([ \t\n\xa0]*){re.escape(STRUCK)}", r"\1", "".join(texts)).replace(_STRUCK_END, "]")


def events(
    root: Element, skipped: Container[Element] = (), whole: Container[Element] = ()
) -> Iterator[str | tuple[bool, Element]]:
    """Text, and (opening?, element) pairs. An element that the caller adds to `whole` is not entered."""
    # Unclosed tags nest deeper than Python can recurse.
    stack = [(True, root)]
    while stack:
        opening, element = stack.pop()
        if not opening:
            yield _after(element)
            yield False, element
        elif element.tag not in _UNSHOWN and element not in skipped:
            yield True, element
            stack.append((False, element))
            if element not in whole:
                yield _before(element) + _marked(element.text or "", element)
                stack.extend((True, child) for child in reversed(element))
            continue
        if element is not root and element.tail:
            yield _marked(element.tail, element.getparent())


def _marked(text: str, owner: Element | None) -> str:
    if owner is not None and owner.get(_IS_STRUCK) and (words := text.strip()):
        return text.replace(words, STRUCK + words + _STRUCK_END, 1)
    return text


def _before(element: Element) -> str:
    if element.tag == "br":
        return BREAK
    if element.tag == "img":
        return f" {alt} " if (alt := element.get("alt")) else ""
    if element.tag == "input" and element.get("type", "text").lower() in ("text", "number", "date"):
        return f" {element.get('value', '')} "
    return element.get(_BEFORE, " " if element.tag in _SPACED else "")


def _after(element: Element) -> str:
    if element.tag == "a" and element.get("href", "").lower().startswith("mailto:"):
        return mail_address("".join(map(str, element.itertext())), element.get("href", ""))
    return " " if element.tag in _SPACED else ""
