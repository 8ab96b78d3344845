"""The server's log, which holds no secrets, questions or document text.

A line's figures go in `extra={"facts": {...}}`, so that JSON has them as fields.
"""

import json
import logging
import traceback
from datetime import UTC, datetime
from typing import Any, Literal

from rag_engine.request_id import request_id

LogFormat = Literal["text", "json"]


class _Text(logging.Formatter):
    def __init__(self, *, exception_messages: bool) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")
        self._exception_messages = exception_messages

    def formatMessage(self, record: logging.LogRecord) -> str:
        return super().formatMessage(record) + "".join(f" {name}={value}" for name, value in _facts(record).items())

    def formatException(self, ei: Any) -> str:
        """An exception's message often quotes the value at fault, so only its type and its stack are written."""
        kind, _, stack = ei
        if self._exception_messages or not kind:
            return super().formatException(ei)
        return f"{''.join(traceback.format_tb(stack))}{kind.__name__} (VOUCH_LOG_LEVEL=debug shows its message)"


class _Json(_Text):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        line |= _facts(record)
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return json.dumps(line, default=str)


def _facts(record: logging.LogRecord) -> dict[str, Any]:
    facts = dict(getattr(record, "facts", {}))
    if current := request_id.get():
        facts["request_id"] = current
    return facts


def log_to_stderr(level: str, form: LogFormat = "text") -> None:
    handler = logging.StreamHandler()
    formatter = _Json if form == "json" else _Text
    handler.setFormatter(formatter(exception_messages=level == "debug"))
    # Libraries stay at warnings, because below that they log requests, and with them people's text.
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.captureWarnings(form == "json")
    for package in ("bot", "ingestion", "rag_engine"):
        logging.getLogger(package).setLevel(level.upper())
