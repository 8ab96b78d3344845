"""What each model accepts. Where that is not documented, the stricter reading is taken."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Model:
    thinking: tuple = ("adaptive",)
    thinks_by_default: bool = True
    forced_tools: bool = False
    binds_thinking: bool = True  # Thinking blocks are signed against everything before them.
    prefill: bool = False
    effort: bool = True
    max_input: int = 1_000_000
    max_output: int = 128_000


HAIKU_4_5 = Model(
    ("enabled", "disabled"),
    thinks_by_default=False,
    forced_tools=True,
    binds_thinking=False,
    prefill=True,
    effort=False,
    max_input=200_000,
    max_output=64_000,
)
MODELS = {
    "claude-haiku-5-5": Model(("adaptive", "disabled"), forced_tools=True),
    "claude-sonnet-5-6": Model(),
    "claude-sonnet-5-5": Model(("adaptive", "between_tools")),
    "claude-opus-5-6": Model(),
    "claude-opus-5-5": Model(),
    "claude-fable-5-2": Model(),
    "claude-sonnet-5": Model(("adaptive", "disabled"), forced_tools=True, binds_thinking=False),
    "claude-sonnet-4-6": Model(
        ("adaptive", "enabled", "disabled"), thinks_by_default=False, forced_tools=True, binds_thinking=False
    ),
    "claude-haiku-4-5": HAIKU_4_5,
    "claude-haiku-4-5-20251001": HAIKU_4_5,
}
