"""Who serves Claude: Anthropic itself, or a cloud. Each imports its libraries only when it connects."""

from rag_engine.models.providers.bedrock import Bedrock
from rag_engine.models.providers.direct import Direct
from rag_engine.models.providers.foundry import Foundry
from rag_engine.models.providers.provider import Provider
from rag_engine.models.providers.vertex import Vertex
from rag_engine.settings import ClaudeSettings

_PROVIDERS: dict[str, type[Provider]] = {"anthropic": Direct, "bedrock": Bedrock, "vertex": Vertex, "foundry": Foundry}


def provider_for(settings: ClaudeSettings) -> Provider:
    return _PROVIDERS[settings.provider](settings)
