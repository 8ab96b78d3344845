"""Fills a database with a synthetic company's documents and a year of its questions, without running a model."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import accumulate, count, product
from random import Random
from uuid import UUID

import numpy as np
from pgvector import HalfVector
from psycopg import sql
from psycopg.types.json import Jsonb

from rag_engine.audience import COMPANY, Identity
from rag_engine.knowledge.vector_index import VectorIndex
from rag_engine.language.terms import terms
from rag_engine.language.text import digest, normalise
from rag_engine.store.database import Connection, Database

_THINGS = [
    "leave", "travel", "laptop", "parking", "payroll", "training", "badge", "pension", "overtime", "visa", "phone",
    "insurance", "printer", "bonus",
]  # fmt: skip
_KINDS = [
    "request", "claim", "refund", "limit", "approval", "renewal", "deadline", "form", "receipt", "transfer", "audit",
    "waiver",
]  # fmt: skip
_PLACES = [
    "Oslo", "Lima", "Cairo", "Perth", "Leeds", "Osaka", "Quito", "Turin", "Accra", "Hanoi", "Porto", "Dallas", "Pune",
    "Graz", "Lyon", "Cork", "Bern", "Riga",
]  # fmt: skip
_SUBJECTS = [f"{thing} {kind} in {place}" for place, kind, thing in product(_PLACES, _KINDS, _THINGS)]
_OPENINGS = ["How do I get", "Who handles", "Where do I find", "When do I need", "What is the rule on", "Can I ask for"]
_ENDINGS = ["", *(f" for {who}" for who in ["interns", "managers", "contractors", "students"]), " now", " next month"]
_STATUSES = {"answered": 60, "verified": 10, "caution": 8, "needs_review": 7, "not_found": 14, "refused": 1}
_SECTIONS = ("Who may apply", "Limits", "Approval", "Exceptions")
_FILLER = "The team that owns this page checks each request within five working days, and replies in writing. " * 4


@dataclass(frozen=True)
class Company:
    people: list[Identity]
    channels: list[Identity]


@dataclass(frozen=True)
class _Document:
    id: UUID
    version: int
    title: str
    source: str
    audience: str
    statement: str
    passage_hash: bytes


class _Rows:
    def __init__(self, company: Company) -> None:
        self.company, self.random, self.now = company, Random(0), datetime.now(UTC)
        self.tables: defaultdict[tuple[str, ...], list[tuple]] = defaultdict(list)
        self.versions, self.passages = count(1), count(1)
        self.subjects: list[tuple[UUID, int]] = []
        self.topics = [self.topic(number) for number in range(len(_THINGS))]

    def add(self, table: str, /, **row) -> None:
        self.tables[table, *row].append(tuple(row.values()))

    def id(self) -> UUID:
        return UUID(int=self.random.getrandbits(128))

    def topic(self, number: int) -> UUID:
        name, owners = _THINGS[number], [self.company.people[number].id]
        self.add("topics", id=(topic := self.id()), name=name, about=name, owners=owners, sensitive=False, reply="")
        return topic

    def glossary_entry(self, number: int) -> None:
        group = self.id()
        for position, term in enumerate([f"form{number}", _SUBJECTS[number].lower()]):
            self.add("glossary", key=term, term=term, group_id=group, position=position)

    def source(self, number: int) -> UUID:
        result = {"status": "failed", "reason": "The site did not reply."} if number % 10 == 9 else {"unchanged": 200}
        self.add(
            "sources", id=(source := self.id()), added_from="terminal", kind="website", audience=COMPANY, tags="{}",
            location=f"https://site{number}.example.com/", every="1 hour", due_at=self.now + timedelta(days=1),
            synced_at=self.now, result=Jsonb(result),
        )  # fmt: skip
        return source

    def document(self, number: int, source: UUID) -> _Document:
        """Seven in ten are the company's, two a channel's and one a person's. One in ten has an earlier version."""
        random, company, subject = self.random, self.company, _SUBJECTS[number % len(_SUBJECTS)]
        narrow = [f"channel:{random.choice(company.channels).key}", f"user:{random.choice(company.people).key}"]
        [audience] = random.choices([COMPANY, *narrow], [7, 2, 1])
        document, title, url = self.id(), f"{subject.capitalize()} {number}", f"https://example.com/pages/{number}"
        origin = f"source:{source}" if audience == COMPANY else "terminal"
        self.add("documents", id=document, origin=origin, source=url, url=url, audience=audience)
        began, changed = self.now - timedelta(days=500), self.now - timedelta(days=400)
        spans = [(began, changed), (changed, None)] if number % 10 == 0 else [(began, None)]
        for days, (start, end) in enumerate(spans, 10 + number % 20):
            version, statement = next(self.versions), f"A {subject} takes {days} days."
            texts = [f"{statement} {heading} is decided locally. {_FILLER}" for heading in _SECTIONS]
            self._version(document, version, title, texts, start, end)
        return _Document(document, version, title, url, audience, statement, digest(title + texts[0]))

    def _version(self, document: UUID, version: int, title: str, texts: list[str], start, end) -> None:
        self.add(
            "versions", id=version, document_id=document, hash=digest(texts[0]), title=title, passage_count=len(texts),
            term_count=60 * len(texts), effective_at=start, ended_at=end, recorded_at=start,
        )  # fmt: skip
        sections = [
            {"headings": [name], "text": text, "page": None} for name, text in zip(_SECTIONS, texts, strict=True)
        ]
        self.add("contents", version_id=version, sections=Jsonb(sections), metadata="{}")
        for position, section in enumerate(sections):
            passage, text = next(self.passages), section["text"]
            self.add(
                "passages", id=passage, version_id=version, position=position, headings=section["headings"], text=text,
                hash=digest(title + text),
            )  # fmt: skip
            counts = Counter(terms(title + " " + text.removesuffix(_FILLER)))
            self.add(
                "passage_terms", passage_id=passage, version_id=version, length=60, terms=list(counts),
                frequencies=list(counts.values()),
            )  # fmt: skip

    def conflict(self, new: _Document, old: _Document) -> None:
        conflict = self.id()
        self.add("conflicts", id=conflict, new_document=new.id, old_document=old.id, pair=conflict.bytes, surveyed=True)
        for side, document in (("new", new), ("old", old)):
            self.add(
                "conflict_places", conflict_id=conflict, side=side, number=0, document_id=document.id,
                hash=document.passage_hash, start=0,
            )  # fmt: skip

    def verified(self, number: int, document: _Document) -> UUID:
        cited = {"source": document.source, "title": document.title, "quote": document.statement}
        self.add(
            "verified", id=(verified := self.id()), question=f"How long does a {_SUBJECTS[number]} take?",
            text=f"{document.statement} [1]", citations=Jsonb([cited | {"version_id": document.version}]),
            documents=[document.id], audiences=[], state="changed" if number % 20 == 0 else "active",
            markdown=True, verified_by=self.company.people[0].key,
        )  # fmt: skip
        return verified

    def question(self, subject: int, evidence: list[_Document], verified: UUID) -> None:
        """Half are asked in private. A third are from the last 30 days, and the rest from the year before."""
        random, answer = self.random, self.id()
        [status] = random.choices(list(_STATUSES), list(_STATUSES.values()))
        person, private = random.choice(self.company.people), random.random() < 0.5
        place = random.choice(self.company.channels)
        if private:
            place = place.model_copy(update={"id": f"D{person.id}"})
        asked_at = self.now - timedelta(
            days=random.uniform(0, 29) if random.random() < 1 / 3 else random.uniform(30, 364)
        )
        question = f"{random.choice(_OPENINGS)} a {_SUBJECTS[subject]}{random.choice(_ENDINGS)}?"
        cited = [] if status in ("not_found", "refused") else evidence[: random.randint(1, 2)]
        usage = {"model_calls": 3, "input_tokens": 6000, "output_tokens": 300, "seconds": random.uniform(1, 9)}
        trace = [{"step": step, "detail": question, "seconds": 0.4} for step in ("plan", "search", "grade", "write")]
        self.add(
            "answers", id=answer, conversation=place.key, asker=person.key, question=question, standalone=question,
            audiences=sorted({COMPANY, *(one.audience for one in evidence)}), status=status, markdown=True,
            text=f"{evidence[0].statement} [1] {_FILLER}", confidence=0.6, evidence=[one.id for one in evidence],
            trace=Jsonb(trace), usage=Jsonb(usage), created_at=asked_at, private=private,
            verified_id=verified if status == "verified" else None, topic_id=self.topics[subject % len(self.topics)],
        )  # fmt: skip
        self.subjects.append((answer, subject))
        address = {"conversation": {"place": place.model_dump(), "direct": private}, "person": person.model_dump()}
        self.add(
            "outbox", key=str(answer), address=Jsonb(address), answer_id=answer, delivered=1, kind="answer",
            payload=Jsonb({"answer": str(answer)}), created_at=asked_at,
        )  # fmt: skip
        for number, one in enumerate(cited, 1):
            self.add(
                "citations", answer_id=answer, number=number, version_id=one.version, source=one.source, url=one.source,
                title=one.title, headings=[_SECTIONS[0]], quote=one.statement,
                quote_hash=digest(normalise(one.statement)),
            )  # fmt: skip
        if cited and random.random() < 0.2:
            self.add("feedback", answer_id=answer, person=person.key, helpful=random.random() < 0.8)
        if status in ("caution", "needs_review"):
            [state] = random.choices(["open", "approved", "rejected", "lapsed"], [4, 3, 1, 2])
            decided = state in ("approved", "rejected")
            self.add(
                "reviews", answer_id=answer, state=state, reason=None if private else "draft", by_reviewer=decided,
                referred_at=None if private else asked_at, decided_at=asked_at if decided else None,
            )  # fmt: skip
            if not decided:
                self.add("review_groups", answer_id=answer, group_id=UUID(bytes=digest(question)[:16]))


async def fill(db: Database, index: VectorIndex, company: Company, questions: int, documents: int) -> None:
    """What the workers would have prepared, such as the groups of questions, is made up too."""
    rows = _Rows(company)
    random = rows.random
    sources = [rows.source(number) for number in range(1 + documents // 200)]
    library = [rows.document(number, random.choice(sources)) for number in range(documents)]
    shared = [one for one in library if one.audience == COMPANY]
    for _ in range(1 + documents // 50):
        rows.conflict(*random.sample(library, 2))
    verified = [rows.verified(number, random.choice(library)) for number in range(min(2 + questions // 50, 3000))]
    # As in real traffic, a few subjects take most of the questions.
    subjects = range(min(len(_SUBJECTS), 1 + questions // 10))
    for subject in random.choices(subjects, cum_weights=list(accumulate(1 / (n + 5) for n in subjects)), k=questions):
        evidence = [shared[subject % len(shared)], *random.sample(shared, 2), random.choice(library)]
        rows.question(subject, list(dict.fromkeys(evidence)), random.choice(verified))
    for number in range(min(documents // 20, len(_SUBJECTS))):
        rows.glossary_entry(number)
    for one in library[: documents // 2]:
        rows.add("audit_log", action="Changed a document’s readers", subject="", document_id=one.id)
    async with db.transaction(long=True) as connection:
        for (table, *columns), values in rows.tables.items():
            await _copy(connection, table, columns, values)
        await _group(connection, index, rows.subjects)
    await db.maintain("VACUUM ANALYZE", "")


async def _group(connection: Connection, index: VectorIndex, subjects: list[tuple[UUID, int]]) -> None:
    vector = HalfVector(np.ones(index.embedder.dimensions)).to_text()
    firsts = {subject: answer for answer, subject in subjects}
    groups = [(UUID(int=subject), answer, index.id, vector) for subject, answer in firsts.items()]
    await _copy(connection, "question_groups", ["id", "answer_id", "embedder_id", "embedding"], groups)
    await connection.execute(
        "UPDATE questions SET group_id = g FROM unnest(%s::uuid[], %s::uuid[]) m (a, g) "
        "WHERE answer_id = a AND status <> 'refused'",
        [[answer for answer, _ in subjects], [UUID(int=subject) for _, subject in subjects]],
    )
    await connection.execute(
        "INSERT INTO gaps (wording, answer_id, kind, stamp) SELECT wording, answer_id, 'missing', '' FROM questions "
        "WHERE status = 'not_found' ON CONFLICT DO NOTHING"
    )


async def _copy(connection: Connection, table: str, columns: list[str], rows: list[tuple]) -> None:
    names = sql.SQL(", ").join(map(sql.Identifier, columns))
    async with connection.cursor().copy(
        sql.SQL("COPY {} ({}) FROM STDIN").format(sql.Identifier(table), names)
    ) as copy:
        for row in rows:
            await copy.write_row(row)
