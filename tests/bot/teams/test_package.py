import json
from zipfile import ZipFile

import pytest
from PIL import Image
from typer.testing import CliRunner

from bot.cli import app
from tests.fakes.teams.identity import APP


def test_the_package_holds_the_manifest_and_both_icons(tmp_path):
    output = tmp_path / "app.zip"
    run = CliRunner().invoke(app, ["teams", "package", "--app-id", APP, "--output", str(output), "--json"])
    assert json.loads(run.stdout) == {"path": str(output), "app_id": APP}
    with ZipFile(output) as archive:
        manifest = json.loads(archive.read("manifest.json"))
        color, outline = (Image.open(archive.open(manifest["icons"][n])).copy() for n in ("color", "outline"))
    assert manifest["bots"][0]["botId"] == APP and manifest["bots"][0]["supportsFiles"]
    assert (color.size, outline.size) == ((192, 192), (32, 32))
    assert outline.getextrema() == ((255, 255), (255, 255), (255, 255), (0, 255)), "white on transparent"


@pytest.mark.parametrize(
    ("options", "status", "named"),
    [
        ([], 2, "MICROSOFT_APP_ID"),
        (["--app-id", APP, "--name", "x" * 31], 2, "--name"),
        (["--app-id", APP, "--website", "example.com"], 2, "--website"),
        (["--app-id", APP, "--output", "no/such/folder.zip"], 1, "--output"),
    ],
)
def test_a_mistake_is_named(options, status, named):
    run = CliRunner().invoke(app, ["teams", "package", *options])
    assert run.exit_code == status and named in run.stderr
