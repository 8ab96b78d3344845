"""The YAML block at the top of a Markdown file."""

import re
from collections.abc import Iterator

import yaml

_BLOCK = re.compile(r"\s*---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$", re.S | re.M)
_FIELD = re.compile(r"^([\w-]+):(?:[ \t]+(.*(?:\n[ \t-].*)*))?$", re.M)


def split(source: str) -> tuple[dict[str, str], str]:
    """The fields, and the text after them."""
    block = _BLOCK.match(source)
    if not block:
        return {}, source
    try:
        # This loader leaves every value a string, so `no` and `1.10` stay as written.
        fields = yaml.load(block[1], Loader=yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError, ValueError):
        if _FIELD.match(block[1]):
            # Usually an unquoted colon in a title. Lines that are not fields are kept as text.
            salvaged = {key: value.strip("\"' ") for key, value in _FIELD.findall(block[1])}
            return salvaged, _FIELD.sub("", block[1]) + "\n" + source[block.end() :]
        return {}, source
    if not isinstance(fields, dict) or block[1].startswith("\n\n") or any(len(key.split()) > 3 for key in fields):
        return {}, source  # Text between two horizontal rules.
    return {key: ", ".join(_strings(value, set())) for key, value in fields.items()}, source[block.end() :]


def _strings(value: object, seen: set[int]) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif id(value) not in seen:  # Aliases can repeat a collection without end.
        seen.add(id(value))
        if isinstance(value, dict):
            yield from (f"{key}: {', '.join(_strings(each, seen))}" for key, each in value.items())
        elif isinstance(value, list):
            for each in value:
                yield from _strings(each, seen)
