import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict


@pytest.fixture
def empty(postgres, database_url):
    """The test's database, before any migration."""
    name = conninfo_to_dict(database_url)["dbname"]
    with psycopg.connect(postgres, autocommit=True) as connection:
        connection.execute(f"DROP DATABASE {name}")
        connection.execute(f"CREATE DATABASE {name}")
    return database_url
