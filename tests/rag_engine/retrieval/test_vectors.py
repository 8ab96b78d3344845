"""Vectors reach Postgres, and come back, through pgvector's adapter."""

import psycopg
import pytest
from pgvector import HalfVector

from bot.app import open_services
from bot.settings import load_settings
from tests.support.library import Library
from tests.support.office import EASY, LEAVE


@pytest.mark.parametrize("schema", ["public", '"Our extensions"'])
async def test_vectors_are_stored_searched_and_read_wherever_pgvector_is_installed(database_url, schema):
    with psycopg.connect(database_url) as connection:
        connection.execute(f"CREATE SCHEMA IF NOT EXISTS {schema}; CREATE EXTENSION IF NOT EXISTS vector")
        connection.execute(f"ALTER EXTENSION vector SET SCHEMA {schema}")
    async with open_services(load_settings(database_url=database_url)) as services:
        library = Library(services)
        await library.add("leave.md", LEAVE)
        assert "25 days" in (await library.search(EASY))[0].text
        [stored, *_] = await library.column("SELECT embedding FROM vectors")
        assert isinstance(stored, HalfVector)
        assert await library.column("SELECT count(*) FROM vectors WHERE embedding = %s", stored) == [1]
