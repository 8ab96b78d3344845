"""Run in this process, because starting the command for each of these would be slow."""

import asyncio
import json
from uuid import uuid4

import pytest
from typer.testing import CliRunner

from bot.cli import app

pytestmark = pytest.mark.usefixtures("database_url")


def call(*arguments, **env):
    return CliRunner().invoke(app, list(map(str, arguments)), env=env, catch_exceptions=False)


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["ingest"], "PATH_OR_URL"),
        (["ingest", "a.md", "--audience", "everyone"], "channel:ID"),
        (["ingest", "a.md", "--tag", "team"], "KEY=VALUE"),
        (["ask", " "], "empty"),
        (["ask", "Why?", "--as-of", "soon"], "soon"),
        (["ask", "Why?", "--as-of", "0001-01-01"], "out of range"),
        (["search", "leave", "--top-k", "0"], "greater than"),
        (["review", "approve", "7"], "ID"),
    ],
)
def test_a_wrong_call_exits_with_2(arguments, named):
    run = call(*arguments)
    assert (run.exit_code, run.stdout) == (2, "") and named in run.stderr


@pytest.mark.parametrize(
    ("setting", "value", "named"),
    [
        ("VOUCH_MAX_FILE_MB", "inf", "VOUCH_MAX_FILE_MB"),
        ("VOUCH_ADMINS", "U1, @ada", "VOUCH_ADMINS"),
        ("SLACK_API_URL", "hunter2", "SLACK_API_URL"),
        ("SLACK_APP_TOKEN", "hunter2", "SLACK_BOT_TOKEN"),
    ],
)
def test_a_bad_setting_is_named_and_no_secret_is_repeated(setting, value, named):
    run = call("db", "stop", "--json", **{setting: value})
    assert run.exit_code == 2 and json.loads(run.stdout)["error"].startswith(named)
    assert "hunter2" not in run.output


def test_an_env_file_that_is_not_utf8_is_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".env").write_text("VOUCH_LOG_LEVEL=INFO", "utf-16")
    run = call("db", "stop")
    assert run.exit_code == 2 and ".env" in run.stderr
    (tmp_path / ".env").write_text("VOUCH_LOG_LEVEL=INFO")
    assert call("db", "stop").exit_code == 0


def test_an_unknown_answer_fails():
    run = call("review", "approve", uuid4())
    assert run.exit_code == 1 and "vouch review list" in run.stderr


async def test_a_title_that_two_documents_share_removes_neither(library):
    for name in ("a.md", "https://wiki.example/b.md"):
        await library.add(name, "# Leave\nStaff get 25 days.")
    run = await asyncio.to_thread(call, "docs", "remove", "leave")
    assert run.exit_code == 1 and "a.md" in run.stderr and "b.md" in run.stderr
    await asyncio.to_thread(call, "docs", "remove", "https://wiki.example/b.md?api_key=k#top")
    assert await library.column("SELECT source FROM documents") == ["a.md"]


async def test_approving_an_outdated_answer_asks_again(library):
    await library.add("a.md", "Staff get 20 days of leave.")
    answer = await library.answered("How many days of leave do staff get?")
    await library.add("a.md", "Staff get 25 days of leave.")
    reply = json.loads((await asyncio.to_thread(call, "review", "approve", answer.id, "--json")).stdout)
    assert reply["status"] == "superseded" and "25 days" in reply["new_answer"]["text"]


def test_a_wrong_call_with_json_still_prints_json(vouch):
    run = vouch("review", "approve", "7", "--json")
    assert run.status == 2 and "ID" in run.json["error"]


def test_a_misspelt_setting_is_pointed_out():
    assert "Did you mean VOUCH_REVIEW_MODE?" in call("docs", "list", VOUCH_REVEIW_MODE="strict").stderr


def test_a_wrong_item_of_a_list_gets_the_choices_and_no_index():
    run = call("db", "stop", "--json", VOUCH_MASK="cards")
    assert json.loads(run.stdout)["error"].startswith("VOUCH_MASK: Input should be 'key'")
