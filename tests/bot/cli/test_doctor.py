import asyncio
import json
import shutil
from functools import cache
from uuid import uuid4

import psycopg
import pytest
from psycopg.conninfo import make_conninfo
from typer.testing import CliRunner

from bot.cli import app
from bot.doctor.slack import SCOPES
from rag_engine.models import Runtime
from rag_engine.models.files import GRAPH, exported
from rag_engine.settings import SearchSettings
from rag_engine.store import migrate
from tests.bot.slack.driver import MANIFEST, workspace
from tests.fakes.claude import FakeClaude, http_error
from tests.fakes.claude.roles import WRITER, healthy
from tests.fakes.teams import FakeTeams

pytestmark = pytest.mark.usefixtures("database_url")
load_model = cache(Runtime)


@pytest.fixture(autouse=True)
def _each_model_folder_loaded_once(monkeypatch):
    monkeypatch.setattr("bot.doctor.models.Runtime", load_model)


async def call(*arguments, **env):
    return await asyncio.to_thread(CliRunner().invoke, app, ["doctor", *arguments], env=env, catch_exceptions=False)


async def doctor(**env):
    run = await call("--json", **env)
    findings = json.loads(run.stdout)
    assert run.exit_code == any(finding["status"] == "failed" for finding in findings)
    assert all(bool(finding["fix"]) == (finding["status"] in ("failed", "warning")) for finding in findings)
    assert "hunter2" not in run.output
    return {finding["check"]: finding for finding in findings}


def having(status, findings):
    return {name for name, finding in findings.items() if finding["status"] == status}


async def only_failure(**env):
    findings = await doctor(**env)
    [name] = having("failed", findings)
    return name, findings[name]["detail"], findings[name]["fix"]


def administer(url, statement):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.description and cursor.fetchall()


@pytest.fixture
async def slack():
    async with workspace() as slack:
        yield slack


@pytest.fixture
async def claude():
    async with FakeClaude() as claude:
        yield healthy(claude)


@pytest.fixture
async def teams():
    async with FakeTeams() as teams:
        yield teams


async def test_what_is_not_configured_is_skipped():
    findings = await doctor()
    assert having("ok", findings) - {"pgvector"} == {"settings", "database", "embedder", "reranker", "reader", "judge"}
    assert {name.split("-")[0] for name in having("skipped", findings)} == {"claude", "slack", "teams"}
    assert not having("failed", findings)


async def test_a_complete_set_up_passes_and_nothing_is_posted(slack, claude, teams):
    findings = await doctor(**slack.env("socket"), **claude.env(), **teams.env(), VOUCH_WEB_SEARCH="true")
    assert having("ok", findings) | {"pgvector"} == set(findings)
    cited, streamed = claude.asked(WRITER)
    assert streamed.body["stream"] and not cited.body.get("stream")
    assert cited.passages and {request.model for request in claude.requests} == {cited.model, "claude-haiku-5-5"}
    assert [call.method for call in slack.calls] == ["auth.test", "apps.connections.open"]
    assert slack.refusals == claude.refusals == teams.refusals == teams.messages == []


async def test_each_bad_setting_is_named():
    run = await call(VOUCH_TOP_K="many", SLACK_API_URL="hunter2")
    assert run.exit_code == 1 and "hunter2" not in run.output
    assert "VOUCH_TOP_K" in run.stdout and "SLACK_API_URL" in run.stdout and "Fix:" in run.stdout


async def test_without_a_database_the_rest_is_still_checked(slack, tmp_path):
    findings = await doctor(VOUCH_DATABASE_URL=f"postgresql://ada:hunter2@/vouch?host={tmp_path}", **slack.env())
    assert having("failed", findings) == {"database"} and findings["database"]["fix"] == "Check VOUCH_DATABASE_URL."
    assert {"embedder", "slack-scopes"} <= having("ok", findings) and "pgvector" in having("skipped", findings)


async def test_a_role_that_lacks_rights_gets_the_statements_and_the_database_is_left_as_it_was(database_url):
    role = f"role_{uuid4().hex}"
    administer(database_url, f"DROP SCHEMA vouch CASCADE; DROP EXTENSION vector; CREATE ROLE {role} LOGIN")
    url = make_conninfo(database_url, user=role)
    check, _, fix = await only_failure(VOUCH_DATABASE_URL=url)
    assert check == "database"
    administer(database_url, fix.partition("run: ")[2])
    assert "empty" in (await doctor(VOUCH_DATABASE_URL=url))["database"]["detail"]
    assert administer(database_url, "SELECT 1 FROM pg_tables WHERE schemaname = 'vouch'") == []


async def test_a_migration_that_is_due_is_mentioned_and_not_run(monkeypatch):
    known = migrate.migrations()
    monkeypatch.setattr(migrate, "migrations", lambda: known | {900: "SELECT 1 / 0"})
    assert f"moves schema {max(known)} to 900" in (await doctor())["database"]["detail"]


async def test_an_old_pgvector_fails(database_url):
    administer(database_url, "UPDATE pg_extension SET extversion = '0.7.4' WHERE extname = 'vector'")
    check, detail, fix = await only_failure()
    assert check == "pgvector" and "0.7.4" in detail and "ALTER EXTENSION" in fix


async def test_an_embedder_other_than_the_index_s_fails(library):
    await library.add("leave.md", "Staff get 25 days of leave.")
    check, _, fix = await only_failure(VOUCH_EMBEDDING_MODEL="another/model")
    assert check == "embedder" and "vouch reindex" in fix


async def test_a_damaged_model_is_found(tmp_path, monkeypatch):
    folder = shutil.copytree(exported("reranker", SearchSettings().rerank_model), tmp_path / "model")
    (folder / GRAPH).write_bytes(b"half a download")
    for module in ("bot.doctor.models", "rag_engine.models.encoders"):
        monkeypatch.setattr(f"{module}.exported", lambda k, name: folder if name == "damaged" else exported(k, name))
    check, _, fix = await only_failure(VOUCH_RERANK_MODEL="damaged")
    assert check == "reranker" and f"Delete {folder}" in fix


async def test_a_wrong_key_is_named(claude):
    findings = await doctor(**claude.env() | {"ANTHROPIC_API_KEY": "hunter2"})
    assert "ANTHROPIC_API_KEY" in findings["claude-writer"]["fix"]


@pytest.mark.parametrize("role", ["writer", "planner"])
async def test_a_wrong_model_id_names_its_own_setting(claude, role):
    setting = f"VOUCH_{role.upper()}_MODEL"
    check, detail, fix = await only_failure(**claude.env(), **{setting: "claude-nought"})
    assert check == f"claude-{role}" and "claude-nought" in detail and fix.startswith(f"Set {setting} ")


@pytest.mark.parametrize(("reply", "cure"), [("At nine.", "VOUCH_CITATION_MODE"), (http_error(429), "spend limit")])
async def test_a_writer_that_gives_no_cited_answer_fails(claude, reply, cure):
    claude.on(WRITER, reply)
    check, _, fix = await only_failure(**claude.env())
    assert check == "claude-writer" and cure in fix


def test_the_scopes_are_those_of_the_manifest():
    assert set(MANIFEST["oauth_config"]["scopes"]["bot"]) == SCOPES


async def test_missing_scopes_are_listed(slack):
    slack.scopes -= {"files:read", "im:history"}
    check, detail, fix = await only_failure(**slack.env())
    assert (check, detail) == ("slack-scopes", "The app lacks files:read, im:history.") and "reinstall" in fix


async def test_the_rights_for_addresses_and_groups_bring_warnings_that_say_what_stays_hidden(slack, teams):
    slack.scopes -= {"users:read.email", "usergroups:read"}
    teams.identity.permissions -= {"GroupMember.Read.All"}
    findings = await doctor(**slack.env(), **teams.env())
    assert not having("failed", findings) and {"slack-scopes", "teams-groups"} <= having("warning", findings)
    scopes, groups = findings["slack-scopes"]["detail"], findings["teams-groups"]["detail"]
    assert "lacks usergroups:read, users:read.email" in scopes and "user group" in scopes and "permissions" in scopes
    assert "lacks GroupMember.Read.All in" in groups and "Entra group stay hidden" in groups


async def test_if_the_basic_right_to_read_users_is_not_enough_the_wider_one_is_named(teams):
    teams.fail("member_groups", 403)
    assert "User.Read.All" in (await doctor(**teams.env()))["teams-groups"]["fix"]


async def test_an_outage_of_graph_is_a_warning_and_is_not_blamed_on_a_permission(teams):
    teams.fail("groups", 503)
    finding = (await doctor(**teams.env()))["teams-groups"]
    assert finding["status"] == "warning" and "MICROSOFT_GRAPH_URL" in finding["fix"]


@pytest.mark.parametrize(
    ("setting", "value", "failing"),
    [
        ("SLACK_BOT_TOKEN", "hunter2", "slack-token"),
        ("SLACK_APP_TOKEN", "hunter2", "slack-events"),
        ("SLACK_APP_TOKEN", "", "slack-events"),
    ],
)
async def test_a_wrong_slack_token_is_named(slack, setting, value, failing):
    check, _, fix = await only_failure(**slack.env("socket") | {setting: value})
    assert check == failing and setting in fix


@pytest.mark.parametrize("how", [503, 429, "drop"])
async def test_an_outage_of_slack_is_not_blamed_on_the_token(slack, how):
    slack.fail("auth.test", how, times=3)
    check, _, fix = await only_failure(**slack.env())
    assert check == "slack-token" and "SLACK_API_URL" in fix


async def test_wrong_teams_settings_are_named(teams):
    check, _, fix = await only_failure(**teams.env() | {"MICROSOFT_APP_PASSWORD": "hunter2"})
    assert check == "teams-sign-in" and "MICROSOFT_APP_PASSWORD" in fix
    check, _, fix = await only_failure(**teams.env() | {"MICROSOFT_OPENID_METADATA_URL": f"{teams.url}/keys"})
    assert check == "teams-keys" and "MICROSOFT_OPENID_METADATA_URL" in fix
