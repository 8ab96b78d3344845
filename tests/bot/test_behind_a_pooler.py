"""Vouch behind PgBouncer in transaction mode, as a role without special rights."""

import asyncio
import json
from contextlib import ExitStack
from uuid import uuid4

import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from ingestion.index import Placement
from ingestion.sync import records
from ingestion.sync.syncer import Syncer
from tests.bot.chat.scenery import HANDBOOK, LEAVE
from tests.pgbouncer import left_behind, pgbouncer

_EMPTY = "DROP SCHEMA vouch CASCADE"


@pytest.fixture
def database_url(database_url, monkeypatch):
    """Every test here also shows that Vouch leaves nothing for the pooler's other clients to find."""
    role, name = f"role_{uuid4().hex}", conninfo_to_dict(database_url)["dbname"]
    with psycopg.connect(database_url) as connection:
        connection.execute(f"{_EMPTY}; CREATE ROLE {role} LOGIN; GRANT CREATE ON DATABASE {name} TO {role}")
    with pgbouncer(make_conninfo(database_url, user=role)) as url:
        monkeypatch.setenv("VOUCH_DATABASE_URL", url)
        yield url
        assert left_behind(url) == set()


async def test_many_people_search_while_another_application_uses_the_pooler(library, database_url):
    await library.add("leave.md", HANDBOOK)
    with ExitStack() as others:
        for _ in range(4):  # They take the server connections that Vouch has used so far.
            others.enter_context(psycopg.connect(database_url)).execute("SELECT 1")
        found = await asyncio.gather(*(library.search(f"{LEAVE} {number}", top_k=1) for number in range(12)))
    assert ["25 days" in passage.text for [passage] in found] == [True] * 12


async def test_two_syncs_of_one_source_take_turns(services, tmp_path, monkeypatch):
    (tmp_path / "leave.md").write_text(HANDBOOK)
    async with services.db.transaction() as connection:
        source = await records.save_source(connection, "folder", str(tmp_path), Placement(), None, None)
    sync, steps = Syncer._sync, []

    async def joined_by_a_second(self, *arguments, **options):
        steps.append("starts")
        if len(steps) == 1:
            await self.sync_if_due(source.id)
        result = await sync(self, *arguments, **options)
        steps.append("ends")
        return result

    monkeypatch.setattr(Syncer, "_sync", joined_by_a_second)
    await services.db.execute("UPDATE sources SET due_at = now()")
    results = await asyncio.gather(services.syncer.sync(source.id), services.syncer.sync(source.id))
    assert steps == ["starts", "ends"] * 2
    assert sorted((result.added, result.unchanged) for result in results) == [(0, 1), (1, 0)]


@pytest.mark.parametrize("platform", ["slack-http"])
async def test_a_question_in_chat_is_answered(chat, handbook):
    [reply] = await chat.mention(LEAVE)
    assert "25 days" in reply.text


def test_an_admin_ingests_reindexes_backs_up_and_restores(vouch_here, database_url, tmp_path):
    (tmp_path / "leave.md").write_text(HANDBOOK)
    for command in (["ingest", tmp_path / "leave.md"], ["reindex"], ["backup", tmp_path / "backup.zip"]):
        assert vouch_here(*command).status == 0
    with psycopg.connect(database_url) as connection:
        connection.execute(_EMPTY)
    assert vouch_here("restore", tmp_path / "backup.zip").status == 0
    assert "25 days" in vouch_here("search", LEAVE).out
    assert "Its schema is up to date." in vouch_here("doctor", "--json").out


def test_an_evaluation_keeps_to_its_own_schema(vouch_here, tmp_path):
    (tmp_path / "qrels").mkdir()
    (tmp_path / "qrels/test.tsv").write_text("query-id\tcorpus-id\tscore\nq\tleave\t1\n")
    (tmp_path / "corpus.jsonl").write_text(json.dumps({"_id": "leave", "text": HANDBOOK}))
    (tmp_path / "queries.jsonl").write_text(json.dumps({"_id": "q", "text": LEAVE}))
    assert vouch_here("eval", tmp_path, "--search-only", "--json").json["ndcg_at_10"] == 1
    assert vouch_here("docs", "list", "--json").json == []
