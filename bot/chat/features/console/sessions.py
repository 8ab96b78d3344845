"""Sign-in links, and the sessions that they start."""

import hashlib
import secrets
from datetime import timedelta
from urllib.parse import urlsplit

from psycopg.types.json import Jsonb
from pydantic import BaseModel

from bot.chat.requests import Conversation
from bot.services import Services
from rag_engine.audience import Identity
from rag_engine.store import Database

LINK_LIFETIME = timedelta(minutes=10)
SESSION_LIFETIME = timedelta(hours=12)
_DEFAULT_ADDRESS = "http://127.0.0.1:3000"
_LIVE = "token_hash = %(hash)s AND signed_in = %(signed_in)s AND expires_at > now()"


class Session(BaseModel):
    person: str | None
    conversation: Conversation | None
    notice: str | None


async def remember_address(db: Database, host: str, port: int) -> None:
    if host in ("0.0.0.0", "::"):
        host = "127.0.0.1"
    if ":" in host:
        host = f"[{host}]"
    await db.execute(
        "INSERT INTO console_address (url) VALUES (%s) ON CONFLICT (only_row) DO UPDATE SET url = excluded.url",
        [f"http://{host}:{port}"],
    )


def is_local(url: str) -> bool:
    return urlsplit(url).hostname in ("127.0.0.1", "::1", "localhost")


async def new_link(services: Services, person: Identity | None = None, direct: Conversation | None = None) -> str:
    """Without a person, it is the terminal's link."""
    db, token = services.db, secrets.token_urlsafe(32)
    await db.execute("DELETE FROM console_sessions WHERE expires_at < now()")
    await db.execute(
        "INSERT INTO console_sessions (token_hash, person, conversation, expires_at) VALUES (%s, %s, %s, now() + %s)",
        [_hashed(token), person and person.key, direct and Jsonb(direct.model_dump()), LINK_LIFETIME],
    )
    served = await db.one("SELECT url FROM console_address")
    address = services.settings.console.public_url or (served["url"] if served else _DEFAULT_ADDRESS)
    return f"{address}/console/enter/{token}"


async def is_unused(db: Database, link_token: str) -> bool:
    found = await db.one(f"SELECT FROM console_sessions WHERE {_LIVE}", _live(link_token, signed_in=False))
    return found is not None


async def start_session(db: Database, link_token: str) -> str | None:
    """Use the link up, and return the session's own token."""
    token = secrets.token_urlsafe(32)
    started = await db.one(
        "UPDATE console_sessions SET token_hash = %(new)s, signed_in = true, expires_at = now() + %(lifetime)s "
        f"WHERE {_LIVE} RETURNING signed_in",
        {**_live(link_token, signed_in=False), "new": _hashed(token), "lifetime": SESSION_LIFETIME},
    )
    return token if started else None


async def find_session(db: Database, token: str) -> Session | None:
    row = await db.one(f"SELECT * FROM console_sessions WHERE {_LIVE}", _live(token, signed_in=True))
    return Session(**row) if row else None


async def leave_notice(db: Database, token: str, notice: str | None) -> None:
    await db.execute("UPDATE console_sessions SET notice = %s WHERE token_hash = %s", [notice, _hashed(token)])


async def end_session(db: Database, token: str) -> None:
    await db.execute("DELETE FROM console_sessions WHERE token_hash = %s", [_hashed(token)])


async def end_sessions_of(db: Database, person: Identity) -> None:
    await db.execute("DELETE FROM console_sessions WHERE person = %s", [person.key])


async def end_all_sessions(db: Database) -> int:
    """Unused links end too, but are not counted."""
    ended = await db.all("DELETE FROM console_sessions RETURNING signed_in AND expires_at > now() AS live")
    return sum(row["live"] for row in ended)


def _live(token: str, *, signed_in: bool) -> dict[str, object]:
    return {"hash": _hashed(token), "signed_in": signed_in}


def _hashed(token: str) -> bytes:
    return hashlib.sha256(token.encode(errors="replace")).digest()
