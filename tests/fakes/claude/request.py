"""One recorded request, with the views of it that rules, scripts and tests need."""

import hashlib
import json
import time
from dataclasses import dataclass, field


class Refused(Exception):
    def __init__(self, message, status=400):
        super().__init__(message)
        self.status = status


def require(condition, message, status=400):
    if not condition:
        raise Refused(message, status)


def blocks_of(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def text_of(content):
    return "\n".join(block["text"] for block in blocks_of(content) if block["type"] == "text")


def tokens(value):
    return len(json.dumps(value, ensure_ascii=False).encode()) // 3 + 1


def digest(value):
    # Moving a cache marker is not a change of content.
    plain = json.loads(json.dumps(value), object_hook=lambda o: {k: v for k, v in o.items() if k != "cache_control"})
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()[:24]


@dataclass(eq=False)
class Request:
    body: dict
    local: bool = False
    started: float = field(default_factory=time.monotonic)
    first_text: float | None = None
    finished: float | None = None
    usage: dict | None = None

    @property
    def model(self):
        return self.body.get("model")

    @property
    def system(self):
        return text_of(self.body.get("system"))

    @property
    def tools(self):
        return {tool.get("name"): tool for tool in self.body.get("tools", [])}

    @property
    def schema(self):
        output = {} if self.local else self.body.get("output_config") or {}
        return (output.get("format") or {}).get("schema")

    @property
    def blocks(self):
        """Every block the model sees, in order, those inside tool results included."""
        found = []
        for message in self.body["messages"]:
            for block in blocks_of(message["content"]):
                found += [block, *(blocks_of(block.get("content")) if block["type"] == "tool_result" else [])]
        return [block for block in found if not (self.local and block["type"] in ("search_result", "document"))]

    @property
    def passages(self):
        return [block for block in self.blocks if block["type"] == "search_result"]

    @property
    def images(self):
        return [block["source"] for block in self.blocks if block["type"] == "image"]

    @property
    def tool_results(self):
        return [block for block in self.blocks if block["type"] == "tool_result"]

    @property
    def question(self):
        """The text of the last user turn that has any."""
        texts = [text_of(message["content"]) for message in self.body["messages"] if message["role"] == "user"]
        return next(filter(None, reversed(texts)), "")

    @property
    def text(self):
        """All that the model can read: system prompt, turns, tool results and passages."""
        parts = [
            f"{block['source']}\n{block['title']}\n{text_of(block['content'])}"
            if block["type"] == "search_result"
            else text_of([block])
            for block in self.blocks
        ]
        return "\n".join(filter(None, [self.system, *parts]))

    def signature(self, thinking, turn=None):
        """Signs the thought, then all that preceded the assistant turn at that index (default: the coming one)."""
        earlier = [(m["role"], blocks_of(m["content"])) for m in self.body["messages"][:turn]]
        while earlier and earlier[-1][0] == "assistant":  # A paused turn and its continuation are one turn.
            earlier.pop()
        return f"{digest(thinking)}.{digest([blocks_of(self.body.get('system')), self.body.get('tools', []), earlier])}"
