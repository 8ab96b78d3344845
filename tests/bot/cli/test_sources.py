def test_a_folder_is_added_synced_listed_and_removed(vouch, vouch_here, tmp_path):
    folder = tmp_path / "docs"
    folder.mkdir()
    (folder / "leave.md").write_text("Staff get 25 days of leave.")
    run = vouch("sources", "add", folder, "--audience", "channel:C1", "--tag", "team=hr", "--every", "90m", "--json")
    assert (run.status, run.err, run.json["result"]["added"]) == (0, "", 1)
    shown = [run.json[key] for key in ("source", "kind", "audience", "tags", "every", "documents")]
    assert shown == [str(folder), "folder", "channel:C1", {"team": "hr"}, "90m", 1]

    (folder / "leave.md").unlink()
    run = vouch_here("sources", "sync", "--json")
    assert (run.status, run.json[0]["result"]["status"], run.json[0]["documents"]) == (1, "failed", 1)
    run = vouch_here("sources", "list")
    assert run.status == 0 and "nothing was removed" in run.out

    run = vouch_here("sources", "remove", f"{folder}/", "--json")
    assert run.json == {"source": str(folder), "status": "removed", "documents": 1}


def test_a_wrong_call_exits_with_2_and_a_wrong_source_with_1(vouch_here, tmp_path):
    run = vouch_here("sources", "add", tmp_path, "--every", "often", "--json")
    assert run.status == 2 and "15m" in run.json["error"]
    run = vouch_here("sources", "add", tmp_path / "missing")
    assert run.status == 1 and "is not a folder" in run.err
