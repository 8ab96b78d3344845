"""Web pages: what a visitor came to read, without the site's furniture."""

import re

from ingestion.content import Content, RawDocument
from ingestion.limits import Limits
from ingestion.readers.builder import SectionBuilder, one_line
from ingestion.readers.encoding import decode
from ingestion.readers.html import markup
from ingestion.readers.html.visible_text import HEADINGS, Element, erase, text_of
from rag_engine.errors import VouchError
from rag_engine.language.text import clean

_HIDING_STYLE = re.compile(r"(?:^|[;\s])(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.I)
_MENU_NAMES = re.compile(
    r"(?:^|[\s_-])(?:nav|navbar|navigation|menu|breadcrumbs?|sidebar|footer|toc)(?:$|[\s_-])", re.I
)
_ANCHOR_SIGNS = {"#", "¶", "§", "🔗"}
_METADATA = {"author", "description", "keywords"}
_TABS = (
    (".//*[@role='tab']", ".//div[@role='tabpanel']"),
    (".//div[@class='tabbed-labels']/label", ".//div[@class='tabbed-block']"),  # MkDocs
)
_TURN_ON = re.compile(r"(?i)enabl|disabl|turn|switch|requir|need|support|without|a[ck]tiv|attiv|bilit")
_ABOUT_THE_BROWSER = re.compile(r"(?i)script|browser|enable it|turn it on|re(?:load|fresh)|loading|try again")
_LONGEST_NOTICE, _WORDS_OF_A_NAME = 400, 5


def read(raw: RawDocument, limits: Limits) -> Content:
    text, guessed = decode(raw)
    root = markup.parse(text, raw)
    builder = SectionBuilder()
    has_scripts = root.find(".//script") is not None
    for each in furniture(root):
        erase(each)
        each.tag = "template"
    if _waits_for_scripts(text_of(root, gap="\n"), has_scripts):
        raise VouchError(
            f"{clean(raw.name)} is empty until a browser runs its scripts (JavaScript). "
            "Print the page to PDF and add that."
        )
    title = _title(root)
    _label_tabs(root)
    markup.write(root, builder, raw.url)
    metadata = {meta.get("name", "").lower(): meta.get("content", "") for meta in root.iter("meta")}
    return builder.build(raw, title, {key: value for key, value in metadata.items() if key in _METADATA}, guessed)


def parse(raw: RawDocument) -> Element:
    return markup.parse(decode(raw)[0], raw)


def furniture(root: Element) -> frozenset[Element]:
    """The elements that are hidden, or that lead to other pages."""
    # Tabs and accordions hide real content until it is clicked.
    revealed = {name for each in root.iter() for name in each.get("aria-controls", "").split()}
    revealed |= {each.get(key, "")[1:] for each in root.iter() for key in ("data-target", "data-bs-target")} - {""}
    # A page may be hidden whole while it loads, or sit inside a <nav> that was never closed.
    wrappers = set()
    for core in root.iter("body", "main"):
        wrappers |= {core, *core.iterancestors()}
    return frozenset(
        each
        for each in root.iter()
        if each not in wrappers and ((_is_hidden(each) and each.get("id") not in revealed) or _is_navigation(each))
    )


def _is_hidden(element: Element) -> bool:
    if element.get("role") == "tabpanel" or element.get("hidden") == "until-found":
        return False
    if re.search("accordion|collaps|faq|answer|tab-pane", element.get("class", ""), re.I):
        return False
    if element.tag == "noscript":
        return "javascript" in text_of(element).lower() and _length(element) < 300
    return element.get("hidden") is not None or bool(_HIDING_STYLE.search(element.get("style", "")))


def _is_navigation(element: Element) -> bool:
    role = element.get("role")
    if element.tag == "a":
        label = one_line(text_of(element)).lower()
        return element.get("href", "").startswith("#") and (label in _ANCHOR_SIGNS or label.startswith("skip to "))
    if element.tag == "nav" or role in ("navigation", "search"):
        return _unlinked(element) < 300
    # Names mislead (`has-sidebar`, a canteen's `menu`), so these go only if they hold links and next to nothing else.
    named = element.tag in ("div", "ul") and _MENU_NAMES.search(f"{element.get('class', '')} {element.get('id', '')}")
    if named or element.tag in ("aside", "footer", "header") or role in ("banner", "contentinfo"):
        if next(element.iterdescendants("h1", "article", "table"), None) is not None:
            return False
        links = [link for link in element.iter("a") if not link.get("href", "").startswith(("mailto:", "tel:"))]
        linked = sum(map(_length, links))
        return len(links) > 1 and _length(element) - linked <= linked / 3
    return False


def _length(element: Element) -> int:
    return len("".join(text_of(element).split()))


def _unlinked(element: Element) -> int:
    return _length(element) - sum(map(_length, element.iter("a", "button")))


def _waits_for_scripts(text: str, has_scripts: bool) -> bool:
    """Whether the page says nothing, or little but that JavaScript must be turned on."""
    if len(text := text.strip()) > 10 * _LONGEST_NOTICE or len(one_line(text)) > _LONGEST_NOTICE:
        return False
    if not ("javascript" in text.lower() and _TURN_ON.search(text)):
        return has_scripts and bool(re.fullmatch(r"(?i)(?:loading|please wait)?[.…]*", text))
    rest = " ".join(each for each in re.split(r"[.!?]\s|\n", text) if not _ABOUT_THE_BROWSER.search(each))
    return len(rest.split()) <= _WORDS_OF_A_NAME and not re.search(r"\d", rest)


def _label_tabs(root: Element) -> None:
    """A site puts all the labels first, and then all the panels."""
    for labels_path, panels_path in _TABS:
        labels, panels = root.findall(labels_path), root.findall(panels_path)
        if len(labels) == len(panels):
            for label, panel in zip(labels, panels, strict=True):
                if next(label.iter(*HEADINGS), None) is None:  # An accordion's headings label its panels already.
                    panel.set(markup.TAB, one_line(text_of(label)))
                    erase(label)


def _title(root: Element) -> str:
    titles = (each for each in root.iter("title") if next(each.iterancestors("svg"), None) is None)
    title = next((one_line(each.text or "") for each in titles), "")
    for heading in root.iter("h1"):
        # In "Leave | Acme intranet", the page's own heading shows which part is the site's name.
        text = one_line(text_of(heading))
        if text and re.match(rf"{re.escape(text)} [|·•»–—-] ", title):
            return text
    return title
