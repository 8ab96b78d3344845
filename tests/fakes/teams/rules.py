"""What Teams refuses in an activity, and what a reader sees of one that it takes."""

import json
import re

import lxml.html
from markdown_it import MarkdownIt

CARD = "application/vnd.microsoft.card.adaptive"
SIZE = 100_000
_MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_UNSHOWN = {"heading_open", "table_open", "hr", "image", "html_block", "html_inline"}


class Refused(Exception):
    def __init__(self, status, code, detail="", *, fair=False):
        """`fair` marks a refusal that a correct bot can meet."""
        super().__init__(f"{status} {code} {detail}")
        self.status, self.code, self.fair = status, code, fair


def require(condition, detail, status=400, code="BadArgument", **options):
    if not condition:
        raise Refused(status, code, detail, **options)


def units(text):
    return len(text.encode("utf-16-le")) // 2


def entities(activity, kind):
    return [entity for entity in activity.get("entities", []) if entity.get("type") == kind]


def check(activity):
    require(2 * units(json.dumps(activity, ensure_ascii=False)) <= SIZE, "", 413, "MessageSizeTooBig")
    require(activity.get("type") in ("message", "typing"), "unknown type")
    text, cards = activity.get("text", ""), activity.get("attachments", [])
    require(activity["type"] == "typing" or text.strip() or cards, "an empty message")
    require(not (text and cards), "text beside a card is split into two messages, with no id")
    tokens = [token for block in _MARKDOWN.parse(text) for token in (block, *(block.children or ()))]
    require(not (found := _UNSHOWN & {token.type for token in tokens}), f"markup that Teams drops or obeys: {found}")
    labels = entities(activity, "https://schema.org/Message")
    require(len(labels) <= 1, "two message entities")
    for label in labels:
        _check_label(label, text)
    for attachment in cards:
        require(attachment["contentType"] == CARD, "not an Adaptive Card")
        ids = [node["id"] for node in walk(attachment["content"]) if node["type"].startswith("Input.")]
        require(len(ids) == len(set(ids)), "two inputs share an id")
        _check_card(attachment["content"])


def _check_label(label, text):
    require(label.get("@type") == "Message" and label.get("@context") == "https://schema.org", "a stripped entity")
    require(len(label.get("citation", [])) <= 20, "more than 20 citations")
    for claim in label.get("citation", []):
        shown = claim["appearance"]
        require(claim["@type"] == "Claim" and shown["@type"] == "DigitalDocument", "not a citation")
        require(f"[{claim['position']}]" in text, "a citation that the text does not use")
        require(0 < units(shown["name"]) <= 80 and units(shown["abstract"]) <= 160, "a citation is too long")


def _check_card(card):
    require(card["type"] == "AdaptiveCard" and card["version"] == "1.5", "Action.Execute needs version 1.5")
    require(len(card["actions"]) <= 6, "more than six actions")
    for action in card["actions"]:
        require(action["type"] in ("Action.Execute", "Action.ShowCard") and action["title"], "an unknown action")
        if action["type"] == "Action.ShowCard":
            _check_card(action["card"])


def walk(value):
    if isinstance(value, dict) and "type" in value:
        yield value
    for child in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from walk(child)


def shown(activity):
    """The words on the screen, with a link as "label (address)" and code between fences."""
    if cards := activity.get("attachments"):
        return "\n".join(node["text"] for node in walk(cards[0]["content"]["body"]) if node["type"] == "TextRun")
    page = lxml.html.fragment_fromstring(_MARKDOWN.render(activity.get("text", "")), create_parent=True)
    for link in page.iter("a"):
        if link.text_content() != link.get("href"):
            link.tail = f" ({link.get('href')}){link.tail or ''}"
    for code in page.iter("pre"):
        code.text, code.tail = "```\n", f"```{code.tail or ''}"
    return re.sub("\u00a0", " ", page.text_content()).strip()
