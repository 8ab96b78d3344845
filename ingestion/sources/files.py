"""Files and folders on this machine."""

import os
import stat
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from ingestion.content import RawDocument
from ingestion.sources.limits import too_large
from ingestion.sources.modified import day_of_timestamp
from rag_engine.errors import VouchError
from rag_engine.language.text import clean

_SKIPPED_PREFIXES = (".", "~$")  # Hidden entries, and the lock files of open Office documents.


def absolute(typed: str) -> Path:
    """The path that identifies a file. `Path.resolve` would rename a link after its target."""
    return Path(os.path.abspath(os.path.expanduser(typed)))  # noqa: PTH100, PTH111


def walk(path: Path) -> Iterator[Path]:
    """Every file under a folder, in order. A folder that cannot be listed is yielded too, for `load` to report."""
    visited: set[tuple[int, int]] = set()
    pending = [path]
    linked: list[Path] = []
    while pending or linked:
        # Linked folders come last, so that a file which can also be reached directly keeps its real path.
        current = pending.pop() if pending else linked.pop(0)
        try:
            status = current.stat()
            if stat.S_ISDIR(status.st_mode):
                if (status.st_dev, status.st_ino) not in visited:
                    visited.add((status.st_dev, status.st_ino))
                    folders, others = _entries(current)
                    linked += folders
                    pending += reversed(others)
                continue
        except OSError:
            pass
        yield current


def _entries(folder: Path) -> tuple[list[Path], list[Path]]:
    """The folder's links to other folders, and everything else in it."""
    links, others = [], []
    for entry in sorted(folder.iterdir()):
        if entry.name.startswith(_SKIPPED_PREFIXES):
            continue
        # Unlike Path's methods, these do not raise for an entry that may not be examined.
        if not (os.path.islink(entry) and os.path.isdir(entry)):  # noqa: PTH112, PTH114
            others.append(entry)
        # A link upwards would take in the folder's siblings.
        elif not folder.resolve().is_relative_to(entry.resolve()):
            links.append(entry)
    return links, others


def load(path: Path, max_bytes: int) -> RawDocument:
    source = str(absolute(str(path)))
    shown = clean(source)
    if any(character in "\n\r" or clean(character) in ("", "\ufffd") for character in source):
        raise VouchError(f"{shown} has a name that is not valid text. Rename it and add it again.")
    try:
        status, link_status = path.stat(), path.lstat()
        if stat.S_ISDIR(status.st_mode):
            next(path.iterdir(), None)  # If `walk` yielded it, this raises the reason.
            raise VouchError(f"{shown} is a folder. Add the files in it.")
        # Opening a pipe would wait for ever, and a device may never end.
        if not stat.S_ISREG(status.st_mode):
            raise VouchError(
                f"{shown} is a pipe, socket or device, not a file. Save its content to a file and add that."
            )
        if status.st_size > max_bytes:
            raise too_large(shown, max_bytes)
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except (FileNotFoundError, NotADirectoryError):
        raise VouchError(f"{shown} does not exist. Check the path and try again.") from None
    except PermissionError:
        raise VouchError(
            f"{shown} cannot be read: permission denied. Allow this user to read it and try again."
        ) from None
    except OSError as error:
        raise VouchError(f"{shown} cannot be read: {error.strerror}. Check that it opens, then try again.") from None
    if len(data) > max_bytes:
        raise too_large(shown, max_bytes)
    # Unlike the time of modification, this one cannot be set back.
    touched = datetime.fromtimestamp(max(status.st_ctime, link_status.st_ctime), UTC)
    return RawDocument(source, clean(path.name), data, modified=day_of_timestamp(status.st_mtime), touched=touched)
