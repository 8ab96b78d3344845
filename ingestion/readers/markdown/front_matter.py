"""The YAML or TOML block at the top of a Markdown file."""

import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress

import yaml
from frontmatter.default_handlers import YAMLHandler

# The library's own boundary takes any row of dashes, and not the `...` with which YAML may end.
_HANDLER = YAMLHandler(re.compile(r"\A\s*---[ \t]*\n|(?<=\n)(?:---|\.\.\.)[ \t]*$", re.M))
_TOML = re.compile(r"\s*\+\+\+\n(.*?)\n\+\+\+$", re.M | re.S)
_FIELD = re.compile(r"^([\w-]+):(?:[ \t]+(.*(?:\n[ \t-].*)*))?$", re.M)


def split(source: str) -> tuple[dict[str, str], str]:
    """The fields, and the text after them."""
    if toml := _TOML.match(source):
        with suppress(tomllib.TOMLDecodeError, RecursionError):
            return _flat(tomllib.loads(toml[1])), source[toml.end() :]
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
    return _flat(fields), text


def _flat(fields: dict[str, object]) -> dict[str, str]:
    return {key: ", ".join(_strings(value, set())) for key, value in fields.items()}


def _strings(value: object, seen: set[int]) -> Iterator[str]:
    if not isinstance(value, dict | list):
        yield str(value)
    elif id(value) not in seen:  # Aliases can repeat a collection without end.
        seen.add(id(value))
        if isinstance(value, dict):
            yield from (f"{key}: {', '.join(_strings(each, seen))}" for key, each in value.items())
        else:
            for each in value:
                yield from _strings(each, seen)
