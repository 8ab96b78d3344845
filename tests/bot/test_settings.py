"""The settings classes, .env.example and docs/reference/settings.md say the same, and every bad value is named."""

import re
from pathlib import Path

import pytest
from typer.testing import CliRunner

from bot.cli import app
from bot.settings import load_settings, variables
from rag_engine.errors import VouchError

PROJECT = Path(__file__).parents[2]
FIELDS = variables()
EXAMPLE = re.findall(r"^# ([A-Z_]+)=(.*)$", (PROJECT / ".env.example").read_text(), re.MULTILINE)
FOR_COMPOSE = set(re.findall(r"\$\{(\w+)", (PROJECT / "compose.yml").read_text()))

FREE_TEXT = {
    "VOUCH_API_TOKEN",
    "VOUCH_METRICS_TOKEN",
    "MICROSOFT_APP_PASSWORD",
    "VOUCH_WRITER_MODEL",
    "VOUCH_PLANNER_MODEL",
}
NAMED_WHEN_LOADED = {
    "AWS_PROFILE",
    "GOOGLE_APPLICATION_CREDENTIALS",
    "VOUCH_DATABASE_URL",
    "VOUCH_EMBEDDING_MODEL",
    "VOUCH_RERANK_MODEL",
    "VOUCH_READER_MODEL",
    "VOUCH_JUDGE_MODEL",
}
NONSENSE = "hunter2 / @"
WORSE = {"VOUCH_HOME": __file__, "VOUCH_DISCLAIMER": "x" * 501}
CLOUDS = {"bedrock": "AWS_|BEDROCK", "vertex": "CLOUD_ML|VERTEX", "foundry": "FOUNDRY"}


def test_the_example_lists_each_setting_once():
    assert sorted(name for name, _ in EXAMPLE) == sorted({*FIELDS, *FOR_COMPOSE})


def test_the_manual_lists_each_setting_once():
    rows = re.findall(r"^\| (`.*?) \|", (PROJECT / "docs/reference/settings.md").read_text(), re.MULTILINE)
    assert sorted(re.findall(r"`(\w+)`", " ".join(rows))) == sorted(FIELDS)


def test_the_example_shows_the_defaults(tmp_path):
    (tmp_path / ".env").write_text("".join(f"{name}={value}\n" for name, value in EXAMPLE))
    assert load_settings(tmp_path / ".env") == load_settings()
    blank = [name for name, value in EXAMPLE if name in FIELDS and not value]
    assert [name for name in blank if not FIELDS[name].default_factory and FIELDS[name].default] == []


def test_the_manual_shows_the_defaults():
    rows = re.findall(r"^\| (`.*?) \| (.*?) \|", (PROJECT / "docs/reference/settings.md").read_text(), re.MULTILINE)
    for names, defaults in ((re.findall(r"\w+", names), text) for names, text in rows if not text.startswith("See")):
        if all(shown := [dict(EXAMPLE)[name] for name in names]):
            assert defaults.replace("`", "") == ", ".join(shown), names


@pytest.mark.parametrize("name", sorted(FIELDS.keys() - FREE_TEXT - NAMED_WHEN_LOADED))
def test_a_bad_value_is_refused_by_name(name, monkeypatch):
    for cloud, its_variables in CLOUDS.items():
        if re.search(its_variables, name):
            monkeypatch.setenv("VOUCH_CLAUDE_PROVIDER", cloud)
    numeric = re.search(r"\b(int|float)\b", str(FIELDS[name].annotation))
    for value in [WORSE.get(name, NONSENSE), *(["-1", "inf", "nan"] if numeric else [])]:
        monkeypatch.setenv(name, value)
        with pytest.raises(VouchError, match=f"^{name}") as refusal:
            load_settings()
        assert "hunter2" not in str(refusal.value) or name in ("VOUCH_ADMINS", "VOUCH_REVIEWERS")


@pytest.mark.parametrize(("name", "status"), [("VOUCH_TOP_K", 2), ("VOUCH_DATABASE_URL", 1)])
def test_the_server_does_not_start_with_a_bad_value(name, status, monkeypatch):
    monkeypatch.setattr("bot.cli.serve.log_to_stderr", lambda *_: None)  # It would outlast this test.
    run = CliRunner().invoke(app, ["serve", "--port", "0"], env={name: NONSENSE}, catch_exceptions=False)
    assert run.exit_code == status and run.stderr.startswith(name)
