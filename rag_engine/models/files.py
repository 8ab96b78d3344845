"""Where a model's exported files are kept, and making them on first use or after damage."""

import os
import re
import shutil
import subprocess
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

import platformdirs
from filelock import FileLock
from pydantic import BaseModel

from rag_engine import outages
from rag_engine.errors import VouchError
from rag_engine.language.text import digest

GRAPH, TOKENIZER, CARD = "model.onnx", "tokenizer.json", "card.json"
_GPU_PROVIDERS = ("CUDAExecutionProvider", "MIGraphXExecutionProvider")
Kind = Literal["embedder", "reranker", "reader", "judge"]
_SETTINGS = {
    "embedder": "VOUCH_EMBEDDING_MODEL",
    "reranker": "VOUCH_RERANK_MODEL",
    "reader": "VOUCH_READER_MODEL",
    "judge": "VOUCH_JUDGE_MODEL",
}
_FAMILIES = {"reader": "question-answering", "judge": "natural-language-inference"}
_NO_SPACE = re.compile(r"No space left on device|Disk quota exceeded")
NEW_IMAGE = "Start a new container, and if that does not help, build the image again."


class Card(BaseModel):
    window: int
    dimensions: int
    query_prefix: str
    passage_prefix: str
    scripts: list[str]
    labels: list[str] = []
    """What each of a judge's outputs stands for. Models differ in their order."""
    checksums: dict[str, int] = {}
    """By file name, because a graph with damaged weights still loads. Older cards have none."""


def checksum(path: Path) -> int:
    value = 0
    with path.open("rb") as file:
        while chunk := file.read(1 << 20):
            value = zlib.crc32(chunk, value)
    return value


def can_convert() -> bool:
    """False in the Docker image, which has no PyTorch."""
    return find_spec("sentence_transformers") is not None


def gpu_providers() -> list[str]:
    """What the installed build of ONNX Runtime can use besides the processor."""
    import onnxruntime

    return [provider for provider in _GPU_PROVIDERS if provider in onnxruntime.get_available_providers()]


def exported(kind: Kind, name: str) -> Path:
    """The folder with the model's graph, tokenizer and card. The first call downloads and converts the model."""
    label = re.sub(r"[^\w.-]", "_", Path(name).name)[:60]
    if gpu_providers():
        label += "-gpu"
    folder = platformdirs.user_cache_path("vouch") / "models" / f"{label}-{digest(kind + name).hex()[:12]}"
    if not os.path.exists(folder):  # noqa: PTH110 - Path.exists raises if the cache may not be read.
        if name.startswith(("/", ".")) and not Path(name).is_dir():
            raise VouchError(f"There is no folder {name} for the {kind}. Correct the path, or {_SETTINGS[kind]}.")
        if not can_convert():
            raise VouchError(
                f"The {kind} {name} is not in this image, which has no PyTorch to convert it. Build the image again "
                f"with --build-arg {_SETTINGS[kind]}={name}, or use the model that it was built with."
            )
        with preparing(kind, name, folder):
            if not folder.exists():
                export(kind, name, folder)
    return folder


@contextmanager
def preparing(kind: Kind, name: str, folder: Path) -> Iterator[None]:
    """The right to write the model's folder, which one process has at a time."""
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            yield
    except OSError as error:
        if outages.is_disk_full(error):
            raise _no_room(kind, name, folder) from None
        raise VouchError(
            f"The {kind} {name} cannot be stored in {folder.parent} ({error.strerror}). Make that folder writable."
        ) from None


def export(kind: Kind, name: str, folder: Path) -> None:
    """The folder appears, or replaces a damaged one, only once it is whole."""
    from rich.console import Console
    from rich.text import Text

    device = "gpu" if gpu_providers() else "cpu"
    partial = Path(f"{folder}.partial")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir()
    console = Console(stderr=True)
    console.print(Text(f"Downloading and preparing the {kind} {name}. This happens once."))
    with console.status("Working"):
        command = [sys.executable, "-P", "-m", "rag_engine.models.export", kind, name, str(partial), device]
        run = subprocess.run(command, capture_output=True, text=True, errors="replace", stdin=subprocess.DEVNULL)
    if run.returncode:
        # PyTorch's exporter does not say why a write failed, so the disk is asked too.
        full = _NO_SPACE.search(run.stderr) or outages.has_no_room(partial)
        shutil.rmtree(partial)
        if full:
            raise _no_room(kind, name, folder)
        lines = run.stderr.strip().splitlines() or ["no reason given"]
        cause = next((line for line in reversed(lines) if re.match(r"[\w.]+Error: ", line)), lines[-1])
        family = _FAMILIES.get(kind, "sentence-transformers")
        raise VouchError(
            f"The {kind} {name} could not be loaded ({cause}). Set {_SETTINGS[kind]} to a {family} "
            "model name or folder, and check that huggingface.co can be reached."
        )
    if folder.exists():
        shutil.rmtree(folder)
    partial.rename(folder)


def _no_room(kind: Kind, name: str, folder: Path) -> VouchError:
    return VouchError(
        f"The {kind} {name} could not be prepared, because the disk is full. "
        f"Free some space for {folder.parent} and for the downloads in HF_HOME, and try again."
    )
