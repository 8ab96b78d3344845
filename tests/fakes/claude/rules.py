"""The requests that the Messages API refuses."""

import itertools
import re

from tests.fakes.claude import images
from tests.fakes.claude.models import MODELS
from tests.fakes.claude.request import blocks_of, digest, require, tokens
from tests.fakes.claude.schemas import check_schemas

# Shapes are "required keys | optional keys".
BODY = (
    "model max_tokens messages | system stream tools tool_choice thinking output_config stop_sequences metadata"
    " cache_control container diagnostics inference_geo service_tier speed"
)
BLOCKS = {
    "text": "text | citations cache_control",
    "image": "source | cache_control",
    "document": "source | title context citations cache_control",
    "search_result": "source title content | citations cache_control",
    "tool_result": "tool_use_id | content is_error status cache_control toolset_name",
    "thinking": "thinking signature |",
    "redacted_thinking": "data |",
    "tool_use": "id name input | caller cache_control toolset_name",
    "server_tool_use": "id name input | caller cache_control",
    "web_search_tool_result": "tool_use_id content | caller cache_control",
}
IN_TOOL_RESULT = {"text", "image", "document", "search_result"}
ALLOWED = {
    "user": IN_TOOL_RESULT | {"tool_result"},
    "assistant": {"text", "thinking", "redacted_thinking", "tool_use", "server_tool_use", "web_search_tool_result"},
    "system": {"text"},
    "tool_result": IN_TOOL_RESULT,
    "search_result": {"text"},
}
TOOL_OPTIONS = "strict cache_control allowed_callers defer_loading"
TOOL = f"name input_schema | type description input_examples eager_input_streaming {TOOL_OPTIONS}"
WEB_TOOL = f"type name | max_uses allowed_domains blocked_domains user_location response_inclusion {TOOL_OPTIONS}"
WEB_VERSIONS = ("web_search_20250305", "web_search_20260209", "web_search_20260318")


def check(request, thoughtful_calls):
    """`thoughtful_calls` holds the ids of tool calls that were sent out after a thinking block."""
    body = request.body
    _shape(body, BODY, "body")
    require(request.model in MODELS, f"model: {request.model}", 404)
    model, messages = MODELS[request.model], body["messages"]
    require(isinstance(body["max_tokens"], int), "max_tokens: must be an integer")
    require(1 <= body["max_tokens"] <= model.max_output, f"max_tokens: must be 1 to {model.max_output}")
    size = tokens(images.without_data(body))
    require(size <= model.max_input, f"prompt is too long: {size} tokens > {model.max_input} maximum")
    require(isinstance(messages, list) and messages, "messages: at least one message is required")
    if body.get("system"):
        _content(body["system"], "system", "system")
    for index, message in enumerate(messages):
        _shape(message, "role content |", f"messages.{index}")
        roles = ("user", "assistant", "system") if index else ("user", "assistant")
        require(message["role"] in roles, f"messages.{index}: unexpected role {message['role']!r}")
        _content(message["content"], message["role"], f"messages.{index}.content")
    if messages[-1]["role"] == "assistant":
        paused = blocks_of(messages[-1]["content"])[-1]["type"] in ("server_tool_use", "web_search_tool_result")
        require(paused or model.prefill, "This model does not support assistant message prefill")
    marked = [body, *blocks_of(body.get("system")), *body.get("tools", []), *request.blocks]
    require(sum(bool(item.get("cache_control")) for item in marked) <= 4, "At most 4 blocks may have cache_control")
    images.check(request.images)
    _tools(request)
    _settings(request, model)
    _citations(request)
    _tool_order(messages)
    _history(request, model, thoughtful_calls)


def _shape(value, shape, where):
    required, optional = (set(names.split()) for names in shape.split("|"))
    require(isinstance(value, dict), f"{where}: must be an object")
    require(required <= value.keys(), f"{where}: {sorted(required - value.keys())}: Field required")
    extra = value.keys() - required - optional
    require(not extra, f"{where}: {sorted(extra)}: Extra inputs are not permitted")


def _content(content, place, where):
    require(content and isinstance(content, str | list), f"{where}: must be non-empty text or a list of blocks")
    for index, block in enumerate(blocks_of(content)):
        here, kind = f"{where}.{index}", isinstance(block, dict) and block.get("type")
        require(kind in ALLOWED[place], f"{here}: a block of type {kind!r} is not allowed in {place} content")
        _shape(block, f"type {BLOCKS[kind]}", here)
        if kind == "text":
            has_text = isinstance(block["text"], str) and block["text"].strip()
            require(has_text, f"{here}: text content blocks must contain non-whitespace text")
            require(place == "assistant" or not block.get("citations"), f"{here}: only assistant text has citations")
        elif kind == "search_result":
            require(all(isinstance(block[key], str) for key in ("source", "title")), f"{here}: must be strings")
            require(isinstance(block["content"], list), f"{here}.content: must be a list")
            _content(block["content"], kind, f"{here}.content")
        elif kind == "tool_result" and block.get("content"):
            _content(block["content"], kind, f"{here}.content")
            kinds = {inner["type"] == "search_result" for inner in blocks_of(block["content"])}
            require(len(kinds) == 1, f"{here}: search_result blocks cannot be mixed with other block types")


def _tools(request):
    tools = request.body.get("tools", [])
    require(len(request.tools) == len(tools), "tools: Tool names must be unique")
    for index, tool in enumerate(tools):
        if tool.get("type") in WEB_VERSIONS:
            _shape(tool, WEB_TOOL, f"tools.{index}")
            require(tool["name"] == "web_search", f"tools.{index}.name: must be 'web_search'")
            both = tool.get("allowed_domains") is not None and tool.get("blocked_domains") is not None
            require(not both, f"tools.{index}: allowed_domains and blocked_domains cannot both be set")
        else:
            require(tool.get("type") in (None, "custom"), f"tools.{index}: unknown tool type {tool.get('type')!r}")
            _shape(tool, TOOL, f"tools.{index}")
            require(re.fullmatch(r"[a-zA-Z0-9_-]{1,128}", tool["name"]), f"tools.{index}.name: invalid name")
            require(tool["input_schema"].get("type") == "object", f"tools.{index}.input_schema: must be an object")
    strict = [tool["input_schema"] for tool in tools if tool.get("strict") and "input_schema" in tool]
    require(len(strict) <= 20, "tools: at most 20 tools may be strict")
    output = request.body.get("output_config", {})
    _shape(output, "| effort format", "output_config")
    if output.get("format") is not None:
        _shape(output["format"], "type schema |", "output_config.format")
        require(output["format"]["type"] == "json_schema", "output_config.format.type: must be 'json_schema'")
        strict.append(request.schema)
    check_schemas(strict)


def _settings(request, model):
    body = request.body
    if effort := body.get("output_config", {}).get("effort"):
        require(model.effort, "output_config.effort: not supported by this model")
        require(effort in ("low", "medium", "high", "xhigh", "max"), f"output_config.effort: unknown level {effort!r}")
    if thinking := body.get("thinking", {}):
        kind = thinking.get("type")
        require(kind in model.thinking, f"thinking.type: {kind!r} is not supported by {request.model}")
        shapes = {"enabled": "type budget_tokens | display", "adaptive": "type | display"}
        _shape(thinking, shapes.get(kind, "type |"), "thinking")
        if kind == "enabled":
            require(1024 <= thinking["budget_tokens"] < body["max_tokens"], "thinking.budget_tokens: out of range")
    choice = body.get("tool_choice", {"type": "auto"})
    _shape(choice, "type | name disable_parallel_tool_use", "tool_choice")
    require(choice["type"] in ("auto", "none", "any", "tool"), "tool_choice.type: unknown")
    if choice["type"] in ("any", "tool"):
        require(model.forced_tools, f"tool_choice: {request.model} does not support forcing a tool")
        require(thinking.get("type") != "enabled", "tool_choice: cannot force a tool while thinking is enabled")
        offered = choice.get("name") in request.tools if choice["type"] == "tool" else request.tools
        require(offered, "tool_choice: that tool is not in tools")


def _citations(request):
    def enabled(block):
        return bool((block.get("citations") or {}).get("enabled"))

    states = {enabled(passage) for passage in request.passages}
    require(len(states) <= 1, "Citations must be enabled on all search_result blocks or on none")
    web = any(tool.get("type") in WEB_VERSIONS for tool in request.tools.values())
    require(not (web and False in states), "Citations must be enabled on search results when web search is offered")
    cited = True in states or any(enabled(block) for block in request.blocks if block["type"] == "document")
    require(not (cited and request.schema), "Citations cannot be enabled together with output_config.format")


def _tool_order(messages):
    waiting, server_pending = [], False
    for role, group in itertools.groupby(messages, key=lambda message: message["role"]):
        blocks = [block for message in group for block in blocks_of(message["content"])]
        kinds = [block["type"] for block in blocks]
        results = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
        require(sorted(results) == sorted(waiting), f"tool_use ids {waiting} need a tool_result each next: {results}")
        require(set(kinds[: len(results)]) <= {"tool_result"}, "tool_result blocks must come before other content")
        require(not server_pending or len(results) == len(blocks), "No text may follow while a server tool is pending")
        waiting = [block["id"] for block in blocks if block["type"] == "tool_use"]
        server_pending = role == "assistant" and kinds[-1] in ("server_tool_use", "tool_use") and _unanswered(blocks)
    require(not waiting, f"tool_use ids {waiting} need a tool_result each next")


def _unanswered(blocks):
    answered = {block.get("tool_use_id") for block in blocks}
    return any(block["type"] == "server_tool_use" and block["id"] not in answered for block in blocks)


def _history(request, model, thoughtful_calls):
    for index, message in enumerate(request.body["messages"]):
        blocks = blocks_of(message["content"])
        for block in blocks:
            if block["type"] == "thinking":
                given, right = block["signature"], request.signature(block["thinking"], index)
                require(given.split(".")[0] == right.split(".")[0], f"messages.{index}: Invalid thinking signature")
                unchanged = given == right or not model.binds_thinking
                require(unchanged, f"messages.{index}: system, tools or earlier messages changed after this thinking")
            elif block["type"] == "tool_use" and block["id"] in thoughtful_calls:
                require(blocks[0]["type"] == "thinking", f"messages.{index}: the turn's thinking block is missing")
            elif block["type"] == "web_search_tool_result" and isinstance(block["content"], list):
                intact = all(hit.get("encrypted_content") == digest(hit.get("url")) for hit in block["content"])
                require(intact, f"messages.{index}: Invalid encrypted_content")
