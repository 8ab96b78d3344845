from tests.bot.cli.test_conflict_commands import as_json, vouch


def test_two_dated_versions_at_the_terminal(database_url, tmp_path):
    path = tmp_path / "travel.md"
    for cents, day in ((45, "2025-07-01"), (40, "2024-01-01")):
        path.write_text(f"# Travel\nThe mileage rate is {cents} cents per mile.")
        as_json("ingest", path, "--effective", day)
    shown = as_json("docs", "show", path)
    assert [(v["effective"], v["in_force"]) for v in shown["versions"]] == [("2024-01-01", False), ("2025-07-01", True)]
    assert "45 cents" in shown["text"] and "2024-01-01, 2025-07-01 (in force)" in vouch("docs", "list").stdout
    assert "40 cents" in as_json("search", "mileage", "--as-of", "2025-06-30")[0]["text"]
    assert "No document was in force on 2020-01-01" in vouch("search", "mileage", "--as-of", "2020-01-01").stdout
    assert as_json("ask", "What is the mileage rate?", "--as-of", "2025-06-30")["text"].startswith("As of 2025-06-30")
    assert "Travel (earlier version of 2024-01-01)" in vouch("ask", "What changed in travel?").stdout
    refused = vouch("ingest", path, "--effective", "July")
    assert refused.exit_code == 2 and "YYYY-MM-DD" in refused.output
