"""Run, find and signal the processes of one data folder.

Every server process inherits a lock on the data folder, so the lock is held exactly as long as one of them
lives. Unlike a pid file, that cannot go stale, and it holds between containers that share the folder.
"""

import contextlib
import fcntl
import os
import pwd
import signal
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any

import psutil

# Ids that neither distributions nor systemd hand out, and that a container's 65,536 ids still include.
_SPARE_IDS = range(65533, 65519, -1)
_ENVIRONMENT = {"PATH": "/usr/bin:/bin", "LC_ALL": "C", "TZ": "UTC"}


@contextlib.contextmanager
def locked(folder: Path, *, wait: bool = True) -> Iterator[int]:
    operation = fcntl.LOCK_EX
    if not wait:
        operation |= fcntl.LOCK_NB
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        fcntl.flock(descriptor, operation)
        yield descriptor
    finally:
        os.close(descriptor)


def is_alive(data: Path) -> bool:
    try:
        with locked(data, wait=False):
            return False
    except BlockingIOError:
        return True


def lend_to_nobody(folder: Path) -> None:
    """Postgres refuses root, and initdb also insists on a user who has a name."""
    if os.geteuid() == 0:
        nobody = pwd.getpwnam("nobody")
        os.chown(folder, nobody.pw_uid, nobody.pw_gid)


def give_to_server(folder: Path) -> None:
    """Hand root's data to an id that no account has: other services run as `nobody`, and could read it."""
    if os.geteuid() == 0:
        taken = {number for account in pwd.getpwall() for number in (account.pw_uid, account.pw_gid)}
        spare = next(number for number in _SPARE_IDS if number not in taken)
        # The folder itself comes last, so that an interrupted handover is made again.
        for path in [*folder.rglob("*"), folder]:
            os.chown(path, spare, spare, follow_symlinks=False)


def run(
    command: Sequence[str | Path], data: Path, log: IO[bytes], *, stdin: bytes = b"", keep: Sequence[int] = ()
) -> bool:
    """Run a Postgres program on `data`, as the folder's owner. Return whether it succeeded."""
    environment = {**_ENVIRONMENT, "PGDATA": str(data)}
    owner: dict[str, Any] = {}
    if os.geteuid() == 0:
        found = data.stat()
        owner = {"user": found.st_uid, "group": found.st_gid, "extra_groups": []}
        # The child enters the folder before it gives up root. This name for it passes through none of
        # the folders above, which stay closed to that user.
        environment["PGDATA"] = "/proc/self/cwd"
    done = subprocess.run(
        command,
        cwd=data,
        env=environment,
        input=stdin,
        stdout=log,
        stderr=log,
        pass_fds=keep,
        start_new_session=True,
        **owner,
    )
    return done.returncode == 0


def launch(postgres: Path, data: Path, settings: dict[str, str], log: IO[bytes]) -> None:
    options = [f"--{name}={value}" for name, value in {**settings, "cluster_name": _name(data)}.items()]
    with locked(data) as lock:
        # The shell exits at once, so the server is not our child and leaves us no zombie.
        run(["/bin/sh", "-c", '"$@" </dev/null &', "sh", postgres, *options], data, log, keep=[lock])


def has_postmaster(data: Path) -> bool:
    return bool(_processes(data)[0])


def shut_down(data: Path, *, at_once: bool = False) -> None:
    """Ask for a fast shutdown, or for an immediate one, which the next start recovers from."""
    postmasters, children = _processes(data)
    request = signal.SIGINT
    if at_once or not postmasters:
        request = signal.SIGQUIT
    # Children that outlive their postmaster have nobody else to end them.
    for process in postmasters or children:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.send_signal(request)


def _name(data: Path) -> str:
    # By inode: a home that was moved keeps its server, and a copy does not claim it.
    found = data.stat()
    return f"vouch-{found.st_dev}-{found.st_ino}"


def _processes(data: Path) -> tuple[list[psutil.Process], list[psutil.Process]]:
    """The postmaster and its children, known by the cluster name that Postgres shows in their command lines."""
    name, owner = _name(data), data.stat().st_uid
    postmasters, children = [], []
    for pid in psutil.pids():
        with contextlib.suppress(psutil.Error):
            process = psutil.Process(pid)
            if process.uids().real != owner:
                continue
            words = process.cmdline()
            if f"--cluster_name={name}" in words:
                postmasters.append(process)
            elif " ".join(words).startswith(f"postgres: {name}: "):
                children.append(process)
    return postmasters, children
