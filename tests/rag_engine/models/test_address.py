"""Where requests would go. These tests send none."""

from rag_engine.models.claude import Claude
from rag_engine.settings import ClaudeSettings


async def test_an_empty_address_means_anthropics(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "")
    claude = Claude(ClaudeSettings(ANTHROPIC_API_KEY="sk-ant-test"))
    await claude.close()
    assert claude._client.base_url.host == "api.anthropic.com"


def test_an_empty_key_means_no_key(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "")
    assert ClaudeSettings().api_key is None
