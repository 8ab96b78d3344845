"""The YAML block at the top of a Markdown file."""

import re
from collections.abc import Iterator

import yaml
from frontmatter.default_handlers import YAMLHandler

# The library's own boundary takes any row of dashes, and not the `...` with which YAML may end.
_HANDLER = YAMLHandler(re.compile(r"\A\s*---[ \t]*\n|(?<=\n)(?:---|\.\.\.)[ \t]*$", re.M))
_FIELD = re.compile(r"^([\w-]+):(?:[ \t]+(.*(?:\n[ \t-].*)*))?$", re.M)


def split(source: str) -> tuple[dict[str, str], str]:
    """The fields, and the text after them."""
    if not _HANDLER.detect(source):
        return {}, source
    try:
        block, text = _HANDLER.split(source)
    except ValueError:  # It is never closed.
        return {}, source
    try:
        # This loader leaves every value a string, so `no` and `1.10` stay as written.
        fields = _HANDLER.load(block, Loader=yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError, ValueError):
        if _FIELD.match(block):
            # Usually an unquoted colon in a title. Lines that are not fields are kept as text.
            salvaged = {key: value.strip("\"' ") for key, value in _FIELD.findall(block)}
            return salvaged, _FIELD.sub("", block) + "\n" + text
        return {}, source
    if not isinstance(fields, dict) or block.startswith("\n\n") or any(len(key.split()) > 3 for key in fields):
        return {}, source  # Text between two horizontal rules.
    return {key: ", ".join(_strings(value, set())) for key, value in fields.items()}, text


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
