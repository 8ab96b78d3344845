import json
import os
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import psycopg

PROJECT = Path(__file__).parent.parent


def python(*arguments, **options):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_wheel_holds_its_data_and_works_from_another_folder(tmp_path, database_url):
    python("-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, PROJECT)
    [wheel] = tmp_path.glob("vouchbot-*.whl")
    with ZipFile(wheel) as archive:
        names = set(archive.namelist())
    data = ("rag_engine/**/*.t[xo]*", "rag_engine/store/migrations/*.sql", "bot/samples/*.md", "*/py.typed")
    for pattern in (*data, "bot/console/static/*", "bot/console/templates/**/*.html"):
        expected = {path.relative_to(PROJECT).as_posix() for path in PROJECT.glob(pattern)}
        assert expected and expected <= names
    assert {name.split("/")[0] for name in names if ".dist-info" not in name} == {"bot", "ingestion", "rag_engine"}

    site = tmp_path / "site"
    python("-m", "pip", "install", "--no-deps", "--no-index", "--no-compile", "--target", site, wheel)
    elsewhere = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    where = python("-c", "import bot, ingestion, rag_engine as r; print(bot, ingestion, r)", **elsewhere)
    assert where.count(str(site)) == 3

    with psycopg.connect(database_url) as connection:
        connection.execute("DROP SCHEMA vouch CASCADE")  # So that the wheel's own migrations have to run.
    receipts = json.loads(python(site / "bin/vouch", "ingest", site / "bot/samples/leave.md", "--json", **elsewhere))
    assert {receipt["status"] for receipt in receipts} == {"added"}
    findings = json.loads(python(site / "bin/vouch", "doctor", "--json", **elsewhere))
    assert {"database", "slack-scopes"} <= {finding["check"] for finding in findings}
