"""A strict, scriptable stand-in for the Messages API that the real anthropic SDK talks to."""

from tests.fakes.claude.replies import (
    as_json,
    call,
    cite,
    cut_off,
    empty,
    ends_early,
    error_mid_stream,
    http_error,
    pause_turn,
    refusal,
    say,
    slow,
    web_cite,
    web_error,
    web_search,
)
from tests.fakes.claude.server import FakeClaude

__all__ = [
    "FakeClaude",
    "as_json",
    "call",
    "cite",
    "cut_off",
    "empty",
    "ends_early",
    "error_mid_stream",
    "http_error",
    "pause_turn",
    "refusal",
    "say",
    "slow",
    "web_cite",
    "web_error",
    "web_search",
]
