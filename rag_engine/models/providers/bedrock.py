"""Claude on Amazon Bedrock, through its runtime endpoint."""

from dataclasses import replace
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from rag_engine.models.claude_failures import ServiceError, SetupError
from rag_engine.models.providers.provider import Client, ErrorReply, Provider, revealed

if TYPE_CHECKING:
    from anthropic import APIStatusError

_SIGN_IN = (
    "Give this machine an IAM role, or set AWS_BEARER_TOKEN_BEDROCK, AWS_PROFILE, or AWS_ACCESS_KEY_ID with "
    "AWS_SECRET_ACCESS_KEY. If the profile uses single sign-on, run `aws sso login`."
)
_BAD_CREDENTIAL = (
    "AWS does not accept the credential. Renew AWS_BEARER_TOKEN_BEDROCK, or the access key and AWS_SESSION_TOKEN, "
    "and check this machine's clock."
)
_POLICY = (
    "Allow bedrock:InvokeModel and bedrock:InvokeModelWithResponseStream in the IAM policy, on the inference profile "
    "and on its foundation model."
)
_MODEL_ACCESS = (
    "Get access to the model in the Bedrock console's model catalog, which takes Anthropic's use case form and an AWS "
    "Marketplace subscription. Or set {} to a model that the account has."
)
_MODEL_ID = "Set {} to an inference profile that AWS_REGION offers. `aws bedrock list-inference-profiles` lists them."
_THROTTLED = "Bedrock is throttling the account. Try again in a minute, or raise the model's quota in Service Quotas."


class Bedrock(Provider):
    name = "Amazon Bedrock"
    address_setting = "ANTHROPIC_BEDROCK_BASE_URL"

    def explain_library_error(self, error: Exception) -> ServiceError | None:
        from botocore.eventstream import ParserError
        from botocore.exceptions import BotoCoreError, ClientError

        if isinstance(error, ParserError):
            return self.broken_reply(f"a broken reply ({type(error).__name__})")
        # The SDK reports these two with plain errors.
        if isinstance(error, ValueError) and "AWS region" in str(error):
            return SetupError("no AWS region is set", "Set AWS_REGION, for example to us-east-1.")
        found_none = isinstance(error, RuntimeError) and "AWS credentials" in str(error)
        if found_none or isinstance(error, BotoCoreError | ClientError):
            return self._not_signed_in(error, _SIGN_IN)
        return None

    def _client(self) -> Client:
        from anthropic import AsyncAnthropicBedrock

        if not find_spec("boto3"):
            raise SetupError("the AWS packages are not installed", "Run `pip install 'vouchbot[bedrock]'`.")
        region, address = self.settings.bedrock_region, self.settings.bedrock_url
        return AsyncAnthropicBedrock(aws_region=region, base_url=address, max_retries=0, **self._credential())

    def _credential(self) -> dict[str, Any]:
        """The SDK takes one kind only. With none, it looks where every AWS tool does."""
        settings = self.settings
        if settings.bedrock_token:
            return {"api_key": revealed(settings.bedrock_token)}
        if bool(settings.bedrock_key_id) != bool(settings.bedrock_secret_key):
            raise SetupError(
                "half of an AWS access key is set", "Set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
            )
        if settings.bedrock_key_id:
            return {
                "aws_access_key": revealed(settings.bedrock_key_id),
                "aws_secret_key": revealed(settings.bedrock_secret_key),
                "aws_session_token": revealed(settings.bedrock_session_token),
            }
        return {"aws_profile": settings.bedrock_profile}

    def _read(self, error: "APIStatusError") -> ErrorReply:
        reply, headers = super()._read(error), error.response.headers
        body = error.body if isinstance(error.body, dict) else {}
        message = str(body.get("message") or body.get("Message") or reply.message)
        return replace(
            reply,
            code=headers.get("x-amzn-errortype", "").partition(":")[0] or error.type,  # The latter within a stream.
            message=message.partition("The Canonical String")[0],  # What follows repeats the session token.
            request_id=headers.get("x-amzn-requestid"),
        )

    def _cure(self, reply: ErrorReply) -> str | None:
        if reply.status == 429 or reply.code == "throttlingException":
            return _THROTTLED
        if reply.says("use case", "marketplace", "access to the model"):
            return _MODEL_ACCESS
        if reply.status in (401, 403):
            return _POLICY if reply.says("not authorized to perform") else _BAD_CREDENTIAL
        if reply.code == "ResourceNotFoundException" or reply.says("model identifier", "inference profile"):
            return _MODEL_ID
        if reply.status == 404:
            return "Correct or unset ANTHROPIC_BEDROCK_BASE_URL. It is the runtime endpoint alone, with no path."
        return None
