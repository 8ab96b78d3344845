from io import BytesIO
from uuid import uuid4

import pytest
from aiohttp import web
from aiohttp.test_utils import TestClient, TestServer
from jsonschema import Draft202012Validator
from openapi_spec_validator import OpenAPIV31SpecValidator

from bot.cli.conversation import review_here
from bot.http.api import Api
from bot.monitoring.routes import Monitoring
from rag_engine.engine import Engine
from tests.bot.chat.scenery import HANDBOOK, LEAVE


@pytest.fixture
def token(monkeypatch):
    monkeypatch.setenv("VOUCH_API_TOKEN", "s3cret")


@pytest.fixture
async def client(token, services):
    Api(services).register(server := web.Application())
    Monitoring(services.db).register(server)
    async with TestClient(TestServer(server)) as client:
        yield client


@pytest.fixture
async def spec(client):
    return await (await client.get("/openapi.json")).json()


def validator(spec, described):
    """Stricter than what is published: a field that is not described fails."""
    closed = {name: schema | {"additionalProperties": False} for name, schema in spec["components"]["schemas"].items()}
    schema = described["content"]["application/json"]["schema"] | {"components": {"schemas": closed}}
    return Draft202012Validator(schema, format_checker=Draft202012Validator.FORMAT_CHECKER)


async def test_the_description_is_valid_and_covers_every_route(client, spec):
    OpenAPIV31SpecValidator(spec).validate()
    served = {(route.resource.canonical, route.method.lower()) for route in client.app.router.routes()}
    described = {(path, method) for path, methods in spec["paths"].items() for method in methods}
    assert described == {route for route in served if route[1] != "head" and route[0] != "/openapi.json"}
    assert "version_id" not in spec["components"]["schemas"]["Citation"]["properties"]


async def test_real_replies_are_as_described(client, spec, library, monkeypatch):
    async def call(status, path, token="s3cret", **body):
        [(method, operation)] = spec["paths"][path].items()
        reply = await client.request(method, path, headers={"Authorization": f"Bearer {token}"}, **body)
        described = operation["responses"][str(status)]
        assert reply.status == status and all(header in reply.headers for header in described["headers"])
        validator(spec, described).validate(await reply.json())
        return await reply.json()

    await library.add("leave.md", HANDBOOK)
    assert await call(200, "/v1/search", json={"query": LEAVE})
    answer = await call(200, "/v1/ask", json={"question": LEAVE, "history": [{"question": "Hello", "answer": "Hi"}]})
    assert answer["citations"]
    await call(200, "/v1/feedback", json={"id": answer["id"], "helpful": True})
    await call(404, "/v1/feedback", json={"id": str(uuid4()), "helpful": None})
    await review_here(library.services, (await library.answered(LEAVE)).id, "approve")
    assert (await call(200, "/v1/ask", json={"question": LEAVE}))["verification"]
    await call(200, "/healthz")
    await call(200, "/readyz")
    await call(400, "/v1/ask", json={})
    await call(401, "/v1/ask", token="wrong")
    await call(413, "/v1/ask", data=BytesIO(b" " * (2**20 + 1)))
    monkeypatch.setattr(Engine, "search", lambda *_, **__: 1 / 0)
    await call(500, "/v1/search", json={"query": LEAVE})
    await library.db.pool.close()
    await call(503, "/readyz")
    await call(503, "/v1/ask", json={"question": LEAVE})


async def test_the_server_takes_the_bodies_that_the_description_allows(client, spec):
    allowed = validator(spec, spec["paths"]["/v1/search"]["post"]["requestBody"])
    bodies = [{"query": query} for query in ("a", "", "a" * 12_001, 7, None)]
    for body in [{}, *bodies, *({"query": "a", "top_k": top_k} for top_k in (None, 0, 1, 1000, 1001, "2", True))]:
        reply = await client.post("/v1/search", json=body, headers={"Authorization": "Bearer s3cret"})
        assert reply.status == (200 if allowed.is_valid(body) else 400)
