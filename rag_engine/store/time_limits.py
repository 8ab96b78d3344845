"""How long Vouch waits for Postgres, and how long work is let off."""

import asyncio
import os
import socket
from contextlib import suppress
from typing import Any

import psycopg
from psycopg.pq import TransactionStatus
from psycopg.rows import Row

WAIT_SECONDS = 15
MAKE_ROOM = "raise its limit, or lower VOUCH_DATABASE_CONNECTIONS where Vouch is running"
# With these, a peer that has vanished from the network is noticed within a minute, even during long work.
NETWORK = {
    "connect_timeout": 10,
    "keepalives_idle": 30,
    "keepalives_interval": 10,
    "keepalives_count": 3,
    "tcp_user_timeout": 60_000,
}
# The server probes in turn, so that a machine that vanishes does not keep its locks for hours.
_LONG = """
SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0;
SET LOCAL tcp_keepalives_idle = 30; SET LOCAL tcp_keepalives_interval = 10; SET LOCAL tcp_keepalives_count = 3;
"""


class NoConnection(psycopg.OperationalError):
    def __init__(self) -> None:
        super().__init__(
            f"Postgres gave no connection within {WAIT_SECONDS} seconds. Check that it is running. "
            f"If it or its pooler is full, {MAKE_ROOM}"
        )


class TimedConnection(psycopg.AsyncConnection[Row]):
    """Hangs up on a peer that stays silent. A full pooler accepts a client, then holds back its first statement."""

    query_seconds: float | None = None
    """The server's own limit on a statement in a transaction, after which it should have answered with an error."""
    always_waits = False
    """For long work that cannot run in a transaction."""

    async def wait(self, *arguments: Any, **options: Any) -> Any:
        starting = self.pgconn.transaction_status == TransactionStatus.IDLE
        if self.always_waits or not (starting or self.query_seconds):
            return await super().wait(*arguments, **options)
        seconds: float = WAIT_SECONDS
        if self.query_seconds and not starting:
            seconds += self.query_seconds
        loop = asyncio.get_running_loop()
        timer = loop.call_later(seconds, self._hang_up)
        try:
            return await super().wait(*arguments, **options)
        except psycopg.errors.IdleInTransactionSessionTimeout as error:  # Callers retry only an OperationalError.
            raise psycopg.OperationalError(str(error)) from None
        except psycopg.OperationalError:
            if loop.time() < timer.when():
                raise
            if starting:
                raise NoConnection from None
            raise psycopg.OperationalError(f"Postgres did not answer within {seconds:g} seconds") from None
        finally:
            timer.cancel()

    def _hang_up(self) -> None:
        """Cancelling the query would wait for the same peer, and closing the socket would not wake its reader."""
        with suppress(OSError, psycopg.OperationalError), socket.socket(fileno=os.dup(self.fileno())) as duplicate:
            duplicate.shutdown(socket.SHUT_RDWR)


async def allow_long_work(connection: psycopg.AsyncConnection[Any]) -> None:
    """Lifts Vouch's time limits, and those of the role, for the rest of the transaction."""
    statements = _LONG
    if connection.info.server_version >= 170_000:
        statements += "SET LOCAL transaction_timeout = 0"
    await connection.execute(statements)
    if isinstance(connection, TimedConnection):
        connection.query_seconds = None
