"""A card as Teams messages: its text with native citations, then an Adaptive Card for its buttons.

The two are never in one activity. Teams would split it, and return no id to update either half by.
"""

from typing import Any

from bot.chat.cards import Button, Card, Note
from bot.chat.platform import Part
from bot.teams import markdown
from rag_engine.answer import Citation
from rag_engine.language import shorten, without_targets

Element = dict[str, Any]
_MAX_CITATIONS = 20
_MAX_ACTIONS = 6
_FITS_A_CARD = 1000
_STYLES = {"primary": "positive", "danger": "destructive", None: "default"}


def render(card: Card, names: dict[str, str]) -> list[Part]:
    """`names` holds the name of each person in the notes, by key. They are named, and never mentioned."""
    notes = [_note(note, names) for note in card.notes]
    # It takes the place of both of a draft's messages. Deleting the second may fail, and leave its buttons.
    withdrawn = card.withdrawn and bool(notes)
    if not (card.buttons or names or withdrawn):
        return _texts(card, notes)
    lines = [_line(note, size="Small", isSubtle=True) for note in notes]
    if withdrawn or card.is_answer or card.markdown or card.sources or card.banner or len(card.text) > _FITS_A_CARD:
        return [*_texts(card, []), *_adaptive_cards(lines, card.buttons, "Actions for the message above")]
    text = [_line(line) for line in card.text.split("\n") if line]
    return _adaptive_cards([*text, *lines], card.buttons, "A message from Vouch")


def input_id(action: str) -> str:
    """Ids must differ across a whole card, the cards that it opens included."""
    return f"{action}_text"


def _note(note: Note, names: dict[str, str]) -> str:
    if note.person:
        return f"{note.text} {names[note.person.key]}"
    return note.text


def _texts(card: Card, notes: list[str]) -> list[Part]:
    blocks = []
    if card.banner:
        blocks.append(f"⚠️ **{markdown.literal(card.banner)}**")
    blocks += markdown.blocks(card.text, markdown=card.markdown)
    sources = "\n".join(_source(number, source) for number, source in enumerate(card.sources, 1))
    blocks += [markdown.keep_lines(text) for text in (sources, *map(markdown.literal, notes)) if text]
    texts = markdown.pack(blocks) or ["…"]
    parts: list[Part] = [{"type": "message", "textFormat": "markdown", "text": text} for text in texts]
    if card.is_answer:
        for part in parts:
            part["entities"] = [_label(part["text"], card.sources)]
        parts[-1]["channelData"] = {"feedbackLoop": {"type": "default"}}
    return parts


def _source(number: int, source: Citation) -> str:
    name = shorten(source.label, 250)
    if source.url:
        return f"[{number}] {markdown.link(source.url, name)}{source.date_suffix}"
    return f"[{number}] {markdown.literal(name)}{source.date_suffix}"


def _label(text: str, sources: list[Citation]) -> Element:
    """The AI label and the citations share one entity: Teams refuses a second."""
    cited = [_citation(number, source) for number, source in enumerate(sources, 1) if f"[{number}]" in text]
    label: Element = {
        "type": "https://schema.org/Message",
        "@type": "Message",
        "@context": "https://schema.org",
        "additionalType": ["AIGeneratedContent"],
    }
    if cited:
        label["citation"] = cited[:_MAX_CITATIONS]
    return label


def _citation(number: int, source: Citation) -> Element:
    abstract = _fit(without_targets(source.quote), 160)
    appearance = {"@type": "DigitalDocument", "name": _fit(source.label, 80), "abstract": abstract}
    if url := markdown.address(source.url or ""):
        appearance["url"] = url
    return {"@type": "Claim", "position": number, "appearance": appearance}


def _fit(text: str, limit: int) -> str:
    """Teams counts in UTF-16, where an emoji is two."""
    text = shorten(" ".join(text.split()), limit)
    while len(text.encode("utf-16-le")) > 2 * limit:
        text = shorten(text, len(text) - 1)
    return text


def _adaptive_cards(body: list[Element], buttons: list[Button], summary: str) -> list[Part]:
    """Buttons that one card has no room for go on further ones."""
    cards = [_adaptive(body, buttons[:_MAX_ACTIONS], summary)]
    for start in range(_MAX_ACTIONS, len(buttons), _MAX_ACTIONS):
        cards.append(_adaptive([], buttons[start : start + _MAX_ACTIONS], summary))
    return cards


def _adaptive(body: list[Element], buttons: list[Button], summary: str) -> Part:
    content = _card(body, [_action(button) for button in buttons])
    attachment = {"contentType": "application/vnd.microsoft.card.adaptive", "content": content}
    return {"type": "message", "summary": summary, "attachments": [attachment]}


def _card(body: list[Element], actions: list[Element]) -> Element:
    return {"type": "AdaptiveCard", "version": "1.5", "body": body, "actions": actions}


def _line(text: str, **style: Any) -> Element:
    """A TextRun is shown letter for letter, where a TextBlock would be read as Markdown."""
    return {"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": text, **style}]}


def _action(button: Button) -> Element:
    execute = {"type": "Action.Execute", "verb": button.action, "data": {"target": button.target}}
    look = {"title": button.label, "style": _STYLES[button.style]}
    asks = button.asks
    if not asks:
        return execute | look | {"associatedInputs": "none"}
    field = {"type": "Input.Text", "id": input_id(button.action), "label": asks.label, "isMultiline": asks.multiline}
    if asks.required:
        field |= {"isRequired": True, "errorMessage": "Write something here first."}
    if 0 < len(asks.initial) <= markdown.TEXT_LIMIT:  # Part of it would be saved as if it were the whole.
        field["value"] = asks.initial
    return {"type": "Action.ShowCard", **look, "card": _card([field], [execute | {"title": asks.submit}])}
