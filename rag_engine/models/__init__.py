"""The local embedder and reranker."""

from rag_engine.models.claude import Claude, SampleCall
from rag_engine.models.claude_failures import Declined, ModelError, ServiceError
from rag_engine.models.files import NEW_IMAGE, Kind, can_convert, exported
from rag_engine.models.runtime import Damaged, Input, RunFailed, Runtime

__all__ = [
    "NEW_IMAGE",
    "Claude",
    "Damaged",
    "Declined",
    "Input",
    "Kind",
    "ModelError",
    "RunFailed",
    "Runtime",
    "SampleCall",
    "ServiceError",
    "can_convert",
    "exported",
]
