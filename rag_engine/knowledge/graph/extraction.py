"""Has the small model read passages for facts. Each batch is committed, so a new run goes on where the last stopped."""

from dataclasses import dataclass
from datetime import datetime
from itertools import takewhile
from typing import Any

from pydantic import BaseModel

from rag_engine.answer import Usage
from rag_engine.knowledge.graph.mentions import mention_facts
from rag_engine.language.dates import end_of, read_day, start_of
from rag_engine.language.inline_links import without_targets
from rag_engine.language.names import key_of, key_of_text
from rag_engine.language.text import normalise, shorten
from rag_engine.models.claude import BYTES_A_TOKEN, Claude, SampleCall, estimated_tokens, read_prompt
from rag_engine.passage import breadcrumb
from rag_engine.store.database import Connection, Database, fetch_one

EXTRACTOR_PROMPT = read_prompt(__file__, "extractor.txt")
_BATCH = 6
_REPLY_TOKENS = 250  # For one passage: about five facts.
_RELATION_CHARACTERS, _NAME_CHARACTERS = 60, 120

# Old versions are read too, since they say what held before.
_UNREAD = """
SELECT p.id, p.version_id, p.hash, p.headings, p.text, v.title, v.document_id
FROM passages p JOIN versions v ON v.id = p.version_id
WHERE p.id > %(after)s AND p.id <= %(last)s AND v.ended_at IS DISTINCT FROM v.effective_at
AND NOT EXISTS (SELECT FROM extractions x WHERE (x.document_id, x.hash) = (v.document_id, p.hash))
"""

_ESTIMATE = f"""
SELECT coalesce(sum(passages), 0)::int AS passages, coalesce(sum(bytes), 0)::bigint AS bytes,
    coalesce(sum(ceil(passages / {_BATCH}.0)), 0)::int AS calls
FROM (
    SELECT count(*) AS passages, sum(octet_length(title || array_to_string(headings, '') || text)) AS bytes
    FROM (SELECT DISTINCT ON (document_id, hash) * FROM ({_UNREAD}) unread ORDER BY document_id, hash, id) once
    GROUP BY version_id
) each
"""


class Found(BaseModel):
    passage: int
    subject: str
    relation: str
    object: str
    exclusive: bool
    valid_from: str
    valid_until: str


class Findings(BaseModel):
    facts: list[Found]


_SAMPLE_PASSAGES = [{"number": 1, "title": "Office", "text": "The office opens at nine."}]
SAMPLE_EXTRACTION = SampleCall("extractor", EXTRACTOR_PROMPT, {"passages": _SAMPLE_PASSAGES}, Findings)


@dataclass(frozen=True)
class Estimate:
    passages: int
    input_tokens: int
    output_tokens: int
    last: int
    """The newest passage that it covers. A run stops there, so that it costs what was shown."""


@dataclass(frozen=True)
class Batch:
    """Passages of one document, so that no prompt mixes audiences, and in a row, so that skipping it skips no other."""

    rows: list[dict[str, Any]]

    @property
    def last(self) -> int:
        return int(self.rows[-1]["id"])


async def estimate(db: Database) -> Estimate:
    [newest] = await db.all("SELECT coalesce(max(id), 0) AS id FROM passages")
    [row] = await db.all(_ESTIMATE, {"after": 0, "last": newest["id"]})
    given = row["bytes"] // BYTES_A_TOKEN + row["calls"] * 2 * estimated_tokens(EXTRACTOR_PROMPT)  # With the schema.
    return Estimate(row["passages"], given, row["passages"] * _REPLY_TOKENS, newest["id"])


async def next_batch(db: Database, after: int, last: int) -> Batch | None:
    rows = await db.all(f"{_UNREAD} ORDER BY p.id LIMIT {_BATCH}", {"after": after, "last": last})
    if not rows:
        return None
    distinct: dict[bytes, dict[str, Any]] = {}
    for row in takewhile(lambda row: row["document_id"] == rows[0]["document_id"], rows):
        distinct.setdefault(row["hash"], row)
    return Batch(list(distinct.values()))


async def extract(db: Database, claude: Claude, usage: Usage, batch: Batch) -> int:
    """Returns how many facts it stored."""
    shown = [
        {"number": number, "title": breadcrumb(row["title"], row["headings"]), "text": without_targets(row["text"])}
        for number, row in enumerate(batch.rows, 1)
    ]
    findings = await claude.judge(usage, EXTRACTOR_PROMPT, {"passages": shown}, Findings)
    stored = 0
    async with db.transaction() as connection:
        if await fetch_one(
            connection, "SELECT 1 FROM documents WHERE id = %s FOR KEY SHARE", [batch.rows[0]["document_id"]]
        ):
            for row, passage in zip(batch.rows, shown, strict=True):
                words = set(key_of_text(f"{passage['title']} {passage['text']}").split())
                own = [fact for fact in findings.facts if fact.passage == passage["number"] and _is_in(fact, words)]
                stored += await _store(connection, row, own)
    return stored


def _is_in(fact: Found, words: set[str]) -> bool:
    """A model can make up a fact, but not one whose words the passage lacks."""
    parts = (key_of(fact.subject), key_of(fact.object))
    return all((*parts, fact.relation.strip())) and set(" ".join(parts).split()) <= words


async def _store(connection: Connection, row: dict[str, Any], facts: list[Found]) -> int:
    place = [row["document_id"], row["hash"]]
    if not await fetch_one(
        connection, "INSERT INTO extractions VALUES (%s, %s) ON CONFLICT DO NOTHING RETURNING 1", place
    ):
        return 0
    await connection.cursor().executemany(
        "INSERT INTO facts VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s, %s)",
        [
            [
                *place,
                *_named(fact.subject),
                shorten(normalise(fact.relation), _RELATION_CHARACTERS),
                *_named(fact.object),
                fact.exclusive,
                *_period(fact),
            ]
            for fact in facts
        ],
    )
    if facts:
        await mention_facts(connection, *place)
    return len(facts)


def _named(name: str) -> tuple[str, str]:
    return key_of(name), shorten(" ".join(name.split()), _NAME_CHARACTERS)


def _period(fact: Found) -> tuple[datetime | None, datetime | None]:
    start = end = None
    if first_day := read_day(fact.valid_from):
        start = start_of(first_day)
    if last_day := read_day(fact.valid_until):
        end = end_of(last_day)
    return start, end
