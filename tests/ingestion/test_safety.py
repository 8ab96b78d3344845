"""Masking, limits and the parser's process, through a whole ingest."""

import asyncio
from dataclasses import replace

import psutil
import pytest

from bot.settings import load_settings
from ingestion import sandbox
from ingestion.parser import name_crash
from ingestion.pipeline import Ingester
from rag_engine.errors import VouchError
from tests.support.library import Library
from tests.support.samples import pdf

CARD = "4111 1111 1111 1111"
SLOW = "".join(f"## Part {n}\n\n- *Item* {n} of a [list](x)\n\n" for n in range(150_000))


def with_settings(library, **settings):
    return Library(replace(library.services, ingester=Ingester(load_settings(**settings), library.db)))


async def everything_stored(db):
    tables = await db.all("SELECT tablename FROM pg_tables WHERE schemaname = 'vouch'")
    return str(
        [
            await db.all(f"SELECT t::text FROM {table['tablename']} t")
            for table in tables
            if table["tablename"] != "vectors"
        ]
    )


async def test_a_card_number_is_neither_stored_nor_sent_and_the_receipt_counts_it(claude, library):
    text = f"---\nnote: {CARD}\n---\n# Travel\n\n## Card {CARD}\n\nThe travel card is {CARD}. Ask hr@example.com."
    receipt = await library.add("travel.md", text)
    assert receipt.masked == {"card number": 3} and receipt.warnings == ["Masked 3 card numbers."]
    await library.answered(f"Is {CARD} the travel card?")
    stored = await everything_stored(library.db)
    assert "hr@example.com" in stored and "4111 1111" not in stored
    assert claude.requests and not any("4111" in request.text for request in claude.requests)


@pytest.mark.parametrize(
    ("settings", "name", "content", "named"),
    [
        ({"parse_seconds": 0.3}, "a.md", SLOW, "VOUCH_PARSE_SECONDS"),
        ({"parse_memory_mb": 64}, "a.md", SLOW, "VOUCH_PARSE_MEMORY_MB"),
        ({"max_text_mb": 0.001}, "a.md", "Words. " * 500, "VOUCH_MAX_TEXT_MB"),
        ({"max_text_mb": 0.001}, "a.md", "休暇。" * 200, "VOUCH_MAX_TEXT_MB"),
        ({"max_pages": 1}, "a.md", pdf("One.", "Two."), "VOUCH_MAX_PAGES"),
    ],
    ids=["time", "memory", "text", "bytes", "pages"],
)
async def test_past_a_limit_the_update_is_refused_and_the_old_version_stays(library, settings, name, content, named):
    await library.add(name, "Staff get 20 days of leave.")
    receipt = await with_settings(library, **settings).add(name, content)
    assert receipt.status == "failed" and named in receipt.reason
    assert [passage.text for passage in await library.search("leave")] == ["Staff get 20 days of leave."]
    assert (await library.add("b.md", "The next file is read.")).status == "added"


async def test_a_reader_that_dies_fails_one_document_and_no_more(library):
    await library.add("a.md", "This leaves a process waiting.")
    reader = psutil.Process(sandbox._idle[-1].child.pid)
    assert not any(name.startswith("VOUCH_") for name in reader.environ())
    adding = asyncio.create_task(library.add("slow.md", SLOW))
    while sandbox._idle and sandbox._idle[-1].child.pid == reader.pid:
        await asyncio.sleep(0.01)
    reader.kill()
    assert "crashed its reader" in (await adding).reason
    assert (await library.add("b.md", "The next file is read.")).status == "added"


def test_a_library_that_runs_out_of_memory_in_its_own_words_counts_as_out_of_memory():
    wrapped = RuntimeError("Inference failed")
    wrapped.__cause__ = Exception("Non-zero status code returned while running Conv node: std::bad_alloc")
    assert name_crash(wrapped) == "MemoryError" and name_crash(KeyError("page")) == "KeyError"


async def test_a_file_that_is_too_large_is_refused_with_the_setting_to_raise(library, tmp_path):
    (tmp_path / "big.txt").write_text("Words. " * 500)
    ingester = Ingester(load_settings(max_file_mb=0.001), library.db)
    with pytest.raises(VouchError, match="VOUCH_MAX_FILE_MB"):
        await ingester.file(tmp_path / "big.txt").load()
