"""Whatever a server says, the log gets one short line without the key."""

import anthropic
import httpx2
from hypothesis import given, settings
from hypothesis import strategies as st

from rag_engine.models.providers import provider_for
from rag_engine.settings import ClaudeSettings

KEY = "sk-ant-api03-secret"
KEYS = {"anthropic": "ANTHROPIC_API_KEY", "bedrock": "AWS_BEARER_TOKEN_BEDROCK", "foundry": "ANTHROPIC_FOUNDRY_API_KEY"}


@settings(max_examples=50, derandomize=True, deadline=None)
@given(
    st.sampled_from([400, 401, 404, 418, 429, 502]),
    st.text(),
    st.integers(0, 500),
    st.booleans(),
    st.sampled_from(sorted(KEYS)),
)
def test_any_error_body_becomes_one_short_line_without_the_key(status, text, padding, is_json, name):
    said = f"{'x' * padding}{KEY}{text}"
    response = httpx2.Response(status, request=httpx2.Request("POST", "http://127.0.0.1"))
    error = anthropic.APIStatusError(said, response=response, body={"error": {"message": said}} if is_json else said)
    provider = provider_for(ClaudeSettings(VOUCH_CLAUDE_PROVIDER=name, **{KEYS[name]: KEY}))
    line = str(provider.explain(error, "VOUCH_WRITER_MODEL"))
    assert "sk-ant" not in line and len(line.splitlines()) == 1 and len(line) < 600 and f"HTTP {status}" in line
