import json
from dataclasses import replace
from pathlib import Path

import pytest
from aiohttp import web

from bot.settings import load_settings
from rag_engine.errors import VouchError
from tests.fakes.loopback import LoopbackServer

TOKEN = "ntn_hunter2"


class Notion(LoopbackServer):
    down = False

    def __init__(self, pages):
        self.pages = pages

    def routes(self):
        return [web.post("/v1/databases/hr/query", self._query), web.get("/v1/blocks/{page}/children", self._blocks)]

    async def _query(self, request):
        if self.down or request.headers["Authorization"] != f"Bearer {TOKEN}":
            return web.json_response({"message": f"Refused {request.headers['Authorization']}"}, status=401)
        return web.json_response({"results": [{"id": page} for page in self.pages], "has_more": False})

    async def _blocks(self, request):
        paragraph = {"rich_text": [{"text": {"content": self.pages[request.match_info["page"]]}}]}
        block = {"id": "block", "type": "paragraph", "paragraph": paragraph, "has_children": False}
        return web.json_response({"results": [block], "next_cursor": None})


@pytest.fixture
def reader(add, services, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[3]))

    async def named(entry):
        monkeypatch.setenv("VOUCH_READERS", json.dumps({"wiki": entry}))
        return await add("reader", "wiki", using=replace(services, settings=load_settings()))

    return named


async def test_notion_stays_in_sync_and_its_token_stays_in_the_settings(reader, library, caplog):
    pages = {"p1": "Staff get 20 days of leave.", "p2": "The garage opens at seven.", "p3": "Take the train."}
    async with Notion(pages) as notion:
        source = await reader(
            {
                "class": "tests.ingestion.sync.local_notion.LocalNotionReader",
                "init": {"server": notion.url, "integration_token": TOKEN},
                "load": {"database_ids": ["hr"]},
                "url": "https://wiki.example.com/{page_id}",
            }
        )
        assert (await source.sync()).counts == "3 added"
        notion.pages = {"p1": "Staff get 25 days of leave.", "p2": pages["p2"]}
        assert (await source.sync()).counts == "1 updated, 1 unchanged, 1 removed"
        notion.down = True
        result = await source.sync()
    assert result.status == "failed" and "HTTP 401" in result.reason
    cited = (await library.ask("How many days of leave do staff get?")).citations[0]
    assert (cited.quote, cited.url) == ("Staff get 25 days of leave.", "https://wiki.example.com/p1")
    stored = await library.column("SELECT s::text FROM sources s UNION ALL SELECT d::text FROM documents d")
    assert TOKEN not in f"{stored} {caplog.text} {source.services.settings!r}"


async def test_a_readers_parts_are_joined_and_its_metadata_gives_title_and_link(reader, tmp_path, monkeypatch):
    (tmp_path / "drive.py").write_text("""
from types import SimpleNamespace
from uuid import uuid4

class Reader:
    def load_data(self):
        about = {"file path": "/srv/drive/Leave.pdf", "url": "https://example.com/leave.pdf?sig=" + uuid4().hex}
        return [SimpleNamespace(text=text, metadata=about, model_fields_set=()) for text in ("Page one.", "Page two.")]
""")
    monkeypatch.setenv("PYTHONPATH", f"{Path(__file__).parents[3]}:{tmp_path}")
    source = await reader({"class": "drive.Reader"})
    assert [(await source.sync()).counts for _ in range(2)] == ["1 added", "1 unchanged"]
    [document] = await source.documents()
    assert (document.title, document.url) == ("Leave.pdf", "https://example.com/leave.pdf")
    assert await source.texts() == ["Leave.pdf\n\nPage one.\n\nPage two."]
    for entry, cure in [
        ({"class": "no_such_package.Reader"}, "needs the module no_such_package"),
        ({"class": "drive.uuid4"}, "is no reader"),
        ({"class": "drive.Reader", "load": {"tokn": TOKEN}}, "'tokn'"),
        ({"class": "drive.Reader", "timeout": 0.001}, "Raise its timeout"),
    ]:
        reason = (await (await reader(entry)).sync()).reason
        assert cure in reason and TOKEN not in reason


@pytest.mark.parametrize("value", ['{"wiki": {"init": {"token": "%s"}}}', '{"wiki": "%s', '{"a b": "%s"}', '["%s"]'])
def test_a_malformed_setting_is_named_without_its_secret(value, monkeypatch):
    monkeypatch.setenv("VOUCH_READERS", value % TOKEN)
    with pytest.raises(VouchError, match="VOUCH_READERS") as refusal:
        load_settings()
    assert TOKEN not in str(refusal.value)
