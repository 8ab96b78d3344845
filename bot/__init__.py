"""What people touch: the terminal, chat platforms, HTTP, and the Python API, which is the names in `__all__`."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bot.python.api import aask, aingest, asearch, ask, ingest, search
    from bot.python.background import close
    from bot.python.retriever import VouchRetriever
    from bot.results import AskResult, IngestResult, SearchResult
    from rag_engine.errors import VouchError

__all__ = [
    "AskResult",
    "IngestResult",
    "SearchResult",
    "VouchError",
    "VouchRetriever",
    "aask",
    "aingest",
    "asearch",
    "ask",
    "close",
    "ingest",
    "search",
]
# Every command imports this package, so a name is imported only when it is used. LlamaIndex alone takes seconds.
_HOMES = {
    "bot.python.background": ("close",),
    "bot.results": ("AskResult", "IngestResult", "SearchResult"),
    "bot.python.retriever": ("VouchRetriever",),
    "bot.python.api": ("aask", "aingest", "asearch", "ask", "ingest", "search"),
    "rag_engine.errors": ("VouchError",),
}

if not TYPE_CHECKING:  # A type checker that saw this would accept any name.

    def __getattr__(name):
        for module, names in _HOMES.items():
            if name in names:
                return getattr(import_module(module), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return sorted({*globals(), *__all__})
