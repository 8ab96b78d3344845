"""Where llama-server (build 9222) differs from Anthropic.

It takes any key and model, drops search results, ignores `output_config`, and sends no request id.
"""

from tests.fakes.claude import stream
from tests.fakes.claude.request import require, tokens

_TOO_LONG = "exceeds the available context size"


def check(request, context):
    size = tokens(request.text)
    require(size <= context, f"request ({size} tokens) {_TOO_LONG} ({context} tokens), try increasing it")


def error_body(status, text):
    kind = "exceed_context_size_error" if _TOO_LONG in text else "not_found_error" if status == 404 else "server_error"
    return {"error": {"code": status, "message": text, "type": kind}}


def message(whole):
    """It names the file that it loaded, whichever model was asked for."""
    usage = {name: whole["usage"][name] for name in ("cache_read_input_tokens", "input_tokens", "output_tokens")}
    return {key: value for key, value in whole.items() if key != "stop_details"} | {"model": "m.gguf", "usage": usage}


def events(whole):
    for event in stream.events(whole):
        if event["type"] == "message_start":
            yield event | {"message": message(event["message"])}
        elif event["type"] == "message_delta":
            ending = {"stop_reason": whole["stop_reason"], "stop_sequence": None}
            yield event | {"delta": ending, "usage": {"output_tokens": whole["usage"]["output_tokens"]}}
        elif event["type"] != "ping":
            yield event
