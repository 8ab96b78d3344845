"""How Slack reads text: what is shown, who is pinged, and what becomes of typed words."""

import html
import re

MENTION = re.compile(r"<@([UW]\w+)[^>]*>|<!(channel|here|everyone)\b[^>]*>|<!subteam\^(\w+)[^>]*>")
BARE_BROADCAST = re.compile(r"(?<![^\W_])@(channel|here|everyone)(?![^\W_])")
MARKDOWN_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])|&#?\w+;")
TOKEN = re.compile(r"(<[@#][A-Z0-9]+(?:\|[^>]*)?>|https?://[^\s<>|]*[^\s<>|.,;:!?)])")


def nodes(value, skip=()):
    """Every object in a Block Kit tree, in reading order."""
    if isinstance(value, dict):
        yield value
        value = [child for key, child in value.items() if key not in skip]
    if isinstance(value, list):
        for child in value:
            yield from nodes(child, skip)


def decode(text):
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def visible_text(blocks):
    """One line per piece of text, with escapes undone and formatting marks left in."""
    lines = []
    for node in nodes(blocks, skip=("confirm", "initial_option", "initial_options")):
        text, kind = node.get("text", node.get("url") if node.get("type") == "link" else None), node.get("type")
        if kind == "markdown":
            lines.append(MARKDOWN_ESCAPE.sub(lambda found: found[1] or html.unescape(found[0]), text))
        elif isinstance(text, str):
            lines.append(decode(text) if kind in ("mrkdwn", "plain_text") else text)
    return "\n".join(lines)


def buttons(blocks):
    """(label, block id, action payload) for each thing a person can click."""
    for block in blocks:
        for element in nodes(block):
            if element.get("type") == "button":
                faces = [element]
            elif element.get("type") == "feedback_buttons":
                faces = [element["positive_button"], element["negative_button"]]
            else:
                continue
            for face in faces:
                action = {key: face[key] for key in ("text", "value", "style", "url") if key in face}
                action |= {"type": element["type"], "action_id": element["action_id"]}
                yield decode(face["text"]["text"]), block["block_id"], action


def pings(text="", blocks=()):
    """Who would be notified: user and group ids, "channel", "here", "everyone".

    Where Slack's behaviour is undocumented (markdown blocks, bare broadcasts, code spans), assume that it pings.
    """
    found = set()
    for node in nodes([{"type": "mrkdwn", "text": text}, *blocks]):
        kind = node.get("type")
        if kind in ("mrkdwn", "markdown"):
            found.update("".join(groups) for groups in MENTION.findall(node["text"]))
            if not node.get("verbatim"):
                found.update(BARE_BROADCAST.findall(node["text"]))
        elif kind in ("user", "usergroup", "broadcast"):
            found.add(node.get("range") or node[f"{kind}_id"])
    return found


def typed(text):
    """What a person's words look like in an event: escaped, with addresses linked and mentions kept."""
    pieces = TOKEN.split(text)
    for index, piece in enumerate(pieces):
        if index % 2 == 0:
            pieces[index] = html.escape(piece, quote=False)
        elif piece.startswith("http"):
            pieces[index] = f"<{html.escape(piece, quote=False)}>"
    return "".join(pieces)
