"""Ingestion's settings, on top of the engine's. docs/reference/settings.md describes each."""

import re
from dataclasses import dataclass
from typing import Annotated

from pydantic import BeforeValidator, Field, field_validator
from pydantic_settings import NoDecode

from ingestion.limits import Limits
from rag_engine.settings import EngineSettings, SettingsGroup, split_commas

CommaSeparated = Annotated[frozenset[str], NoDecode, BeforeValidator(split_commas)]


class FileSettings(SettingsGroup):
    """Limits on fetching and reading a document."""

    max_file_mb: float = Field(100, gt=0, allow_inf_nan=False)
    max_text_mb: float = Field(25, gt=0, allow_inf_nan=False)
    max_pages: int = Field(Limits.pages, gt=0)
    max_rows: int = Field(Limits.rows, gt=0)
    max_unpacked_mb: float = Field(Limits.unpacked_mb, gt=0, allow_inf_nan=False)
    parse_seconds: float = Field(300, gt=0, le=86_400)
    parse_memory_mb: int = Field(2048, ge=64, le=2**20)
    hand_over_files: bool = True
    read_pictures: bool = False
    max_pictures: int = Field(50, gt=0, le=1000)
    fetch_timeout: float = Field(60, gt=0, allow_inf_nan=False)
    allowed_private_hosts: CommaSeparated = frozenset()

    @field_validator("allowed_private_hosts")
    @classmethod
    def _are_hosts(cls, hosts: frozenset[str]) -> frozenset[str]:
        if any(re.search(r"[/*\s]", host) for host in hosts):
            raise ValueError("List each as HOST or HOST:PORT, with commas between. URLs, ranges and * match nothing.")
        return hosts

    @property
    def max_file_bytes(self) -> int:
        return int(self.max_file_mb * 1024 * 1024)


@dataclass(frozen=True)
class IngestionSettings(EngineSettings):
    files: FileSettings
