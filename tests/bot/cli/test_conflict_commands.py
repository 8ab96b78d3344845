import json

from typer.testing import CliRunner

from bot.cli import app


def vouch(*arguments):
    """In this process, which has the models loaded."""
    return CliRunner().invoke(app, list(map(str, arguments)))


def as_json(*arguments):
    return json.loads(vouch(*arguments, "--json").stdout)


def test_two_documents_of_one_ingest_disagree_and_the_terminal_chooses(database_url, tmp_path):
    (tmp_path / "leave.md").write_text("# Leave\nStaff get 25 days of annual leave.")
    (tmp_path / "faq.md").write_text("# FAQ\nEmployees get 20 days of annual leave a year.")
    first, second = as_json("ingest", tmp_path / "leave.md", tmp_path / "faq.md")
    [warning] = second["warnings"]
    assert first["warnings"] == [] and "25 days" in warning and "20 days" in warning
    [conflict] = as_json("conflicts", "list")
    short = conflict["id"][:8]
    assert f"vouch conflicts resolve {short}" in warning and conflict["new"]["title"] == "FAQ"
    assert as_json("conflicts", "resolve", short, "--keep", "new") == {"id": conflict["id"], "kept": "new"}
    assert as_json("conflicts", "list") == []
    assert "the old one is superseded" in vouch("conflicts", "list", "--all").stdout
    assert as_json("conflicts", "undo", short)["kept"] is None
    assert as_json("conflicts", "list") == [conflict]
    unknown = vouch("conflicts", "undo", "nonsense")
    assert unknown.exit_code == 1 and "names no one conflict" in unknown.stderr


def test_a_conflict_in_a_synced_folder_is_listed(database_url, tmp_path):
    (folder := tmp_path / "wiki").mkdir()
    (folder / "leave.md").write_text("# Leave\nStaff get 25 days of annual leave.")
    (folder / "faq.md").write_text("# FAQ\nEmployees get 20 days of annual leave a year.")
    assert vouch("sources", "add", folder).exit_code == 0
    assert len(as_json("conflicts", "list")) == 1


def test_a_repeat_that_the_chooser_spares_stays(database_url, tmp_path):
    (tmp_path / "leave.md").write_text("# Leave\nStaff get 25 days of annual leave.")
    (tmp_path / "welcome.md").write_text("# Welcome\nStaff get 25 days of annual leave.")
    (memo := tmp_path / "memo.md").write_text(
        "# Memo\nEffective date: 1 May 2020\n\nStaff get 20 days of annual leave."
    )
    vouch("ingest", tmp_path / "leave.md", tmp_path / "welcome.md")
    vouch("ingest", memo)
    [conflict] = as_json("conflicts", "list")
    [repeat] = conflict["old"]["repeats"]
    assert f"{repeat['number']}. “Staff get 25" in vouch("conflicts", "list").stdout
    _, first, second, *_ = as_json("ask", "How many days of annual leave do staff get?")["text"].split("\n\n")
    assert first.startswith("Memo (2020-05-01)") and "(undated, file of " in second

    resolve = ("conflicts", "resolve", conflict["id"], "--keep", "new", "--spare")
    assert "no repeat with the number 9" in vouch(*resolve, 9).stderr
    assert vouch(*resolve, repeat["number"]).exit_code == 0
    assert {hit["source"] for hit in as_json("search", "annual leave")} == {str(memo), repeat["source"]}
