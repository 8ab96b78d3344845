"""What it takes for one `.env` file to serve Vouch, Docker Compose and `docker run --env-file`."""

import json
import re
from pathlib import Path
from typing import Any

from dotenv.parser import parse_stream

from rag_engine.errors import VouchError


def check_lines(path: Path) -> None:
    """python-dotenv skips a line that it cannot parse, and Vouch would start without that setting."""
    if not path.is_file():
        return
    with path.open(encoding="utf-8") as file:
        bindings = list(parse_stream(file))
    for binding in bindings:
        # A name alone is allowed, since to Docker it means the shell's value. NAME:value would pass for one.
        lacks_equals = binding.key and binding.value is None and not re.fullmatch(r"[\w.-]+", binding.key)
        if binding.error or lacks_equals:
            text = binding.original.string
            blank_lines = text.removesuffix(text.lstrip()).count("\n")
            raise VouchError(
                f"Line {binding.original.line + blank_lines} of {path} cannot be parsed. "
                "Write it as NAME=value, close any quote that it opens, or begin it with # to make it a comment."
            )


def json_setting(given: Any, manual: str) -> Any:
    """The setting's JSON, without the quotes that `docker run --env-file` leaves around it."""
    if not isinstance(given, str):
        return given
    text = given.strip()
    try:
        if text.startswith("'") and text.endswith("'"):
            text = text[1:-1]
        elif text.startswith('"'):
            text = json.loads(text)
        return json.loads(text or "{}")
    except json.JSONDecodeError as error:
        raise ValueError(f"This is not JSON ({error}). Write it on one line, as in {manual}.") from None
