"""Claude on Google Cloud's Vertex AI."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rag_engine.models.claude_failures import ServiceError, SetupError
from rag_engine.models.providers.provider import Client, ErrorReply, Provider

if TYPE_CHECKING:
    from anthropic import APIStatusError

_SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]
_SIGN_IN = (
    "Attach a service account to this machine, set GOOGLE_APPLICATION_CREDENTIALS to the file of an active key, or "
    "run `gcloud auth application-default login`."
)
_BY_STATUS = {
    401: _SIGN_IN,
    403: "Give the account the role roles/aiplatform.user in the project, and check ANTHROPIC_VERTEX_PROJECT_ID.",
    404: "Enable the model in Model Garden, and check that CLOUD_ML_REGION offers it. Or set {} to another model.",
    429: "The project is over its Vertex AI quota for this model and region. Try again in a minute, or ask for more "
    "on the console's Quotas page.",
}


class Vertex(Provider):
    name = "Vertex AI"
    address_setting = "ANTHROPIC_VERTEX_BASE_URL"

    def explain_library_error(self, error: Exception) -> ServiceError | None:
        from google.auth.exceptions import GoogleAuthError

        return self._not_signed_in(error, _SIGN_IN) if isinstance(error, GoogleAuthError) else None

    def _client(self) -> Client:
        from anthropic import AsyncAnthropicVertex

        if not (region := self.settings.vertex_region):
            raise SetupError("no Google Cloud region is set", "Set CLOUD_ML_REGION, for example to global or eu.")
        credentials, own_project = self._credentials()
        if not (project := self.settings.vertex_project or own_project):
            raise SetupError("no Google Cloud project is set", "Set ANTHROPIC_VERTEX_PROJECT_ID to the project's id.")
        return AsyncAnthropicVertex(
            region=region, project_id=project, credentials=credentials, base_url=self.settings.vertex_url, max_retries=0
        )

    def _credentials(self) -> tuple[Any, str | None]:
        """With the project that they belong to, if any. Google's own search would not see a file named in `.env`."""
        import google.auth

        if not (file := self.settings.vertex_credentials):
            return google.auth.default(scopes=_SCOPES)
        try:
            found: tuple[Any, str | None] = google.auth.load_credentials_from_file(  # type: ignore[no-untyped-call]
                Path(file).expanduser(), scopes=_SCOPES
            )
        except (OSError, AttributeError) as error:  # It cannot be read, or is JSON of another kind.
            raise self._not_signed_in(error, _SIGN_IN) from None
        return found

    def _read(self, error: "APIStatusError") -> ErrorReply:
        reply = super()._read(error)
        match error.body:
            case {"error": {"status": str(code), "message": str(message)}}:
                return replace(reply, code=code, message=message)
            case [{"error": {"status": str(code), "message": str(message)}}]:  # In reply to a request for a stream.
                return replace(reply, code=code, message=message)
        return reply

    def _cure(self, reply: ErrorReply) -> str | None:
        if reply.status == 403 and reply.says("has not been used", "is disabled"):
            return "Turn the API on in the project, with `gcloud services enable aiplatform.googleapis.com`."
        if reply.status == 403 and reply.says("billing"):
            return "Link the project to a billing account in the Google Cloud console."
        if reply.says("not servable in region"):
            return _BY_STATUS[404]
        if reply.status == 404 and not reply.says("publisher model"):
            return "Check CLOUD_ML_REGION. If ANTHROPIC_VERTEX_BASE_URL is set, it must end in /v1."
        return _BY_STATUS.get(reply.status)
