"""The backup file: a ZIP of a manifest, and then each table in the text format of COPY."""

import os
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from pydantic import AwareDatetime, BaseModel, PositiveInt, ValidationError

from rag_engine import outages
from rag_engine.errors import VouchError

FORMAT = 1
USE_THE_ORIGINAL = "Restore the file as `vouch backup` wrote it, or use another backup."
_MANIFEST = "vouch-backup.json"
_FIRST_NAME = 30  # Where a ZIP has the name of its first member.


class Table(BaseModel):
    columns: list[str]
    indexes: dict[str, str]
    """Definitions by name. Some are made while Vouch runs, so the migrations do not bring them back."""


class _Versioned(BaseModel):
    format: int


class Manifest(_Versioned):
    schema_version: PositiveInt
    taken_at: AwareDatetime
    tables: dict[str, Table]
    sequences: dict[str, int]
    """The last value of each that has given one."""


def member(table: str) -> str:
    return f"tables/{table}"


@contextmanager
def writing(path: Path, manifest: Manifest) -> Iterator[ZipFile]:
    """The file appears, or replaces an earlier backup, only once it is whole."""
    try:
        target = Path(os.path.realpath(path))
        if target.exists() and not _may_be_replaced(target):
            raise VouchError(f"{path} exists and is not a Vouch backup, so it was left alone. Name another file.")
        handle, partial = tempfile.mkstemp(".partial", "vouch-backup-", target.parent)  # With mode 0600.
        try:
            with os.fdopen(handle, "wb") as file:
                with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
                    archive.writestr(_MANIFEST, manifest.model_dump_json(indent=2))
                    yield archive
                file.flush()
                os.fsync(handle)
            Path(partial).replace(target)
        finally:
            Path(partial).unlink(missing_ok=True)
    except OSError as error:
        if outages.is_disk_full(error):
            raise VouchError(f"{outages.disk_full(path)} Or name a file on another disk.") from None
        raise VouchError(
            f"Cannot write {path} ({error.strerror}). Name a file in a folder that you may write to."
        ) from None


def verified(path: Path) -> Manifest:
    """The manifest, once every member has matched its checksum."""
    damaged = VouchError(
        f"{path} is cut short, damaged or edited. Copy it again as `vouch backup` wrote it, or use another backup."
    )
    try:
        if not _begins_as_backup(path):
            if _holds_a_manifest(path):
                raise VouchError(f"{path} is a backup that was unpacked and packed again. {USE_THE_ORIGINAL}")
            raise VouchError(f"{path} is not a Vouch backup. Name a file that `vouch backup` wrote.")
    except OSError as error:
        raise VouchError(f"Cannot read {path} ({error.strerror}). Name a file that `vouch backup` wrote.") from None
    try:
        with ZipFile(path) as archive:
            text = archive.read(_MANIFEST)
            if (found := _Versioned.model_validate_json(text).format) > FORMAT:
                raise VouchError(
                    f"{path} was written by a newer Vouch (format {found}; this one knows {FORMAT}). Upgrade Vouch."
                )
            manifest = Manifest.model_validate_json(text)
            if archive.testzip() or not {*map(member, manifest.tables)} <= {*archive.namelist()}:
                raise damaged
    # A wrong bit in a header can claim encryption, another compression, or a place outside the file.
    except (BadZipFile, zlib.error, ValidationError, EOFError, KeyError, OSError, RuntimeError, ValueError):
        raise damaged from None
    return manifest


def _may_be_replaced(path: Path) -> bool:
    if not path.is_file():
        return False
    return path.stat().st_size == 0 or _begins_as_backup(path)


def _holds_a_manifest(path: Path) -> bool:
    try:
        with ZipFile(path) as archive:
            return any(name.endswith(_MANIFEST) for name in archive.namelist())
    except (BadZipFile, RuntimeError, ValueError):
        return False


def _begins_as_backup(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(_FIRST_NAME + len(_MANIFEST))
    return head.startswith(b"PK") and head[_FIRST_NAME:] == _MANIFEST.encode()
