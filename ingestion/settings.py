"""Ingestion's settings, on top of the engine's. docs/settings.md describes each."""

from typing import Annotated

from pydantic import BeforeValidator, Field
from pydantic_settings import NoDecode

from ingestion.limits import Limits
from rag_engine.settings import EngineSettings, split_commas

CommaSeparated = Annotated[frozenset[str], NoDecode, BeforeValidator(split_commas)]


class IngestionSettings(EngineSettings):
    max_file_mb: float = Field(100, gt=0, allow_inf_nan=False)
    max_text_mb: float = Field(25, gt=0, allow_inf_nan=False)
    max_pages: int = Field(Limits.pages, gt=0)
    max_rows: int = Field(Limits.rows, gt=0)
    max_unpacked_mb: float = Field(Limits.unpacked_mb, gt=0, allow_inf_nan=False)
    parse_seconds: float = Field(300, gt=0, le=86_400)
    parse_memory_mb: int = Field(2048, ge=64, le=2**20)
    fetch_timeout: float = Field(60, gt=0, allow_inf_nan=False)
    allowed_private_hosts: CommaSeparated = frozenset()

    @property
    def max_file_bytes(self) -> int:
        return int(self.max_file_mb * 1024 * 1024)
