"""Take the Liquid, Jinja, GitBook and Hugo tags out of a site's Markdown, keeping the words that they would show."""

import re
from collections.abc import Iterator

OPEN_TAB, _CLOSE_TAB = "\n:::tab-item ", "\n:::\n"
CODE = r"""
    (?P<code>^[ \t>]*+(?P<fence>`{3,}+(?![^\n]*`)|~{3,}+).*?(?:\n[ \t>]*(?P=fence)|\Z)
        | (?<![`\\])(?P<ticks>`++)(?:(?!\n\s*\n).)+?(?<!`)(?P=ticks)(?!`))
"""
# Unclosed openers must not each search to the end of the file, so no match runs past the next opener.
_PIECE = re.compile(
    CODE
    + r"""
    | (?P<raw>\{%-?\s*raw\s*-?%\}(?:(?!\{%-?\s*raw\b).)*?\{%-?\s*endraw\s*-?%\})
    | \{%-?\s*comment\s*-?%\}(?:(?!\{%-?\s*comment\b).)*?\{%-?\s*endcomment\s*-?%\}
    | \{\#\s[^{}]*\s\#\}
    | (?:\{%-?|\{\{[<%])\s*+(?P<name>/?\s*+[a-zA-Z][\w./-]*+)
        (?P<arguments>(?:(?!\{%|\{\{<|\n\s*\n).)*?)(?:[>%]\}\}|%\})
    | (?P<variable>\{\{[^{}\n]*\}\})
    """,
    re.S | re.M | re.X,
)
_RAW_MARK = re.compile(r"\{%-?\s*(?:end)?raw\s*-?%\}")
_OPEN_TARGET = re.compile(r"(?:\]\(\s*|\]:[ \t]*|\b(?:href|src)=[\"']?)[^\s()<>\"']*\Z")
_PATH = re.compile(r"""["']([^\s"'()<>]+)["']""")
_SITE_ROOT = re.compile(r"\{\{-?\s*site\.(?:base)?url\s*-?\}\}")
_UNKNOWN = "{{}}"
_STRING = re.compile(r"(?:\b(\w++)\s*[=:]\s*)?(?:\"([^\"]*)\"|'([^']*)')")
_SHOWN_ARGUMENTS = {
    "alt", "caption", "content", "description", "heading", "label", "message", "question", "summary", "text", "title",
}  # fmt: skip
_ADDRESS_ARGUMENTS = {"href", "link", "to", "url"}
_TAB = re.compile(r"(?P<end>/|end)?(?:tabs\.)?tab(?:-?item|-?panel)?")
_LOGIC = {"assign", "capture", "case", "cycle", "elif", "elsif", "for", "if", "set", "unless", "when"}


def strip_tags(source: str) -> str:
    if "{" not in source:
        return source
    parts: list[str] = []
    position = 0
    tags = Tags()
    for piece in _PIECE.finditer(source):
        parts.append(source[position : piece.start()])
        position = piece.end()
        if piece["raw"] or piece["code"]:
            parts.append(_RAW_MARK.sub("", piece[0]))
        elif _OPEN_TARGET.search("".join(part[-300:] for part in parts[-5:])):
            parts.append(_target(piece[0]))
        elif piece["variable"]:
            # `Dear {{name}}` in a letter is there to be read; `{{ site.baseurl }}` is not.
            parts.append("" if re.match(r"\{\{-?\s*(?:site|page)\.", piece[0]) else piece[0])
        elif piece["name"]:
            words = tags.shown(piece["name"], piece["arguments"])
            parts.append(f"{words} " if words and source[position : position + 1].isalnum() else words)
    return "".join(parts) + source[position:]


def _target(tag: str) -> str:
    """Where only the site knows the address, a placeholder keeps the link's form, and the graph gets its last part."""
    if _SITE_ROOT.fullmatch(tag):
        return ""
    if not (path := _PATH.search(tag)):
        return _UNKNOWN
    if path[1].startswith(("/", "#", "http://", "https://")):
        return path[1]
    return f"{_UNKNOWN}/{path[1]}"


class Tags:
    """Each site defines its own tags, so what one shows is judged from its name and the look of its arguments."""

    def __init__(self) -> None:
        self._labels: Iterator[str] = iter(())
        """Those that a set of tabs lists for the tabs within it."""

    def shown(self, name: str, arguments: str) -> str:
        name = name.lower().replace(" ", "")
        strings = [(key, double or single) for key, double, single in _STRING.findall(arguments)]
        unnamed: list[str] = [value for key, value in strings if not key]
        if name in ("tabs", "tabpane"):
            named = [value for key, value in strings if key == "label"]
            self._labels = iter(named or dict(strings).get("items", "").replace(",", "\n").splitlines() or unnamed)
            return ""
        if tab := _TAB.fullmatch(name):
            return _CLOSE_TAB if tab["end"] else self._open_tab(dict(reversed(strings)), arguments)
        if name in _LOGIC or "icon" in name:
            return ""
        if "channel" in name and unnamed:
            return unnamed[1] if len(unnamed) > 1 else "\\#" + unnamed[0].lstrip("#")
        if name.startswith(("image", "img", "figure")):
            unnamed = unnamed[1:][-1:]  # The file comes first and the description last, with any classes between.
            strings = [(key, value) for key, value in strings if key not in _ADDRESS_ARGUMENTS]
        words = [value for value in unnamed if re.search(r"\s|^[A-Z][^/_]*$|^https?://", value)]
        words += [value for key, value in strings if key in _SHOWN_ARGUMENTS]
        addresses = (value for key, value in strings if key in _ADDRESS_ARGUMENTS and re.match(r"https?://", value))
        return " ".join([*words, *addresses])

    def _open_tab(self, given: dict[str, str], arguments: str) -> str:
        listed = next(self._labels, "")
        labels = (*map(given.get, ("label", "title", "header", "tabName", "name", "")), listed, given.get("value"))
        label = next(filter(None, labels), "" if "=" in arguments else arguments.strip(" -/"))
        return OPEN_TAB + " ".join(label.split()) + (_CLOSE_TAB if arguments.rstrip().endswith("/") else "\n")
