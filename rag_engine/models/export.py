"""Turns a sentence-transformers model into one ONNX graph. Run in a process of its own, so torch stays out of Vouch's.

Usage: python -m rag_engine.models.export embedder|reranker NAME FOLDER
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from sentence_transformers import CrossEncoder, SentenceTransformer

from rag_engine.models.files import CARD, GRAPH, TOKENIZER, Card
from rag_engine.models.scripts import learnt_scripts

_SHORT = "Where are the keys?"
_LONG = "The keys to the meeting rooms hang behind the front desk, and visitors sign for them. " * 12
_MAX_WINDOW = 512
_MIN_COSINE = 0.97


class _Graph(torch.nn.Module):  # type: ignore[misc]
    """The model for one unpadded text, pooling included."""

    def __init__(self, model: Any, inputs: list[str], output: str) -> None:
        super().__init__()
        self.model, self.inputs, self.output = model, inputs, output

    def forward(self, *tensors: Any) -> Any:
        features = dict(zip(self.inputs, tensors, strict=True))
        return self.model({**features, "attention_mask": torch.ones_like(tensors[0])})[self.output]


def export(kind: str, name: str, folder: Path) -> None:
    load = SentenceTransformer if kind == "embedder" else CrossEncoder
    model = load(name, device="cpu", model_kwargs={"attn_implementation": "eager", "dtype": torch.float32}).eval()
    short, long = (model.tokenizer(text, return_tensors="pt", truncation=True) for text in (_SHORT, _LONG))
    inputs = [key for key in ("input_ids", "token_type_ids") if key in short]
    graph = _Graph(model, inputs, "sentence_embedding" if kind == "embedder" else "scores").eval()
    exact = folder / "exact.onnx"
    with torch.no_grad():
        expected = graph(*(long[key] for key in inputs)).numpy().ravel()
        torch.onnx.export(
            graph,
            tuple(short[key] for key in inputs),
            exact,
            input_names=inputs,
            dynamic_axes={key: {1: "tokens"} for key in inputs},
            opset_version=17,
            dynamo=False,
        )
    # The reduced range keeps processors without VNNI from overflowing.
    quantize_dynamic(exact, folder / GRAPH, weight_type=QuantType.QInt8, per_channel=True, reduce_range=True)
    probe = {key: long[key].numpy() for key in inputs}
    if _agrees(folder / GRAPH, probe, expected):
        exact.unlink()
    elif _agrees(exact, probe, expected):
        exact.replace(folder / GRAPH)
    else:
        sys.exit("its ONNX export gives other results than the original")
    model.tokenizer.backend_tokenizer.save(str(folder / TOKENIZER))
    prompts = model.prompts or {}
    card = Card(
        window=min(model.max_seq_length or _MAX_WINDOW, _MAX_WINDOW),
        dimensions=len(expected),
        query_prefix=prompts.get("query") or "",
        passage_prefix=prompts.get("document") or prompts.get("passage") or "",
        scripts=learnt_scripts(model.tokenizer.backend_tokenizer.decode([n]) for n in range(len(model.tokenizer))),
    )
    (folder / CARD).write_text(card.model_dump_json())


def _agrees(path: Path, probe: dict[str, Any], expected: Any) -> bool:
    actual = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"]).run(None, probe)[0].ravel()
    if len(expected) == 1:
        return bool(abs(actual[0] - expected[0]) < 1)
    return bool(actual @ expected / np.linalg.norm(actual) / np.linalg.norm(expected) > _MIN_COSINE)


if __name__ == "__main__":
    export(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
