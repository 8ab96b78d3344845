"""Reach the local cluster. Its socket lives in the data folder, which only the owner can enter."""

import hashlib
import os
import re
import socket
import stat
import struct
from pathlib import Path

from rag_engine.errors import VouchError

USER = "vouch"
DATABASE = "vouch"
PORT = 5432  # Only names the socket file; nothing listens on TCP.
SOCKET = f".s.PGSQL.{PORT}"
_LINKS = Path("/tmp")  # Not TMPDIR, which can be long and can differ from one command to the next.
# A socket's path holds 103 bytes on macOS, and libpq splits a host at commas.
_USABLE = re.compile(rf"[A-Za-z0-9_./ -]{{1,{102 - len(SOCKET)}}}")
_CANNOT_CONNECT_NOW = b"C57P03\0"


def host(data: Path) -> Path:
    """A path to the data folder that libpq can use: the folder itself, or a short link to it."""
    if _USABLE.fullmatch(str(data)):
        return data
    links = _LINKS / f"vouch-{os.geteuid()}"
    links.mkdir(mode=0o700, exist_ok=True)
    found = links.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.geteuid() or found.st_mode & 0o077:
        raise VouchError(
            f"{links} is not a private folder of yours, so Vouch will not reach its database through it. "
            "Remove it, or set VOUCH_HOME to a short, plain path."
        )
    link = links / hashlib.sha256(os.fsencode(data)).hexdigest()[:24]
    try:
        link.symlink_to(data)
    except FileExistsError:
        os.utime(link, follow_symlinks=False)  # Cleaners of /tmp go by age.
    return link


def conninfo(host: Path) -> str:
    # libpq fills whatever is left out from PG* variables, which are meant for some other server.
    return (
        f"host='{host}' port={PORT} user={USER} dbname={DATABASE} hostaddr='' options='' client_encoding=UTF8 "
        "sslmode=disable sslnegotiation=postgres sslcertmode=disable gssencmode=disable channel_binding=disable "
        "require_auth=none requirepeer='' target_session_attrs=any"
    )


def is_ready(host: Path) -> bool:
    """Whether the server takes connections. Speaks the protocol itself, as libpq's ping obeys PG* variables."""
    startup = struct.pack("!HH", 3, 0) + f"user\0{USER}\0database\0{DATABASE}\0\0".encode()
    terminate = b"X" + struct.pack("!I", 4)
    try:
        with socket.socket(socket.AF_UNIX) as server:
            server.settimeout(5)
            server.connect(str(host / SOCKET))
            server.sendall(struct.pack("!I", len(startup) + 4) + startup + terminate)
            reply = server.recv(4096)
            # Any other refusal, such as "too many clients", comes from a server that is up.
            if reply.startswith(b"E"):
                return _CANNOT_CONNECT_NOW not in reply
            while server.recv(4096):  # Hanging up early would leave a line in the log.
                pass
            return bool(reply)
    except OSError:
        return False
