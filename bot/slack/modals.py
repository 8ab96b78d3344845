"""The forms for adding a document, and for the text that a button asks for, and reading what was entered."""

from typing import Any

from bot.chat.cards import TextInput
from bot.chat.requests import BaseRequest, Click, File, Item, Pasted, Upload
from bot.slack.blocks import Block, label

INGEST, REVIEW = "ingest", "review"
_FIELD_LIMIT = 3000


def ingest_form(sender: BaseRequest, *, company: bool) -> Block:
    reaches = {"here": "This channel", "me": "Only me", "company": "The whole company (admins)"}
    if sender.conversation.direct:
        del reaches["here"]
    options = [{"text": label(text), "value": value} for value, text in reaches.items()]
    audience = {"type": "radio_buttons", "options": options, "initial_option": options[-1 if company else 0]}
    fields = [
        _input("files", "Files", {"type": "file_input", "max_files": 10}, optional=True),
        _input("text", "Or paste text", {"type": "plain_text_input", "multiline": True}, optional=True),
        _input("title", "Title of the pasted text", {"type": "plain_text_input", "max_length": 200}, optional=True),
        _input("reach", "Who may read it", audience),
        {"type": "context", "elements": [label("The receipt comes in a direct message.")]},
    ]
    return _modal(INGEST, "Add a document", "Add", fields, sender)


def submitted_upload(view: dict[str, Any], sender: BaseRequest) -> Upload:
    values = _values(view)
    items: list[Item] = [file_of(file) for file in values.get("files", {}).get("files") or []]
    if (text := values.get("text", {}).get("value") or "").strip():
        items.append(Pasted(title=values.get("title", {}).get("value") or "", text=text))
    return Upload(items=items, reach=values["reach"]["selected_option"]["value"], **dict(sender))


def file_of(file: dict[str, Any]) -> File:
    return File(name=file.get("name") or file.get("title") or file["id"], handle=file["id"])


def text_form(click: Click, wanted: TextInput) -> Block:
    """One field holds 3,000 characters, so longer text is spread over several."""
    pieces = [wanted.initial[n : n + _FIELD_LIMIT] for n in range(0, len(wanted.initial), _FIELD_LIMIT)] or [""]
    element = {"type": "plain_text_input", "multiline": wanted.multiline}
    fields = [
        _input(
            f"text{n:03}",
            f"{wanted.label} (continued)" if n else wanted.label,
            element | ({"initial_value": piece} if piece else {}),
            optional=n > 0 or not wanted.required,
        )
        for n, piece in enumerate(pieces)
    ]
    return _modal(REVIEW, click.action.replace("_", " ").capitalize(), wanted.submit, fields, click)


def submitted_click(view: dict[str, Any]) -> Click:
    text = "".join(entry.get("value") or "" for _, entry in sorted(_values(view).items()))
    return Click.model_validate_json(view["private_metadata"]).model_copy(update={"text": text})


def _values(view: dict[str, Any]) -> dict[str, dict[str, Any]]:
    return {name: next(iter(field.values())) for name, field in view["state"]["values"].items()}


def _input(name: str, text: str, element: Block, *, optional: bool = False) -> Block:
    element = element | {"action_id": name}
    return {"type": "input", "block_id": name, "label": label(text), "element": element, "optional": optional}


def _modal(callback: str, title: str, submit: str, blocks: list[Block], opened_by: BaseRequest) -> Block:
    return {
        "type": "modal",
        "callback_id": callback,
        "title": label(title),
        "submit": label(submit),
        "close": label("Cancel"),
        "blocks": blocks,
        "private_metadata": opened_by.model_dump_json(),
    }
