"""Groups documents as their authors did, by the folders of a file system or a website."""

import re
from collections import defaultdict
from collections.abc import Sequence
from urllib.parse import unquote, urlsplit

_FEWEST_FOLDERS = 4
_FEWEST_DOCUMENTS = 2
_LEAST_SHARE = 0.7
_ORDERING = re.compile(r"^\d{1,3}[-_. ]+")


def folders_of(source: str) -> list[str]:
    if source.startswith(("http://", "https://")):
        return unquote(urlsplit(source).path).strip("/").split("/")[:-1]
    if source.startswith("/"):
        return source.split("/")[1:-1]
    return []


def by_folder(sources: Sequence[str]) -> dict[str, list[int]]:
    """The positions of each folder's sources, under its name in words. Empty unless most are filed in this way."""
    paths = [folders_of(source) for source in sources]
    positions = list(range(len(sources)))
    depth = 0
    while positions:
        folders = defaultdict(list)
        for position in positions:
            if depth < len(paths[position]):
                folders[paths[position][depth]].append(position)
        largest = max(folders.values(), key=len, default=[])
        if len(largest) < _LEAST_SHARE * len(sources):
            return _named(folders, len(sources))
        positions = largest  # Nearly everything is in it, so it is the library, and no topic.
        depth += 1
    return {}


def _named(folders: dict[str, list[int]], total: int) -> dict[str, list[int]]:
    named: dict[str, list[int]] = defaultdict(list)
    for folder, positions in folders.items():
        name = re.sub(r"[-_\s]+", " ", _ORDERING.sub("", folder)).strip()
        if len(positions) >= _FEWEST_DOCUMENTS and any(map(str.isalpha, name)):  # A year is no topic.
            named[name] += positions
    if len(named) < _FEWEST_FOLDERS or sum(map(len, named.values())) < _LEAST_SHARE * total:
        return {}
    return named
