import os

import pytest


@pytest.fixture(autouse=True)
def _no_settings_of_the_developer(monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.startswith(("VOUCH_", "ANTHROPIC_", "SLACK_", "MICROSOFT_", "OTEL_")):
            monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)  # Away from any .env file.
