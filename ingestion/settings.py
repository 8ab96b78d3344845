"""Ingestion's settings, on top of the engine's. docs/settings.md describes each."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field
from pydantic_settings import NoDecode

from rag_engine.settings import EngineSettings


def _split_commas(value: Any) -> Any:
    return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value


CommaSeparated = Annotated[frozenset[str], NoDecode, BeforeValidator(_split_commas)]


class IngestionSettings(EngineSettings):
    max_file_mb: float = Field(100, gt=0, allow_inf_nan=False)
    fetch_timeout: float = Field(60, gt=0, allow_inf_nan=False)
    allowed_private_hosts: CommaSeparated = frozenset()

    @property
    def max_file_bytes(self) -> int:
        return int(self.max_file_mb * 1024 * 1024)
