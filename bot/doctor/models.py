"""The embedder and the reranker, each loaded and run once."""

import asyncio
from collections.abc import AsyncIterator

from bot.doctor.finding import Finding
from bot.settings import Settings
from rag_engine.errors import VouchError
from rag_engine.models.encoders import load_embedder, load_reranker
from rag_engine.models.files import Kind, exported
from rag_engine.settings import DEFAULT_EMBEDDER

_TEXT = "The office opens at nine."


async def check(settings: Settings, indexed_with: str | None) -> AsyncIterator[Finding]:
    wanted = settings.embedding_model or indexed_with or DEFAULT_EMBEDDER
    if indexed_with in (None, wanted):
        yield await _try_out("embedder", wanted)
    else:
        yield Finding(
            "embedder",
            "failed",
            f"The documents were indexed with {indexed_with}, but VOUCH_EMBEDDING_MODEL is {wanted}.",
            "Run `vouch reindex` to move them to it, or unset it to keep the index.",
        )
    yield await _try_out("reranker", settings.rerank_model)


async def _try_out(kind: Kind, name: str) -> Finding:
    try:
        folder = await asyncio.to_thread(exported, kind, name)
    except VouchError as error:
        return Finding.of(kind, error)
    except OSError as error:
        detail = f"{name} cannot be stored at {error.filename} ({error.strerror})."
        return Finding(kind, "failed", detail, "Make that folder writable, and check its free space.")
    try:
        if kind == "embedder":
            await (await asyncio.to_thread(load_embedder, name)).embed_question(_TEXT)
        else:
            await (await asyncio.to_thread(load_reranker, name)).score(_TEXT, [_TEXT])
    except Exception as error:  # The tokenizer and ONNX Runtime have no narrower class in common.
        detail = f"{name} does not run ({type(error).__name__})."
        return Finding(kind, "failed", detail, f"Delete {folder}, and Vouch prepares it again.")
    return Finding(kind, "ok", f"{name} runs.")
