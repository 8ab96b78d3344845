"""Postgres: connections, migrations, the job queue and the local cluster."""
