"""The OpenAPI description of the HTTP API, generated from the models of its bodies."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import metadata
from typing import Any, Literal

from pydantic import BaseModel, Field, TypeAdapter
from pydantic.json_schema import JsonSchemaMode

from bot.monitoring.routes import REQUEST_ID_HEADER
from rag_engine.request_id import REQUEST_ID_PATTERN

_ERRORS = {
    "400": "The body is not valid.",
    "401": "The bearer token is missing or wrong.",
    "404": "The API is off, because VOUCH_API_TOKEN is not set, or it has no answer with the given id.",
    "413": "The body is too large.",
    "500": "Vouch failed on this request.",
    "503": "The database or a local model cannot be used.",
}


class Error(BaseModel):
    error: str = Field(description="The cause, and the cure.")


class Health(BaseModel):
    status: Literal["ok"]


@dataclass(frozen=True)
class Operation:
    """`POST /v1/{name}`."""

    name: str
    summary: str
    body: type[BaseModel]
    reply: Any


def describe(operations: Sequence[Operation]) -> dict[str, Any]:
    shapes: list[tuple[Any, JsonSchemaMode]] = [(operation.body, "validation") for operation in operations]
    shapes += [(reply, "serialization") for reply in (Error, Health, *(operation.reply for operation in operations))]
    schemas, definitions = TypeAdapter.json_schemas(
        [(shape, mode, TypeAdapter(shape)) for shape, mode in shapes], ref_template="#/components/schemas/{model}"
    )

    def content(shape: Any, mode: JsonSchemaMode = "serialization") -> dict[str, Any]:
        return {"application/json": {"schema": schemas[shape, mode]}}

    errors = {status: _response(meaning, content(Error)) for status, meaning in _ERRORS.items()}
    healthy = {"200": _response("It is.", content(Health))}
    unready = {"503": _response("The database cannot be reached.", content(Error))}
    scraped = {"200": _response("Prometheus's text format.", {"text/plain": {"schema": {"type": "string"}}})}
    scraped["401"] = _response("VOUCH_METRICS_TOKEN is set, and the bearer token is not that.", content(Error))
    paths = {
        f"/v1/{operation.name}": _path(
            "post",
            operation.name,
            operation.summary,
            {"200": _response("The result.", content(operation.reply))} | errors,
            security=[{"token": []}],
            requestBody={"required": True, "content": content(operation.body, "validation")},
        )
        for operation in operations
    } | {
        "/healthz": _path("get", "health", "Whether the process is running", healthy),
        "/readyz": _path("get", "readiness", "Whether the database is reachable", healthy | unready),
        "/metrics": _path("get", "metrics", "This process's metrics", scraped, security=[{}, {"metricsToken": []}]),
    }
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "Vouch",
            "version": metadata.version("vouchbot"),
            "description": "Cited answers from company documents. Later versions may add fields to replies.",
        },
        "paths": paths,
        "components": {
            "schemas": definitions["$defs"],
            "securitySchemes": {
                "token": {"type": "http", "scheme": "bearer", "description": "VOUCH_API_TOKEN"},
                "metricsToken": {
                    "type": "http",
                    "scheme": "bearer",
                    "description": "VOUCH_METRICS_TOKEN, if set",
                },
            },
            "parameters": {
                "RequestId": {
                    "name": REQUEST_ID_HEADER,
                    "in": "header",
                    "description": "Names the request in the log. An id of another form is replaced.",
                    "schema": {"type": "string", "pattern": f"^{REQUEST_ID_PATTERN}$"},
                }
            },
            "headers": {"RequestId": {"description": "The request's id in the log.", "schema": {"type": "string"}}},
        },
    }


def _path(method: str, name: str, summary: str, responses: dict[str, Any], **more: Any) -> dict[str, Any]:
    parameters = [{"$ref": "#/components/parameters/RequestId"}]
    return {method: {"operationId": name, "summary": summary, "parameters": parameters, **more, "responses": responses}}


def _response(meaning: str, content: dict[str, Any]) -> dict[str, Any]:
    headers = {REQUEST_ID_HEADER: {"$ref": "#/components/headers/RequestId"}}
    return {"description": meaning, "headers": headers, "content": content}
