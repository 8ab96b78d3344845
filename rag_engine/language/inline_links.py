"""Links as a document's text holds them, `[label](target)`. A target is for the reader, and not for ranking."""

import re
from bisect import bisect_left, bisect_right
from urllib.parse import quote, urljoin, urlsplit

LINK = re.compile(r"\[(?P<label>[^\[\]\n]{1,500})\]\((?P<target>(?:https?://|mailto:)[^\s()\[\]<>]{1,2000})\)")
_LABEL = re.compile(r"[^\[\]\s](?:[^\[\]\n]{0,498}[^\[\]\s])?")
_PLACEHOLDER = re.compile(r"(?i)(?:\{|%7B){2}")


def without_targets(text: str) -> str:
    return LINK.sub(r"\g<label>", text)


def linked(words: str, target: str, base: str | None = None) -> str:
    """The words as a link, if the target leads to a web page. Without its target, the result is the words again."""
    label = _LABEL.search(words)
    address = _web_address(target, base)
    if not label or not address or label[0] in (address, target) or LINK.search(words):
        return words
    link = f"[{label[0]}]({address})"
    if not LINK.fullmatch(link):
        return words
    return words[: label.start()] + link + words[label.end() :]


def _web_address(target: str, base: str | None) -> str | None:
    target = target.strip()
    if target in ("", "#") or _PLACEHOLDER.search(target):
        return None
    try:
        parts = urlsplit(urljoin(base or "", target))
        if parts.scheme not in ("http", "https") or not parts.hostname:
            return None
        return quote(parts.geturl(), safe="%/:?#@!$&'*+,;=")
    except ValueError:
        return None


class Offsets:
    """Converts between places in a text and in the same text without its targets."""

    def __init__(self, text: str) -> None:
        self._links = list(LINK.finditer(text))
        self._ends = [link.end() for link in self._links]
        self._hidden = [0]
        self._label_ends = []
        for link in self._links:
            self._hidden.append(self._hidden[-1] + len(link[0]) - len(link["label"]))
            self._label_ends.append(link.end() - self._hidden[-1])

    def plain(self, offset: int) -> int:
        """For a place that is not inside a link."""
        return offset - self._hidden[bisect_right(self._ends, offset)]

    def around(self, start: int, end: int) -> tuple[int, int]:
        """Where these places without targets are in the text, widened so that they cut no link."""
        first = bisect_right(self._label_ends, start)
        last = bisect_left(self._label_ends, end)
        start += self._hidden[first]
        end += self._hidden[last]
        if first < len(self._links):
            start = min(start, self._links[first].start())
        if last < len(self._links) and end > self._links[last].start():
            end = self._ends[last]
        return start, end

    def cut_at(self, plain: int) -> int | None:
        """None if that place is inside a label."""
        index = bisect_left(self._label_ends, plain)
        offset = plain + self._hidden[index]
        if index == len(self._links) or offset <= self._links[index].start():
            return offset
        return self._ends[index] if plain == self._label_ends[index] else None
