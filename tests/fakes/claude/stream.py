"""A finished message as the events that would have streamed it."""

import json


def events(message):
    usage = message["usage"]
    opening = {"content": [], "stop_reason": None, "stop_details": None, "usage": usage | {"output_tokens": 1}}
    yield {"type": "message_start", "message": message | opening}
    yield {"type": "ping"}
    for index, block in enumerate(message["content"]):
        start, deltas = _split(block)
        yield {"type": "content_block_start", "index": index, "content_block": start}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    ending = {key: message[key] for key in ("stop_reason", "stop_sequence", "stop_details")}
    yield {"type": "message_delta", "delta": ending, "usage": usage}
    yield {"type": "message_stop"}


def is_text(event):
    return event.get("delta", {}).get("type") == "text_delta"


def first_half(all_events):
    """Up to the middle of the text, or of the events if there is no text."""
    texts = [index for index, event in enumerate(all_events) if is_text(event)]
    return all_events[: texts[(len(texts) - 1) // 2] + 1 if texts else len(all_events) // 2]


def _split(block):
    if block["type"] == "text":
        citations = [{"type": "citations_delta", "citation": citation} for citation in block.get("citations", [])]
        start = {"type": "text", "text": ""} | ({"citations": []} if citations else {})
        return start, citations + _deltas("text_delta", "text", block["text"])
    if block["type"] == "thinking":
        signature = {"type": "signature_delta", "signature": block["signature"]}
        deltas = [*_deltas("thinking_delta", "thinking", block["thinking"]), signature]
        return block | {"thinking": "", "signature": ""}, deltas
    if "input" in block:
        return block | {"input": {}}, _deltas("input_json_delta", "partial_json", json.dumps(block["input"]))
    return block, []


def _deltas(kind, key, text):
    # Short pieces that ignore word ends, so that markup gets split across them.
    return [{"type": kind, key: text[start : start + 7]} for start in range(0, len(text), 7)]
