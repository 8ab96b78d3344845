"""One `.env` file serves Vouch itself, compose's `env_file` and `docker run --env-file`."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from bot.settings import load_settings
from rag_engine.errors import VouchError

PROJECT = Path(__file__).parents[2]
BLOCKS = [
    token.content
    for page in [PROJECT / "README.md", *sorted(PROJECT.glob("docs/**/*.md"))]
    for token in MarkdownIt().parse(page.read_text("utf-8"))
    if token.type == "fence"
]
NO_FILE = Path(os.devnull)
EXAMPLES = [line for block in BLOCKS for line in re.findall(r"^[A-Z_]+=['\"]?\{.*", block, re.MULTILINE)]


@pytest.fixture
def env_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path / ".env"


def with_variable(name, value):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(name, value)
        return load_settings(NO_FILE)


def as_docker_run_reads(line):
    """That flag takes each line by itself, and all that follows the = as it stands."""
    return with_variable(*line.split("=", 1))


def test_every_json_example_in_the_manual_means_the_same_to_docker_run(env_file):
    assert {"VOUCH_READERS", "VOUCH_CHANNELS"} <= {line.partition("=")[0] for line in EXAMPLES}
    for line in EXAMPLES:
        env_file.write_text(line)
        assert as_docker_run_reads(line) == load_settings() != load_settings(NO_FILE)


def test_compose_reads_the_examples_alike_and_mounts_the_documents(env_file, tmp_path):
    if not shutil.which("docker") or subprocess.run(["docker", "compose", "version"], capture_output=True).returncode:
        pytest.skip("Docker Compose is not installed")
    shutil.copy(PROJECT / "compose.yml", tmp_path)
    for line in [*EXAMPLES, reader_with("a$b ${c} #d 'e' \\f \"g\"")]:
        env_file.write_text(f"POSTGRES_PASSWORD=x\n{line}\n")
        shown = subprocess.run(["docker", "compose", "config", "--format=json"], capture_output=True, check=True)
        service, name = json.loads(shown.stdout)["services"]["vouch"], line.partition("=")[0]
        assert with_variable(name, service["environment"][name].replace("$$", "$")) == load_settings()
    [volume] = service["volumes"]
    assert (volume["source"], volume["target"], volume["read_only"]) == (
        str(tmp_path / "documents"),
        "/documents",
        True,
    )


def reader_with(password):
    """Escaped as docs/how-to/docker.md says."""
    value = json.dumps({"wiki": {"class": "a.Reader", "init": {"password": password}}})
    return "VOUCH_READERS='" + value.replace("\\\\", r"\u005c").replace("'", r"\u0027").replace("$", r"\u0024") + "'"


@given(st.text("a é'\"\\${}#=\n"))
def test_any_password_arrives_whole(tmp_path_factory, password):
    (file := tmp_path_factory.getbasetemp() / "password.env").write_text(line := reader_with(password))
    readers = as_docker_run_reads(line).sync.readers
    assert readers == load_settings(file).sync.readers
    assert readers["wiki"].init["password"] == password


@pytest.mark.parametrize("value", ['{"C1": {}}', "'{\"C1\": {}}'", '"{\\"C1\\": {}}"', "'{\"C1\": {}}' "])
def test_json_may_be_quoted_or_not(env_file, value):
    env_file.write_text(line := f"VOUCH_CHANNELS={value}")
    assert list(as_docker_run_reads(line).reviews.channels) == list(load_settings().reviews.channels) == ["C1"]


def test_a_file_in_the_style_of_a_shell_is_read(env_file):
    env_file.write_text(
        "\ufeff# Ours\r\nexport VOUCH_TOP_K = 9  # More\r\n\nFROM_THE_SHELL\nother.tool-key=1\n"
        'VOUCH_READERS=\'{\n  "wiki": {\n    "class": "a.Reader"\n  }\n}\'\n'
    )
    assert (load_settings().search.top_k, list(load_settings().sync.readers)) == (9, ["wiki"])


@pytest.mark.parametrize(
    "line",
    [
        "VOUCH_API_TOKEN hunter2",
        "VOUCH_API_TOKEN: hunter2",
        "VOUCH_API_TOKEN:hunter2",
        "A='hunter2",
        'A="hunter2" b',
        "=hunter2",
    ],
)
def test_a_line_that_cannot_be_parsed_stops_vouch_and_is_not_repeated(env_file, line):
    env_file.write_text(f"VOUCH_TOP_K=9\n# A comment\n\n\n{line}\nVOUCH_GRAPH=false\n")
    with pytest.raises(VouchError, match=r"^Line 5 of \.env") as refusal:
        load_settings()
    assert "hunter2" not in str(refusal.value)
