"""Who may add and manage which source, at the terminal, in chat and in the console."""

import os
import re

from bot.settings.operation import SyncSettings
from ingestion.folders.exclusions import exclusion_pattern
from ingestion.sources.files import absolute
from ingestion.sync.records import Kind, Source
from ingestion.sync.scope import start_address
from rag_engine.audience import Identity
from rag_engine.errors import VouchError
from rag_engine.language import clean

NOT_A_SOURCE = (
    "Give a website's address, starting with https://. "
    "Only an admin can add a service that is set up on the server, and only the terminal can add a folder."
)
FOLDER_SOURCE = "That is a folder on the server. Sync or remove it from the command line."
NOT_SOURCE_OWNER = "Only the person who added {name}, or an admin, can sync or remove it."


def locate_for_terminal(target: str, settings: SyncSettings) -> tuple[Kind, str]:
    if kind := settings.kind_of(target):
        return kind, target
    if re.match(r"(?i)[a-z][a-z0-9+.-]+://", target):
        return "website", start_address(target)
    path = str(absolute(target))
    if not target or not os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises for some paths.
        raise VouchError(
            f"{clean(target)!r} is not a folder, a URL or a name in VOUCH_CONNECTORS or VOUCH_READERS. "
            "Add a file with `vouch ingest`."
        )
    if not path.isprintable():
        raise VouchError(f"{clean(path)} has a name that is not valid text. Rename it and add it again.")
    return "folder", path


def locate_for_person(target: str, settings: SyncSettings, *, admin: bool) -> tuple[Kind, str]:
    if target.lower().startswith(("http://", "https://")):
        return "website", start_address(target)
    if admin and (kind := settings.kind_of(target)):
        return kind, target
    raise VouchError(NOT_A_SOURCE)


def checked_exclusions(kind: Kind, location: str, typed: list[str]) -> list[str]:
    """An empty one stays empty, and clears those that are stored."""
    if typed and kind == "reader":
        raise VouchError("--exclude is not for readers. Narrow this one with its arguments in VOUCH_READERS.")
    return [one and exclusion_pattern(one, location if kind == "folder" else None) for one in typed]


def why_not_theirs(source: Source, person: Identity | None, *, admin: bool) -> str | None:
    """None if they may sync it, decide on its removals and remove it. The terminal always may."""
    if person and source.kind == "folder":
        return FOLDER_SOURCE
    if person and source.owner != person.key and not admin:
        return NOT_SOURCE_OWNER.format(name=source.name_in_chat)
    return None
