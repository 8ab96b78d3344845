"""Claude through Bedrock, Vertex and Foundry. Every credential is made up, and every address is on loopback."""

import os
import sys
from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest
from google.auth.compute_engine import _metadata

from bot.app import open_services
from bot.doctor.checklist import checklist
from bot.doctor.claude import check
from bot.settings import load_settings
from rag_engine.answer import Usage
from rag_engine.answering.probes import try_streaming, try_writer
from rag_engine.audience import Viewer
from rag_engine.models import Claude, ModelError
from tests.fakes.claude import FakeClaude, cite, error_mid_stream, http_error
from tests.fakes.claude.bedrock import ACCESS_KEY, REGION, TOKEN, FakeBedrock
from tests.fakes.claude.foundry import FakeFoundry
from tests.fakes.claude.roles import PLANNER, WEB, WRITER, healthy, plan
from tests.fakes.claude.vertex import FakeVertex
from tests.support.library import Library
from tests.support.office import EASY, LEAVE

NO_ACCESS_KEY = dict.fromkeys(ACCESS_KEY)
NINE = cite("At nine.", "nine")
# Google warns against files from strangers, and this one is the admin's.
pytestmark = pytest.mark.filterwarnings("ignore:The load_credentials_from_file method")
every_cloud = pytest.mark.parametrize("cloud", ["bedrock", "vertex", "foundry"], indirect=True)
on_bedrock = pytest.mark.parametrize("cloud", ["bedrock"], indirect=True)


@pytest.fixture
async def cloud(request, tmp_path, monkeypatch):
    """Its settings are in `.env` alone, and no library finds this machine's credentials or asks a metadata server."""
    for name in list(os.environ):
        if name.startswith(("AWS_", "GOOGLE_", "GCLOUD_", "CLOUD_ML_", "AZURE_", "IDENTITY_", "MSI_", "IMDS_")):
            monkeypatch.delenv(name)
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG", "CLOUDSDK_CONFIG"):
        monkeypatch.setenv(name, str(tmp_path / name))
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setattr(_metadata, "_NO_GCE_CHECK", True)  # Its variable is read on import.
    monkeypatch.setenv("ANTHROPIC_API_KEY", FakeClaude.api_key)  # The stand-ins refuse a request that leaks it.
    monkeypatch.setattr(
        "rag_engine.models.claude.random", SimpleNamespace(random=lambda: -1)
    )  # No wait before a retry.
    monkeypatch.chdir(tmp_path)
    foundry = FakeFoundry()
    async with {"bedrock": FakeBedrock(), "vertex": FakeVertex(tmp_path), "foundry": foundry}[request.param] as cloud:
        if cloud is foundry:
            for name, value in foundry.identity_env().items():
                monkeypatch.setenv(name, value)
        (tmp_path / ".env").write_text("".join(f"{name}={value}\n" for name, value in cloud.env().items()))
        yield healthy(cloud)


@asynccontextmanager
async def connected(**changes):
    claude = Claude(load_settings(**changes).claude)
    try:
        yield claude
    finally:
        await claude.close()


async def failure(probe=try_writer, **changes):
    async with connected(**changes) as claude:
        try:
            await probe(claude)
        except ModelError as error:
            return str(error)
    return None


@every_cloud
async def test_doctor_makes_every_kind_of_call(cloud):
    found = {finding.check: finding async for finding in check(load_settings(web_search=True))}
    web = found.pop("claude-web")
    assert [finding.status for finding in found.values()] == ["ok"] * 6 and cloud.refusals == []
    assert web.status == ("warning" if isinstance(cloud, FakeBedrock) else "ok")
    assert all(request.body["output_config"]["effort"] == "low" for request in cloud.requests)


@on_bedrock
async def test_doctor_says_what_to_do_when_citations_or_schemas_are_missing(cloud):
    cloud.on(WRITER, "It opens at nine.")
    cloud.on(lambda request: request.schema, http_error(400, message="output_config.format: not permitted"))
    fixes = {finding.check: finding.fix async for finding in check(load_settings())}
    assert fixes["claude-writer"].startswith("Amazon Bedrock may lack citations")
    assert fixes["claude-planner"].startswith("Structured outputs were refused. Set VOUCH_PLANNER_MODEL")


@on_bedrock
async def test_a_cloud_answers_without_a_key_and_one_that_is_not_set_up_is_like_an_outage(cloud, database_url, caplog):
    cloud.on(PLANNER, plan(route="web"))
    async with open_services(load_settings(ANTHROPIC_API_KEY=None, web_search=True)) as services:
        await Library(services).add("/srv/leave.md", LEAVE)
        answer = await Library(services).ask(EASY)
        assert answer.status == "answered" and "25 days" in answer.citations[0].quote
        assert cloud.asked(WRITER) and not cloud.asked(WEB) and cloud.refusals == []
        assert "It does not search the web" in cloud.asked(PLANNER)[0].text
        assert "through Amazon Bedrock" in (await checklist(services, Viewer()))[-1].detail
    async with open_services(load_settings(AWS_REGION=None)) as services:
        answer = await Library(services).ask(EASY)
        assert "25 days" in answer.text and "Claude is unavailable" in answer.text and answer.citations
        assert "Set AWS_REGION" in caplog.text and "AWS_REGION" not in answer.model_dump_json()
        step = (await checklist(services, Viewer()))[-1]
        assert step.status == "failed" and "Set AWS_REGION" in step.fix


@pytest.mark.parametrize(
    ("cloud", "changes", "cure"),
    [
        ("bedrock", NO_ACCESS_KEY, "Give this machine an IAM role"),
        ("bedrock", NO_ACCESS_KEY | {"AWS_PROFILE": "absent"}, "(absent) could not be found"),
        ("bedrock", {"AWS_SECRET_ACCESS_KEY": None}, "Set both"),
        ("bedrock", {"AWS_SECRET_ACCESS_KEY": "wrong"}, "does not match.”, aws-000000). AWS does not accept"),
        ("bedrock", {"AWS_BEARER_TOKEN_BEDROCK": "wrong"}, "Renew AWS_BEARER_TOKEN_BEDROCK"),
        ("bedrock", {"writer_model": "anthropic.claude-opus-5-6"}, "Set VOUCH_WRITER_MODEL to an inference profile"),
        ("vertex", {"CLOUD_ML_REGION": None}, "Set CLOUD_ML_REGION"),
        ("vertex", {"CLOUD_ML_REGION": "us-east5"}, "Model Garden"),
        ("vertex", {"ANTHROPIC_VERTEX_PROJECT_ID": "other"}, "roles/aiplatform.user"),
        ("vertex", {"GOOGLE_APPLICATION_CREDENTIALS": None}, "gcloud auth application-default login"),
        ("vertex", {"GOOGLE_APPLICATION_CREDENTIALS": "absent.json"}, "absent.json was not found"),
        ("vertex", {"GOOGLE_APPLICATION_CREDENTIALS": "."}, "the file of an active key"),
        ("foundry", {"ANTHROPIC_FOUNDRY_BASE_URL": None}, "Set ANTHROPIC_FOUNDRY_RESOURCE"),
        ("foundry", {"ANTHROPIC_FOUNDRY_API_KEY": "hunter2"}, "azure-000000). Copy ANTHROPIC_FOUNDRY_API_KEY again"),
        ("foundry", {"writer_model": "absent"}, "set VOUCH_WRITER_MODEL to the deployment's name"),
    ],
    indirect=["cloud"],
)
async def test_a_missing_or_wrong_setting_is_named(cloud, changes, cure):
    assert cure in await failure(**changes)


@pytest.mark.parametrize(
    ("cloud", "status", "message", "cure"),
    [
        ("bedrock", 403, "User: vouch is not authorized to perform: bedrock:InvokeModel", "in the IAM policy"),
        ("bedrock", 404, "Model use case details have not been submitted", "use case form"),
        ("vertex", 403, "Vertex AI API has not been used in project 1", "gcloud services enable"),
        ("foundry", 401, "Principal does not have access to API/Operation.", "Cognitive Services User"),
    ],
    indirect=["cloud"],
)
async def test_a_missing_right_is_named_in_the_clouds_words(cloud, status, message, cure):
    cloud.on(WRITER, http_error(status, message=message))
    said = await failure()
    assert f"“{message}”" in said and cure in said


@every_cloud
async def test_a_429_is_a_quota_to_try_again_and_not_a_spend_cap(cloud):
    cloud.on(WRITER, http_error(429), NINE, http_error(429, message="Slow down"))
    assert await failure() is None
    said = await failure()
    assert "“Slow down”" in said and "quota" in said and "spend" not in said and len(cloud.requests) == 5


@pytest.mark.parametrize(
    ("cloud", "package"), [("bedrock", "boto3"), ("foundry", "azure.identity")], indirect=["cloud"]
)
async def test_a_missing_extra_is_named(cloud, package, monkeypatch):
    monkeypatch.setitem(sys.modules, package, None)
    extra = cloud.env()["VOUCH_CLAUDE_PROVIDER"]
    assert f"pip install 'vouchbot[{extra}]'" in await failure(ANTHROPIC_FOUNDRY_API_KEY=None)


@on_bedrock
async def test_bedrock_takes_an_api_key_or_a_profile_and_ignores_an_empty_variable(cloud, monkeypatch, tmp_path):
    assert await failure(AWS_BEARER_TOKEN_BEDROCK=TOKEN, writer_model="eu.anthropic.claude-opus-5-6") is None
    assert cloud.signed_in_with == {"key"}
    lines = [f"{name.lower()} = {value}" for name, value in ACCESS_KEY.items()]
    (tmp_path / "AWS_CONFIG_FILE").write_text("\n".join(["[profile vouch]", f"region = {REGION}", *lines]))
    monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", "")
    assert await failure(**NO_ACCESS_KEY, AWS_REGION=None, AWS_PROFILE="vouch") is None
    assert cloud.signed_in_with == {"key", "signature"}


@on_bedrock
async def test_an_event_stream_that_breaks_is_tried_again(cloud):
    cloud.on(WRITER, error_mid_stream(NINE), NINE, error_mid_stream(NINE))
    assert await failure(try_streaming) is None
    assert "Bedrock is throttling" in await failure(try_streaming)
    cloud.on(WRITER, NINE)
    cloud.corrupts_streams = True
    assert "a broken reply (ChecksumMismatch)" in await failure(try_streaming)


@pytest.mark.parametrize("cloud", ["vertex"], indirect=True)
async def test_a_failed_sign_in_is_tried_again_only_after_a_pause(cloud):
    cloud.write_key(project=None)
    assert "Set ANTHROPIC_VERTEX_PROJECT_ID" in await failure()
    cloud.key_file.unlink()
    async with connected() as claude:
        cloud.write_key()
        with pytest.raises(ModelError, match="was not found"):
            await try_writer(claude)
        claude._paused_until, cloud.key_is_active = 0, False
        with pytest.raises(ModelError, match=r"not signed in to Vertex AI .*invalid_grant"):
            await try_writer(claude)
        claude._paused_until, cloud.key_is_active = 0, True
        assert await try_writer(claude) and claude.setup_error is None


@pytest.mark.parametrize("cloud", ["foundry"], indirect=True)
async def test_foundry_signs_in_with_a_managed_identity_and_calls_a_deployment_by_any_name(cloud):
    cloud.on("", "Hello.")
    async with connected(ANTHROPIC_FOUNDRY_API_KEY=None, planner_model="answers") as claude:
        await claude.think(Usage(), messages=[{"role": "user", "content": "Hello?"}])
    assert cloud.signed_in_with == {"token"} and cloud.requests[0].model == "claude-haiku-4-5"
    cloud.has_identity = False
    assert "give this machine a managed identity" in await failure(ANTHROPIC_FOUNDRY_API_KEY=None)


def test_the_variables_of_a_cloud_that_is_not_chosen_change_nothing(monkeypatch):
    monkeypatch.setenv("AWS_REGION", "not a region")
    monkeypatch.setenv("ANTHROPIC_FOUNDRY_API_KEY", "made-up")
    assert not load_settings().claude.is_configured
