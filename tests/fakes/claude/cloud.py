"""What the stand-ins for the clouds share. Each checks its own envelope, and the Messages API's rules apply inside it.

The clouds' error messages are modelled on their documentation and on public reports, not on a recorded exchange.
"""

from tests.fakes.claude import rules
from tests.fakes.claude.request import Refused, Request, require
from tests.fakes.claude.server import VERSIONS, FakeClaude


class FakeCloud(FakeClaude):
    def __init__(self):
        super().__init__()
        self.signed_in_with = set()
        """The kinds of credential that were accepted."""

    async def _unwrap(self, http):
        """Checks the path and the credential, and returns the request as the Messages API would have got it."""
        raise NotImplementedError

    async def _on_message(self, http):
        try:
            require(not any(self.api_key in value for value in http.headers.values()), "Anthropic's own key was sent")
            request = Request(await self._unwrap(http))
            self.requests.append(request)
            rules.check(request, self._thoughtful_calls)
            return await self._send(http, request, await self._reply_to(request))
        except Refused as refusal:
            return self._refuse(refusal)


def without_version(body):
    """Bedrock and Vertex take the version in the body, and the model in the path."""
    require(body.get("anthropic_version") in VERSIONS, "anthropic_version: Field required")
    require("model" not in body, "model: Extra inputs are not permitted")
    return {key: value for key, value in body.items() if key != "anthropic_version"}
