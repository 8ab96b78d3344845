"""Questions as people type them, and the libraries that they are about. All of them are model-labelled."""

import csv
from dataclasses import dataclass
from pathlib import Path

from bot.cli.evaluation import with_progress
from bot.services import Services
from ingestion.index import Placement
from rag_engine.language.inline_links import without_targets
from rag_engine.language.text import normalise

_SETS = Path(__file__).with_name("sets")


@dataclass(frozen=True)
class Typed:
    kind: str
    """`typed`, `situation`, `follow_up` or `unanswerable`."""
    question: str
    follows: list[str]
    """The questions before it in its conversation."""
    page: str
    phrases: list[str]
    """A right answer holds one of them."""
    tidy: bool = False
    """It was written out with care, and not as people type."""

    def is_in(self, text: str, characters: int | None = None) -> bool:
        seen = without_targets(text)[:characters]
        return any(normalise(phrase) in normalise(seen) for phrase in self.phrases)


@dataclass(frozen=True)
class TypedSet:
    name: str
    pages: Path
    questions: list[Typed]


def tuning_sets(data: Path) -> list[TypedSet]:
    return [
        _load("handbook, tuning", data / "handbook/pages", _SETS / "handbook_tuning.tsv"),
        _load("handbook, tidy", data / "handbook/pages", _SETS / "handbook_tidy.tsv"),
        _load("factory", _SETS / "factory/pages", _SETS / "factory/questions.tsv"),
        _load("startup", _SETS / "startup/pages", _SETS / "startup/questions.tsv"),
    ]


def held_out_sets(data: Path) -> list[TypedSet]:
    return [
        _load("handbook, held out", data / "handbook/pages", _SETS / "handbook_held_out.tsv"),
        _load("handbook, typed.tsv", data / "handbook/pages", data / "handbook/typed.tsv"),
        _load("clinic", _SETS / "clinic/pages", _SETS / "clinic/questions.tsv"),
    ]


def _load(name: str, pages: Path, path: Path) -> TypedSet:
    with path.open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE, restval=""))
    return TypedSet(name, pages, [_typed(row, tidy=path.stem.endswith("tidy")) for row in rows])


def _typed(row: dict[str, str], *, tidy: bool) -> Typed:
    follows = [question for question in row.get("follows", "").split(" >> ") if question]
    phrases = [phrase for phrase in row["phrase"].split(" || ") if phrase]
    kind = row.get("kind", "follow_up" if follows else "typed")
    return Typed(kind if phrases else "unanswerable", row["question"], follows, row["page"], phrases, tidy)


async def ingest_pages(services: Services, pages: Path) -> list[str]:
    """Each page is its own audience, so that a viewer can make a tiny library. Returns the audiences."""
    inputs = services.ingester.from_terminal([str(pages)])
    receipts = await with_progress(
        pages.parent.name, inputs, lambda one: services.ingester._store(one, Placement(audience=one.source))
    )
    await services.db.execute("ANALYZE")
    return sorted(receipt.source for receipt in receipts if receipt.status != "failed")
