"""Where a model's exported files are kept, and making them on first use."""

import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

import platformdirs
from filelock import FileLock
from pydantic import BaseModel

from rag_engine.errors import VouchError
from rag_engine.text import digest

GRAPH, TOKENIZER, CARD = "model.onnx", "tokenizer.json", "card.json"
_GPU_PROVIDERS = ("CUDAExecutionProvider", "MIGraphXExecutionProvider")
Kind = Literal["embedder", "reranker"]
_SETTINGS = {"embedder": "VOUCH_EMBEDDING_MODEL", "reranker": "VOUCH_RERANK_MODEL"}


class Card(BaseModel):
    window: int
    dimensions: int
    query_prefix: str
    passage_prefix: str
    scripts: list[str]


def gpu_providers() -> list[str]:
    """What the installed build of ONNX Runtime can use besides the processor."""
    import onnxruntime

    return [provider for provider in _GPU_PROVIDERS if provider in onnxruntime.get_available_providers()]


def exported(kind: Kind, name: str) -> Path:
    """The folder with the model's graph, tokenizer and card. The first call downloads and converts the model."""
    label = re.sub(r"[^\w.-]", "_", Path(name).name)[:60] + ("-gpu" if gpu_providers() else "")
    folder = platformdirs.user_cache_path("vouch") / "models" / f"{label}-{digest(kind + name).hex()[:12]}"
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not folder.exists():
                _export(kind, name, folder)
    return folder


def _export(kind: Kind, name: str, folder: Path) -> None:
    from rich.console import Console
    from rich.text import Text

    if not find_spec("sentence_transformers"):
        raise VouchError(
            f"The {kind} {name} is not in this image, which has no PyTorch to convert it. "
            f"Build the image again with --build-arg {_SETTINGS[kind]}={name}, or use the model that it was built with."
        )
    partial, device = Path(f"{folder}.partial"), "gpu" if gpu_providers() else "cpu"
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir()
    console = Console(stderr=True)
    console.print(Text(f"Downloading and preparing the {kind} {name}. This happens once."))
    with console.status("Working"):
        command = [sys.executable, "-P", "-m", "rag_engine.models.export", kind, name, str(partial), device]
        run = subprocess.run(command, capture_output=True, text=True, errors="replace", stdin=subprocess.DEVNULL)
    if run.returncode:
        shutil.rmtree(partial)
        lines = run.stderr.strip().splitlines() or ["no reason given"]
        cause = next((line for line in reversed(lines) if re.match(r"[\w.]+Error: ", line)), lines[-1])
        raise VouchError(
            f"The {kind} {name} could not be loaded ({cause}). Set {_SETTINGS[kind]} to a sentence-transformers "
            "model name or folder, and check that huggingface.co can be reached."
        )
    partial.rename(folder)
