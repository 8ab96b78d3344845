"""Dates and addresses of citations, from the terminal."""

import os
from datetime import datetime

import pytest

from bot.cli.output import show_answer
from rag_engine.answer import Answer
from rag_engine.language import today

LEAVE = "How many days of annual leave do staff get?"


def write(path, text, day=None):
    path.write_text(text)
    if day:
        moment = datetime.fromisoformat(f"{day} 12:00").astimezone().timestamp()
        os.utime(path, (moment, moment))


@pytest.mark.parametrize("command", [["ingest"], ["sources", "add"]], ids=" ".join)
def test_a_folder_keeps_its_address_and_a_new_address_is_no_change(vouch_here, tmp_path, command):
    folder = tmp_path / "docs"
    folder.mkdir()
    write(folder / "time off.md", "Staff get 25 days of annual leave.", "2024-05-06")

    def cited_after(*options):
        run = vouch_here(*command, folder, *options)
        assert run.status == 0 and "updated" not in run.out
        [citation] = vouch_here("ask", LEAVE, "--json").json["citations"]
        return citation["url"], citation["dated"]

    assert cited_after("--url", "https://example.com/hb") == ("https://example.com/hb/time%20off/", "2024-05-06")
    (folder / "time off.md").touch()
    assert cited_after() == ("https://example.com/hb/time%20off/", "2024-05-06")
    assert cited_after("--url", "https://example.org/{path}")[0] == "https://example.org/time%20off.md"
    assert cited_after("--url", "")[0] is None
    assert vouch_here(*command, folder, "--url", "intranet").status == 2


def test_the_date_is_the_best_that_is_known_and_does_not_decide_what_is_in_force(vouch_here, tmp_path):
    folder = tmp_path / "docs"
    folder.mkdir()
    write(folder / "stated.md", "---\neffective: 2021-02-03\n---\nLeave is stated.", "2024-05-06")
    write(folder / "updated.md", "---\nlast_modified_at: 2022-03-04\n---\nLeave is updated.", "2024-05-06")
    write(folder / "file.md", "Leave is filed.", "2024-05-06")
    write(folder / "zipped.md", "Leave is zipped.", "1980-01-01")
    write(folder / "ahead.md", "Leave is ahead.", "2200-01-01")
    vouch_here("ingest", folder)
    found = {hit["title"]: hit["dated"] for hit in vouch_here("search", "leave", "--top-k", 5, "--json").json}
    known = {"stated.md": "2021-02-03", "updated.md": "2022-03-04", "file.md": "2024-05-06"}
    assert found == known | dict.fromkeys(["zipped.md", "ahead.md"], str(today()))
    then = vouch_here("search", "leave", "--as-of", "2025-01-01", "--json").json
    assert [hit["title"] for hit in then] == ["stated.md"]


def test_markdown_is_shown_without_its_marks_and_with_its_addresses(capsys):
    text = "Get **25 days**\\.\nUse [the form](https://example.com/a_b) \\[or\\] <b>. [1]"
    show_answer(Answer(text=text, markdown=True, question="q", standalone="q", status="chitchat"))
    assert capsys.readouterr().out == "Get 25 days.\nUse the form (https://example.com/a_b) [or] <b>. [1]\n"
