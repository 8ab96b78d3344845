"""Runs an exported model off the event loop."""

import asyncio
import os
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from rag_engine.errors import VouchError
from rag_engine.models.files import CARD, GRAPH, TOKENIZER, Card, Kind, checksum, gpu_providers

Vector = NDArray[np.float32]
Input = str | tuple[str, str]
_QUESTION_NICENESS, _BULK_NICENESS = 8, 14


class Damaged(VouchError):
    """A model's files do not load."""


class RunFailed(VouchError):
    """A model that had loaded failed on a text."""

    def __init__(self, kind: Kind, name: str, cause: str) -> None:
        super().__init__(f"The {kind} {name} failed ({cause}). Check the free memory, and run `vouch doctor`.")
        self.kind = kind


def _yield_cores(niceness: int) -> None:
    """Acknowledging comes before answering, and answering before ingesting. Only Linux has priorities for threads."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.nice(niceness)


class Runtime:
    """One text per call and one call per core.

    Nothing is spent on padding, and a text's result does not depend on its neighbours, as it would in an int8 batch.
    """

    def __init__(self, kind: Kind, name: str, folder: Path) -> None:
        import joblib  # Imported late, so that commands which need no model do not wait for it.

        self._kind, self._name, self._graph = kind, name, folder / GRAPH
        try:
            self.card = Card.model_validate_json((folder / CARD).read_bytes())
            if any(checksum(folder / file) != expected for file, expected in self.card.checksums.items()):
                raise ValueError("A file does not match its checksum")
            self.tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
            self._session = _session(self._graph)
        except Exception as error:  # The tokenizer and ONNX Runtime have no narrower class in common.
            raise Damaged(f"The files of the {kind} {name} are damaged.") from error
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        cores = joblib.cpu_count()  # Within the process's affinity and its container's CPU quota.
        # A question never waits in line behind a document's passages.
        self._question_pool = ThreadPoolExecutor(cores, "model", _yield_cores, (_QUESTION_NICENESS,))
        self._bulk_pool = ThreadPoolExecutor(cores, "model", _yield_cores, (_BULK_NICENESS,))

    async def run(self, inputs: Sequence[Input], *, bulk: bool = False) -> list[Vector]:
        loop = asyncio.get_running_loop()
        pool = self._bulk_pool if bulk else self._question_pool
        try:
            return await asyncio.gather(*(loop.run_in_executor(pool, self._run, one) for one in inputs))
        except Exception as error:
            raise RunFailed(self._kind, self._name, type(error).__name__) from None  # Its message may quote the text.

    def encode(self, one: Input) -> Any:
        """Cut to the model's window. Of a pair, the question may keep a quarter of it, however long the passage."""
        if isinstance(one, str):
            text = self.tokenizer.encode(one, add_special_tokens=False)
            text.truncate(self.card.window - self.tokenizer.num_special_tokens_to_add(False))
            return self.tokenizer.post_process(text)
        question, passage = (self.tokenizer.encode(part, add_special_tokens=False) for part in one)
        room = self.card.window - self.tokenizer.num_special_tokens_to_add(True)
        question.truncate(max(room // 4, room - len(passage)))
        passage.truncate(room - len(question))
        return self.tokenizer.post_process(question, passage)

    def _run(self, one: Input) -> Vector:
        encoding = self.encode(one)
        features = {"input_ids": encoding.ids, "token_type_ids": encoding.type_ids}
        feed = {slot.name: np.array([features[slot.name]], dtype=np.int64) for slot in self._session.get_inputs()}
        output = np.asarray(self._session.run(None, feed)[0], dtype=np.float32).ravel()
        if not np.isfinite(output).all():
            raise FloatingPointError
        return output


def _session(graph: Path) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # Its plans suit inputs of one length, and here only cost memory.
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(
        graph,
        options,
        providers=[*gpu_providers(), "CPUExecutionProvider"],
        disabled_optimizers=["SkipLayerNormFusion"],  # Fused, it takes four times as long.
    )
