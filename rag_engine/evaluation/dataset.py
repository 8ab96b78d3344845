"""Reads a labelled set in the BEIR layout."""

import logging
import random
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from rag_engine.answer import Turn
from rag_engine.answering.turns import as_turns
from rag_engine.engine import checked_question
from rag_engine.errors import VouchError
from rag_engine.language.text import clean, digest

log = logging.getLogger(__name__)
_LAYOUT = "A set is a folder with corpus.jsonl, queries.jsonl, and qrels.tsv or qrels/test.tsv."


class _Record(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: str = Field(alias="_id", min_length=1)
    text: str

    @field_validator("id")
    @classmethod
    def _storable(cls, value: str) -> str:
        return clean(value)


class Document(_Record):
    title: str | None = None


class _Message(BaseModel):
    role: Literal["user", "assistant"]
    text: str


class _Query(_Record):
    answers: list[str] = []
    history: list[_Message] = []
    answerable: bool = True


R = TypeVar("R", bound=_Record)


@dataclass(frozen=True)
class Question:
    text: str
    relevant: Mapping[str, int] = field(default_factory=dict)
    """The grade of each right document that is in the corpus."""
    answers: tuple[str, ...] = ()
    history: tuple[Turn, ...] = ()
    unanswerable: bool = False
    """Labelled so by the set, as opposed to having lost its documents to `without_half`."""


@dataclass(frozen=True)
class Dataset:
    documents: list[Document]
    questions: list[Question]

    def without_half(self) -> Self:
        """Always the same half goes, whatever the order of the files."""
        documents = [document for document in self.documents if digest(document.id)[0] % 2 == 0]
        kept = {document.id for document in documents}
        questions = [
            replace(question, relevant={key: grade for key, grade in question.relevant.items() if key in kept})
            for question in self.questions
        ]
        return replace(self, documents=documents, questions=questions)

    def sample(self, limit: int | None) -> Self:
        """A repeatable sample. The first lines would not do, as sets are often sorted by subject."""
        questions = list(self.questions)
        random.Random(0).shuffle(questions)
        return replace(self, questions=questions[:limit])


def load_dataset(folder: Path) -> Dataset:
    documents = _records(folder / "corpus.jsonl", Document)
    queries = _records(folder / "queries.jsonl", _Query)
    qrels = folder / "qrels.tsv"
    if (folder / "qrels").is_dir():
        qrels = folder / "qrels/test.tsv"
    judged = _judgements(qrels)
    # Published sets have a few empty documents, and judgements of documents that they lack.
    documents = {key: one for key, one in documents.items() if clean(f"{one.title or ''}{one.text}").strip()}
    if stray := sum(query not in queries or key not in documents for query in judged for key in judged[query]):
        log.warning("Judgements left out, because their question or document is missing or empty: %s", stray)
    questions = []
    for query in queries.values():
        relevant = {key: grade for key, grade in judged.get(query.id, {}).items() if key in documents}
        if not query.answerable:
            relevant = {}
        elif not relevant:  # It belongs to another split.
            continue
        try:
            text = checked_question(query.text)
        except VouchError as error:
            raise VouchError(f"queries.jsonl, question {query.id}: {error}") from None
        answers = tuple(answer for answer in query.answers if answer.strip())
        questions.append(Question(text, relevant, answers, _turns(query.history), unanswerable=not query.answerable))
    if not questions:
        raise VouchError("No question has a relevant document. Check that the qrels use the ids of the other files.")
    return Dataset(list(documents.values()), questions)


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            yield from ((number, line) for number, line in enumerate(file, 1) if line.strip())
    except UnicodeDecodeError:
        raise VouchError(f"{path} is not UTF-8. Save it as UTF-8.") from None
    except OSError as error:
        raise VouchError(f"{path} cannot be read ({error.strerror}). {_LAYOUT}") from None


def _records(path: Path, kind: type[R]) -> dict[str, R]:
    records: dict[str, R] = {}
    for number, line in _lines(path):
        try:
            record = kind.model_validate_json(line)
        except ValidationError as error:
            problem = error.errors()[0]
            cause = ": ".join([*map(str, problem["loc"]), problem["msg"]])
            raise VouchError(
                f"{path.name}, line {number}: {cause}. Write one JSON object a line, with _id and text."
            ) from None
        if record.id in records:
            raise VouchError(f"{path.name}, line {number}: the id {record.id} is used twice. Give each line its own.")
        records[record.id] = record
    if not records:
        raise VouchError(f"{path.name} is empty. Write one JSON object a line, with _id and text.")
    return records


def _judgements(path: Path) -> dict[str, dict[str, int]]:
    judged: dict[str, dict[str, int]] = {}
    for position, (number, line) in enumerate(_lines(path)):
        cells = clean(line).strip().split("\t")
        try:
            query, document, score = cells
            grade = int(score)
        except ValueError:
            if position == 0 and len(cells) == 3:  # The header.
                continue
            raise VouchError(
                f"{path.name}, line {number} is not a judgement. "
                "Write a question's id, a document's id and a whole number, separated by tabs."
            ) from None
        if grade > 0:
            judged.setdefault(query, {})[document] = grade
    return judged


def _turns(messages: list[_Message]) -> tuple[Turn, ...]:
    exchanges: list[tuple[str, str]] = []
    for message in messages:
        text = clean(message.text)
        if message.role == "user":
            exchanges.append((text, ""))
        elif exchanges:
            question, _ = exchanges.pop()
            exchanges.append((question, text))
    return as_turns(exchanges)
