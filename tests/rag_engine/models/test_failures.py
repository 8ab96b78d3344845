"""Whatever a server says, the log gets one short line without the key."""

import anthropic
import httpx2
from hypothesis import given, settings
from hypothesis import strategies as st

from rag_engine.models.claude_failures import explain

KEY = "sk-ant-api03-secret"


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.sampled_from([400, 401, 404, 418, 429, 502]), st.text(), st.integers(0, 500), st.booleans())
def test_any_error_body_becomes_one_short_line_without_the_key(status, text, padding, is_json):
    said = f"{'x' * padding}{KEY}{text}"
    response = httpx2.Response(status, request=httpx2.Request("POST", "http://127.0.0.1"))
    error = anthropic.APIStatusError(said, response=response, body={"error": {"message": said}} if is_json else said)
    line = str(explain(error, "VOUCH_WRITER_MODEL", KEY))
    assert "sk-ant" not in line and len(line.splitlines()) == 1 and len(line) < 600 and f"HTTP {status}" in line
