"""The Block Kit rules and size limits that Slack enforces."""

import json

from tests.fakes.slack.markup import nodes

MARKDOWN_LIMIT = 12_000
SELECTS = {
    f"{multi}{source}_select"
    for multi in ("", "multi_")
    for source in ("static", "external", "users", "conversations", "channels")
}
CHOICES = SELECTS | {"radio_buttons", "checkboxes", "datepicker", "timepicker", "datetimepicker"}
CLICKABLE = CHOICES | {"button", "overflow"}
FIELDS = CHOICES | {"plain_text_input", "url_text_input", "email_text_input", "number_input", "file_input"}
BLOCK_KEYS = {
    "section": {"text", "fields", "accessory", "expand"},
    "markdown": {"text"},
    "header": {"text"},
    "divider": set(),
    "image": {"image_url", "slack_file", "alt_text", "title"},
    "context": {"elements"},
    "actions": {"elements"},
    "context_actions": {"elements"},
    "rich_text": {"elements"},
    "table": {"rows", "column_settings"},
    "input": {"label", "element", "hint", "optional", "dispatch_action"},
}
MESSAGES_ONLY = {"markdown", "context_actions", "table"}
ROWS = {
    "context": (10, {"mrkdwn", "plain_text", "image"}),
    "actions": (25, CLICKABLE),
    "context_actions": (5, {"feedback_buttons", "icon_button"}),
}


class Refused(Exception):
    def __init__(self, error, detail=""):
        super().__init__(error, detail)
        self.error, self.detail = error, detail


def require(condition, error, detail=""):
    if not condition:
        raise Refused(error, detail)


def check_blocks(blocks, surface="message"):
    """Refuse bad blocks; give good ones the ids that Slack makes up for those without."""
    _sized(blocks, 50 if surface == "message" else 100, "blocks", kind=list, least=0)
    for index, block in enumerate(blocks):
        _valid(isinstance(block, dict), "a block must be an object")
        _block(block, surface)
        if block["type"] == "markdown":
            block.pop("block_id", None)
        _sized(block.setdefault("block_id", f"auto{index}"), 255, "block_id")
    _valid(len({block["block_id"] for block in blocks}) == len(blocks), "block_id must be unique")
    markdown = sum(len(block["text"]) for block in blocks if block["type"] == "markdown")
    require(markdown <= MARKDOWN_LIMIT, "msg_blocks_too_long", f"{markdown} characters of markdown")
    return blocks


def check_view(view, surface):
    require(isinstance(view, dict) and view.get("type") == surface, "invalid_arguments", f"view must be a {surface}")
    require(len(json.dumps(view, ensure_ascii=False).encode()) <= 250_000, "view_too_large")
    try:
        check_blocks(view.get("blocks"), surface)
        _sized(view.get("private_metadata", ""), 3000, "private_metadata", least=0)
        _sized(view.get("callback_id", ""), 255, "callback_id", least=0)
        if surface == "modal":
            for key in {"title"} | ({"submit", "close"} & view.keys()):
                _text(view.get(key), 24, key)
            _valid("submit" in view or all(b["type"] != "input" for b in view["blocks"]), "inputs need a submit button")
    except Refused as refusal:
        raise Refused("invalid_arguments", refusal.detail) from None
    return view


def _block(block, surface):
    kind = block.get("type")
    _valid(kind in BLOCK_KEYS, f"unsupported block type {kind!r}")
    _valid(surface == "message" or kind not in MESSAGES_ONLY, f"{kind} blocks are for messages only")
    unknown = block.keys() - BLOCK_KEYS[kind] - {"type", "block_id"}
    _valid(not unknown, f"invalid additional property {sorted(unknown)} in {kind}")
    elements, allowed = [], set()
    if kind == "section":
        if "text" in block or "fields" not in block:
            _text(block.get("text"), 3000, "section text", mrkdwn=True)
        if "fields" in block:
            for field in _sized(block["fields"], 10, "fields", kind=list):
                _text(field, 2000, "field", mrkdwn=True)
        if "accessory" in block:
            elements, allowed = [block["accessory"]], CLICKABLE | {"image"}
    elif kind == "markdown":
        _valid(isinstance(block.get("text"), str) and block["text"], "markdown text must be a non-empty string")
    elif kind == "header":
        _text(block.get("text"), 150, "header")
    elif kind == "image":
        _sized(block.get("alt_text"), 2000, "alt_text")
    elif kind == "table":
        for row in _sized(block.get("rows"), 100, "rows", kind=list):
            _sized(row, 20, "cells", kind=list)
    elif kind == "rich_text":
        _valid(block.get("elements"), "rich_text needs elements")
        _valid(all(node.get("text") for node in nodes(block) if node.get("type") == "text"), "empty text element")
    elif kind == "input":
        for key in {"label"} | ({"hint"} & block.keys()):
            _text(block.get(key), 2000, key)
        elements, allowed = [block.get("element")], FIELDS if surface == "modal" else FIELDS - {"file_input"}
    elif kind in ROWS:
        most, allowed = ROWS[kind]
        elements = _sized(block.get("elements"), most, f"{kind} elements", kind=list)
    for index, element in enumerate(elements):
        _valid(isinstance(element, dict) and element.get("type") in allowed, f"{kind} cannot hold {element!r:.80}")
        _element(element, index)
    ids = [element["action_id"] for element in elements if "action_id" in element]
    _valid(len(ids) == len(set(ids)), "action_id must be unique within a block")


def _element(element, index):
    kind = element["type"]
    if kind in ("mrkdwn", "plain_text"):
        _text(element, 3000, "context text", mrkdwn=True)
    elif kind != "image":
        _sized(element.setdefault("action_id", f"auto{index}"), 255, "action_id")
    if "placeholder" in element:
        _text(element["placeholder"], 150, "placeholder")
    if "confirm" in element:
        for key, most in (("title", 100), ("text", 300), ("confirm", 30), ("deny", 30)):
            _text(element["confirm"].get(key), most, f"confirm {key}", mrkdwn=key == "text")
    if kind == "button":
        _text(element.get("text"), 75, "button label")
        _sized(element.get("value", "-"), 2000, "button value")
        _sized(element.get("url", "-"), 3000, "button url")
        _valid(element.get("style", "primary") in ("primary", "danger"), "button style must be primary or danger")
    elif kind == "feedback_buttons":
        for key in ("positive_button", "negative_button"):
            _text(element.get(key, {}).get("text"), 75, key)
            _sized(element[key].get("value"), 2000, f"{key} value")
    elif kind == "plain_text_input":
        _valid(1 <= element.get("max_length", 1) <= 3000, "max_length must be 1 to 3000")
        _sized(element.get("initial_value", ""), element.get("max_length", 3000), "initial_value", least=0)
    elif kind == "file_input":
        _valid(1 <= element.get("max_files", 1) <= 10, "max_files must be 1 to 10")
    elif kind in ("radio_buttons", "checkboxes", "overflow") or kind.endswith("static_select"):
        most = {"radio_buttons": 10, "checkboxes": 10, "overflow": 5}.get(kind, 100)
        for option in _sized(element.get("options"), most, "options", kind=list):
            _text(option.get("text"), 75, "option text", mrkdwn=kind in ("radio_buttons", "checkboxes"))
            _sized(option.get("value"), 150, "option value")
        if "initial_option" in element:
            _valid(element["initial_option"] in element["options"], "initial_option must equal one of the options")


def _text(node, most, name, mrkdwn=False):
    kinds = ("plain_text", "mrkdwn") if mrkdwn else ("plain_text",)
    _valid(isinstance(node, dict) and node.get("type") in kinds, f"{name} must be {' or '.join(kinds)}")
    unknown = node.keys() - {"type", "text", "verbatim" if node["type"] == "mrkdwn" else "emoji"}
    _valid(not unknown, f"invalid additional property {sorted(unknown)} in {name}")
    _sized(node.get("text"), most, name)


def _sized(value, most, name, kind=str, least=1):
    _valid(isinstance(value, kind), f"{name} must be a {kind.__name__}")
    _valid(least <= len(value) <= most, f"{name} has length {len(value)}; it must be {least} to {most}")
    return value


def _valid(condition, detail):
    require(condition, "invalid_blocks", detail)
