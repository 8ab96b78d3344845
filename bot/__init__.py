"""What people touch: the terminal, chat platforms, HTTP, and the Python API, which is the names in `__all__`."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bot.background import close
    from bot.results import AskResult, IngestResult, SearchResult
    from bot.retriever import VouchRetriever
    from bot.scripting import aask, aingest, asearch, ask, ingest, search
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
    "bot.background": ("close",),
    "bot.results": ("AskResult", "IngestResult", "SearchResult"),
    "bot.retriever": ("VouchRetriever",),
    "bot.scripting": ("aask", "aingest", "asearch", "ask", "ingest", "search"),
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
