"""The server's log, which holds no secrets, questions or document text."""

import logging
import traceback
from typing import Any

_FORMAT = "%(asctime)s %(levelname)s %(name)s: %(message)s"


class _WithoutMessages(logging.Formatter):
    """An exception's message often quotes the value at fault, so only its type and its stack are written."""

    def formatException(self, ei: Any) -> str:
        return f"{''.join(traceback.format_tb(ei[2]))}{ei[0].__name__} (VOUCH_LOG_LEVEL=debug shows its message)"


def log_to_stderr(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter((logging.Formatter if level == "debug" else _WithoutMessages)(_FORMAT))
    # Libraries stay at warnings, because below that they log requests, and with them people's text.
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    for package in ("bot", "ingestion", "rag_engine"):
        logging.getLogger(package).setLevel(level.upper())
