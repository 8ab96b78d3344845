"""Runs an exported model off the event loop."""

import asyncio
import os
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from rag_engine.models.files import CARD, GRAPH, TOKENIZER, Card, gpu_providers

Vector = NDArray[np.float32]
Input = str | tuple[str, str]
_NICENESS = {False: 8, True: 14}
_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _yield_cores(niceness: int) -> None:
    """Acknowledging comes before answering, and answering before ingesting. Only Linux has priorities for threads."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.nice(niceness)


class Runtime:
    """One text per call and one call per core.

    Nothing is spent on padding, and a text's result does not depend on its neighbours, as it would in an int8 batch.
    """

    def __init__(self, folder: Path) -> None:
        self.card = Card.model_validate_json((folder / CARD).read_bytes())
        self.tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        self._graph = folder / GRAPH
        self._session: Any = None
        self._loading = threading.Lock()
        # A question never waits in line behind a document's passages.
        self._pools = {
            bulk: ThreadPoolExecutor(_CORES, "model", _yield_cores, (_NICENESS[bulk],)) for bulk in (False, True)
        }

    async def run(self, inputs: Sequence[Input], *, bulk: bool = False) -> list[Vector]:
        loop = asyncio.get_running_loop()
        return await asyncio.gather(*(loop.run_in_executor(self._pools[bulk], self._run, one) for one in inputs))

    def _run(self, one: Input) -> Vector:
        parts = [
            self.tokenizer.encode(text, add_special_tokens=False) for text in ((one,) if isinstance(one, str) else one)
        ]
        room = self.card.window - self.tokenizer.num_special_tokens_to_add(len(parts) == 2)
        if len(parts) == 2:
            parts[0].truncate(max(room // 4, room - len(parts[1])))
            room -= len(parts[0])
        parts[-1].truncate(room)
        encoding = self.tokenizer.post_process(parts[0], parts[1] if len(parts) == 2 else None)
        features = {"input_ids": encoding.ids, "token_type_ids": encoding.type_ids}
        session = self._loaded()
        feed = {slot.name: np.array([features[slot.name]], dtype=np.int64) for slot in session.get_inputs()}
        return np.asarray(session.run(None, feed)[0], dtype=np.float32).ravel()

    def _loaded(self) -> Any:
        with self._loading:
            if self._session is None:
                import onnxruntime

                options = onnxruntime.SessionOptions()
                options.intra_op_num_threads = 1
                options.log_severity_level = 3
                self._session = onnxruntime.InferenceSession(
                    self._graph,
                    options,
                    providers=[*gpu_providers(), "CPUExecutionProvider"],
                    disabled_optimizers=["SkipLayerNormFusion"],  # Fused, it takes four times as long.
                )
            return self._session
