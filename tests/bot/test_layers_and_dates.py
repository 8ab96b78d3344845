"""`layer` and `as_of`, through both APIs."""

from datetime import date

import pytest
from aiohttp import web
from aiohttp.test_utils import TestClient, TestServer

import bot
from bot.app import open_services
from bot.http.api import Api
from bot.settings import load_settings

RATE = "What is the mileage rate?"


@pytest.fixture(autouse=True)
async def _two_versions(library):
    for year, cents in ((2025, 45), (2024, 40)):
        await library.add("travel.md", f"# Travel\nThe mileage rate is {cents} cents.", effective=date(year, 1, 1))
    await library.add("lunch.md", "# Lunch\nSoup is free.")


async def test_over_http():
    async with open_services(load_settings(api_token="s3cret")) as services:
        Api(services).register(server := web.Application())
        async with TestClient(TestServer(server), headers={"Authorization": "Bearer s3cret"}) as client:

            async def post(path, status=200, **body):
                reply = await client.post(
                    f"/v1/{path}", json={"query" if path == "search" else "question": RATE} | body
                )
                assert reply.status == status
                return await reply.json()

            assert "40 cents" in (await post("search", as_of="2024-06-30"))[0]["text"]
            assert (await post("ask", as_of="2024-06-30"))["text"].startswith("As of 2024-06-30")
            assert [len(await post("search", layer=layer)) for layer in ("local", "global", None)] == [2, 1, 2]
            assert "main topics" in (await post("ask", layer="global"))["text"]
            for path in ("search", "ask"):
                for name, value in (("layer", "wide"), ("as_of", "June"), ("as_of", 5), ("as_of", "0001-01-01")):
                    assert name in (await post(path, 400, **{name: value}))["error"]


async def test_from_python():
    try:
        assert "40 cents" in (await bot.asearch(RATE, as_of=date(2024, 6, 30)))[0].text
        assert "40 cents" in (await bot.aask(RATE, as_of="2024-06-30")).text
        assert [hit.title for hit in await bot.asearch(RATE, layer="global")] == ["Travel"]
        assert "main topics" in (await bot.aask(RATE, layer="global")).text
        for options, cure in (({"layer": "wide"}, "local, global, hybrid"), ({"as_of": "June"}, "YYYY-MM-DD")):
            with pytest.raises(bot.VouchError, match=cure):
                await bot.aask(RATE, **options)
    finally:
        bot.close()
