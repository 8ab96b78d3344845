"""Postgres: connections, migrations, the job queue and the local cluster."""

from rag_engine.store import cluster, migrate
from rag_engine.store.database import Connection, Database, fetch_all, fetch_one, open_database
from rag_engine.store.direct import SCHEMA, Direct, connect
from rag_engine.store.jobs import Backlog, Handler, Jobs, NewJob, RetryLater, backlogs

__all__ = [
    "SCHEMA",
    "Backlog",
    "Connection",
    "Database",
    "Direct",
    "Handler",
    "Jobs",
    "NewJob",
    "RetryLater",
    "backlogs",
    "cluster",
    "connect",
    "fetch_all",
    "fetch_one",
    "migrate",
    "open_database",
]
