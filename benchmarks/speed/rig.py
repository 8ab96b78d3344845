"""What the rows share: one Postgres, the handbook, and running each side in a process of its own."""

import asyncio
import csv
import pickle
import shutil
import sys
import tempfile
import time
from collections.abc import Awaitable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from random import Random
from subprocess import PIPE
from typing import Annotated, Any

import psycopg
import typer
from psycopg.conninfo import make_conninfo

from benchmarks.processes import VOUCH, environment
from rag_engine.settings import DEFAULT_EMBEDDER, SearchSettings
from rag_engine.store import cluster

Data = Annotated[Path, typer.Argument(help="The folder that holds handbook/pages.")]
Pages = Annotated[int | None, typer.Option(min=1, help="Use only this many pages of the handbook.")]
Keep = Annotated[Path | None, typer.Option(help="Keep the vectors and databases here, and reuse those that are.")]
WARM_UPS = 10
_STARTED = time.monotonic()


@dataclass(frozen=True)
class Sizes:
    pages: int | None = None
    passages: int = 100_000
    queries: int = 100
    repeats: int = 3


def labelled_questions() -> list[dict[str, str]]:
    """All different, so that no cache helps, and in the same shuffled order every time."""
    with (Path(__file__).parents[1] / "sets/handbook_tidy.tsv").open(encoding="utf-8") as lines:
        table = csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)
        rows = list({row["question"]: row for row in table}.values())
    return Random(0).sample(rows, len(rows))


def questions() -> list[str]:
    return [row["question"] for row in labelled_questions()]


def tell(progress: str) -> None:
    minutes, seconds = divmod(int(time.monotonic() - _STARTED), 60)
    print(f"[{minutes}:{seconds:02}] {progress}", file=sys.stderr, flush=True)


async def timed(work: Awaitable[Any]) -> float:
    started = time.perf_counter()
    await work
    return time.perf_counter() - started


class Rig:
    def __init__(self, folder: Path, sizes: Sizes, with_peer: bool) -> None:
        self.folder, self.sizes, self.with_peer = folder, sizes, with_peer
        self.pages = folder / "pages"
        self._address = cluster.start(folder)
        self._peer_setup: dict[str, Any] = {}

    @property
    def postgres_pid(self) -> int:
        return int((self.folder / "postgres/data/postmaster.pid").read_text().split()[0])

    def url(self, database: str) -> str:
        return make_conninfo(self._address, dbname=database)

    def settings(self, database: str) -> dict[str, str]:
        return {"VOUCH_HOME": str(self.folder), "VOUCH_DATABASE_URL": self.url(database)}

    def sql(self, database: str, statement: str) -> list[Any]:
        with psycopg.connect(self.url(database), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else []

    def count(self, database: str, table: str) -> int:
        return self.sql(database, f"SELECT count(*) FROM vouch.{table}")[0][0]

    def megabytes(self, database: str) -> float:
        return self.sql(database, "SELECT pg_database_size(current_database())")[0][0] / 1e6

    def warm(self, database: str) -> str:
        """Reads its files, so that the operating system has them in memory."""
        [(number,)] = self.sql(database, "SELECT oid FROM pg_database WHERE datname = current_database()")
        for file in (self.folder / f"postgres/data/base/{number}").iterdir():
            with file.open("rb", buffering=0) as data:
                while data.read(1 << 22):
                    pass
        return database

    def databases(self) -> list[str]:
        return [name for (name,) in self.sql("vouch", "SELECT datname FROM pg_database")]

    def drop(self, database: str) -> None:
        self.sql("vouch", f"DROP DATABASE IF EXISTS {database} WITH (FORCE)")

    def new_database(self, name: str, copy_of: str = "template1") -> str:
        self.drop(name)
        self.sql("vouch", f"CREATE DATABASE {name} TEMPLATE {copy_of}")
        return name

    def new_folder(self, name: str) -> Path:
        shutil.rmtree(folder := self.folder / name, ignore_errors=True)
        folder.mkdir()
        return folder

    def sample_pages(self, count: int) -> list[Path]:
        pages = sorted(self.pages.rglob("*.md"))
        return Random(0).sample(pages, min(count, len(pages)))

    async def vouch(self, database: str, *arguments: Any, **settings: str) -> bytes:
        return await self._run([VOUCH, *arguments], self.settings(database) | settings)

    async def job(self, database: str, function: str, *arguments: Any, **settings: str) -> Any:
        """Call `module:function` of this package, with Vouch's settings pointing at the database."""
        command, call = [sys.executable, "-m", "benchmarks.speed.job"], pickle.dumps((function, arguments))
        return pickle.loads(await self._run(command, self.settings(database) | settings, call))

    async def prepare_peer(self) -> None:
        """Download its models, outside any timing."""
        if self.with_peer and not self._peer_setup:
            defaults = {name: field.default for name, field in SearchSettings.model_fields.items()}
            setup = {name: defaults[name] for name in ("rerank_model", "rerank_candidates", "top_k")}
            dimensions = await self.job("vouch", "peer:download", DEFAULT_EMBEDDER, setup["rerank_model"])
            self._peer_setup = setup | {"embedder": DEFAULT_EMBEDDER, "dimensions": dimensions}

    async def peer(self, database: str, function: str, *arguments: Any) -> Any:
        """Call a function of `peer.py`, which is spared asking the hub for newer models. None without the peer."""
        if not self.with_peer:
            return None
        await self.prepare_peer()
        setup = self._peer_setup | {"database": self.url(database)}
        return await self.job(database, f"peer:{function}", setup, *arguments, HF_HUB_OFFLINE="1")

    async def _run(self, command: list[Any], settings: dict[str, str], given: bytes = b"") -> bytes:
        process = await asyncio.create_subprocess_exec(
            *command, env=environment(settings), cwd=self.folder, stdin=PIPE, stdout=PIPE, stderr=PIPE
        )
        try:
            output, errors = await process.communicate(given)
        finally:
            if process.returncode is None:
                process.kill()
                await process.wait()
        if process.returncode:
            raise RuntimeError(f"{command[1:]} failed:\n{(errors or output).decode(errors='replace')[-4000:]}")
        return output


@contextmanager
def open_rig(data: Path, sizes: Sizes, keep: Path | None, *, with_peer: bool = False) -> Iterator[Rig]:
    handbook = data / "handbook" / "pages"
    if not (pages := sorted(page.relative_to(handbook) for page in handbook.rglob("*.md"))):
        raise typer.BadParameter(f"{handbook} holds no pages. Name the folder that holds handbook/pages.")
    if sizes.pages:  # Those that answer the first questions, so that a small run has answers too.
        answering = [Path(row["page"]) for row in labelled_questions() if Path(row["page"]) in pages]
        pages = list(dict.fromkeys([*answering, *pages]))[: sizes.pages]
    with ExitStack() as stack:
        folder = (keep or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="vouch-speed-")))).resolve()
        _claim(folder, pages)
        stack.callback(cluster.stop, folder)
        rig = Rig(folder, sizes, with_peer)
        rig.new_folder(rig.pages.name)
        for page in pages:
            (rig.pages / page).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(handbook / page, rig.pages / page)
        yield rig


def _claim(folder: Path, pages: list[Path]) -> None:
    """A run replaces what is in its folder, so it takes only an empty one or one of its own."""
    record, listing = folder / "pages.txt", "\n".join(map(str, pages))
    folder.mkdir(parents=True, exist_ok=True)
    if any(folder.iterdir()) and not (record.exists() and record.read_text() == listing):
        raise typer.BadParameter(f"{folder} was not kept by a run over these pages. Give --keep a new folder.")
    record.write_text(listing)
