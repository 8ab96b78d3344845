import asyncio

from tests.bot.cli.test_conflict_commands import as_json, vouch
from tests.fakes.claude import refusal
from tests.fakes.claude.roles import EXTRACTOR
from tests.support.company import fact


def test_the_terminal_shows_what_is_known_and_since_when(database_url, tmp_path, monkeypatch):
    monkeypatch.setenv("VOUCH_GRAPH", "false")
    for leader, day in (("Ben", "2025-07-01"), ("Ana", "2024-01-01")):
        (tmp_path / "board.md").write_text(f"# Board\nThe Vendor Review Board (VRB) is led by {leader} [bold].")
        as_json("ingest", tmp_path / "board.md", "--effective", day)
    monkeypatch.delenv("VOUCH_GRAPH")
    assert as_json("graph", "vrb")["aliases"] == []
    as_json("reindex")
    shown = vouch("graph", "vrb").stdout
    assert shown.startswith("VRB\nAlso called: Vendor Review Board\n")
    assert "Ana [bold].\n  from 2024-01-01 until 2025-07-01" in shown and "Ben [bold].\n  since 2025-07-01" in shown
    profile = as_json("graph", "VRB")
    assert set(profile) == {"name", "aliases", "related", "facts", "statements"}
    assert set(profile["statements"][0]) == {"text", "valid_from", "valid_until", "recorded_at", "sources"}
    assert "main topics" in vouch("ask", "Who leads the VRB?", "--layer", "global").stdout
    for status, cure, *arguments in [
        (1, "vouch search", "graph", "Nobody"),
        (2, "Name a person", "graph", " "),
        (2, "ANTHROPIC_API_KEY", "extract"),
        (2, "neither", "extract", "--stop", "--yes"),
        (2, "hybrid", "search", "board", "--layer", "wide"),
    ]:
        refused = vouch(*arguments)
        assert refused.exit_code == status and cure in refused.output


async def test_extraction_shows_its_cost_before_it_spends_anything(claude, library):
    async def extract(*options):
        return await asyncio.to_thread(as_json, "extract", *options)

    await library.add("poison.md", "Poison.")
    await library.add("billing.md", "Billing is led by Ana.")
    shown = await extract()
    assert (shown["status"], shown["passages"]) == ("not_started", 2) and shown["estimated_cost"] > 0
    assert [(await extract(*options))["status"] for options in (["--yes"], [])] == ["running", "running"]
    assert await extract("--stop") == {"stopped": True} and claude.requests == []

    claude.on(EXTRACTOR, refusal(), {"facts": [fact("Billing", "is led by", "Ana")]})
    failed = await asyncio.to_thread(vouch, "extract", "--yes", "--here")
    assert failed.exit_code == 1 and "run this again" in failed.output
    done = await extract("--yes", "--here")
    assert (done["status"], done["passages"]) == ("done", 1)
    assert "Facts\nBilling is led by Ana\n" in (await asyncio.to_thread(vouch, "graph", "Ana")).stdout
