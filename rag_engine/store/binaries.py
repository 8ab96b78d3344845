"""Install Postgres and pgvector from conda-forge, once for all of a user's homes.

Run as a script, this file is the installer. A process of its own gives it a known umask and keeps
rattler's threads and memory out of a long-running server.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import platformdirs

MAJOR = "18"
_COMPLETE = ".complete"


class InstallError(Exception):
    """The installer failed; the message is its reason."""


def location() -> Path:
    """Where the programs are, or will be, installed."""
    cache = platformdirs.user_cache_path("vouch")
    if os.geteuid() == 0:  # Root's server runs as another user, who cannot reach a cache under /root.
        cache = platformdirs.site_cache_path("vouch")
    return cache / f"postgres-{MAJOR}"


def install() -> Path:
    """Return the folder that holds `postgres` and `initdb`, installing them if need be."""
    import fcntl

    prefix = location()
    if (prefix / _COMPLETE).exists():
        return prefix / "bin"
    prefix.parent.mkdir(parents=True, exist_ok=True)
    if os.geteuid() == 0:
        prefix.parent.chmod(0o755)
    with prefix.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (prefix / _COMPLETE).exists():
            print(f"First run: installing Postgres {MAJOR} and pgvector in {prefix} ...", file=sys.stderr, flush=True)
            shutil.rmtree(prefix, ignore_errors=True)
            installer = subprocess.run(
                [sys.executable, "-P", __file__, prefix, platformdirs.user_cache_path("vouch") / "conda"],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                umask=0o022,
                pass_fds=[lock.fileno()],  # If we are killed, the next command must still wait for the installer.
            )
            if installer.returncode:
                reason = installer.stdout.decode(errors="replace").strip()
                raise InstallError(reason or f"the installer ended with status {installer.returncode}")
            os.sync()  # After a power cut the mark must not vouch for half-written programs.
            (prefix / _COMPLETE).touch()
            print("Postgres is installed.", file=sys.stderr, flush=True)
    return prefix / "bin"


async def _download(prefix: Path, downloads: Path) -> None:
    import rattler

    records = await rattler.solve(
        ["conda-forge"],
        [f"postgresql {MAJOR}.*", "pgvector"],
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=downloads / "packages", show_progress=sys.stderr.isatty())


if __name__ == "__main__":
    import asyncio

    status = 0
    try:
        asyncio.run(_download(Path(sys.argv[1]), Path(sys.argv[2])))
    except (Exception, KeyboardInterrupt) as error:  # rattler's errors share no base class.
        print(error, flush=True)
        status = 1
    os._exit(status)  # Do not let rattler's threads race the interpreter's shutdown.
