"""Starting Vouch as a child process, and seeing what a process and its children use."""

import os
import sys
from contextlib import suppress
from pathlib import Path

import psutil

VOUCH = Path(sys.executable).with_name("vouch")
_ROOT = Path(__file__).resolve().parents[1]
_SETTINGS = (
    "VOUCH_",
    "ANTHROPIC_",
    "SLACK_",
    "MICROSOFT_",
    "PYTHONDONTWRITEBYTECODE",
)  # Installed packages come compiled.


def environment(settings: dict[str, str]) -> dict[str, str]:
    """This checkout's code, with these settings and none of the developer's."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(_SETTINGS)}
    return inherited | {"PYTHONPATH": str(_ROOT)} | settings


def resident_mb(pid: int) -> float:
    return _family_total(pid, lambda process: process.memory_info().rss) / 2**20


def processor_seconds(pid: int) -> float:
    """Children that have ended are included."""
    return _family_total(pid, lambda process: sum(process.cpu_times()[:4]))


def _family_total(pid, figure) -> float:
    total, parent = 0.0, psutil.Process(pid)
    for process in (parent, *parent.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += figure(process)
    return total
