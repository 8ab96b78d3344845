"""install-torch.sh, run with the real pip against indexes on loopback that hold empty wheels."""

import os
import re
import subprocess
import sys
import threading
import zipfile
from collections.abc import Iterator
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

PROJECT = Path(__file__).parents[1]
(PINNED,) = re.findall(r"^torch==(.+)$", (PROJECT / "constraints.txt").read_text(), re.MULTILINE)
CPU = f"{PINNED}+cpu"


@pytest.fixture
def server(tmp_path: Path) -> Iterator[str]:
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as http:
        threading.Thread(target=http.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{http.server_port}"
        http.shutdown()


def publish(index: Path, versions: list[str]) -> None:
    (index / "torch").mkdir(parents=True)
    for version in versions:
        with zipfile.ZipFile(index / f"torch/torch-{version}-py3-none-any.whl", "w") as wheel:
            info = f"torch-{version}.dist-info"
            wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: torch\nVersion: {version}\n")
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
            wheel.writestr(f"{info}/RECORD", "")


@pytest.mark.parametrize(
    ("system", "in_pips_index", "in_torchs_index", "installed", "warned"),
    [
        pytest.param("Linux", [PINNED], [CPU, "99.0+cpu"], [CPU], False, id="an ordinary machine"),
        pytest.param("Linux", [PINNED, CPU], [], [CPU], False, id="pip already has the CPU build"),
        pytest.param("Linux", [PINNED], [], [], True, id="no CPU build anywhere"),
        pytest.param("Darwin", [PINNED], [CPU], [], False, id="macOS"),
    ],
)
def test_only_the_pinned_cpu_build_is_installed_ahead_of_vouch(
    tmp_path: Path,
    server: str,
    system: str,
    in_pips_index: list[str],
    in_torchs_index: list[str],
    installed: list[str],
    warned: bool,
) -> None:
    publish(tmp_path / "ordinary", in_pips_index)
    publish(tmp_path / "cpu", in_torchs_index)
    (tmp_path / "uname").write_text(f"#!/bin/sh\necho {system}\n")
    (tmp_path / "uname").chmod(0o755)
    environment = {
        "PATH": f"{tmp_path}:{os.defpath}",
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        "PIP_NO_CACHE_DIR": "1",
        "PIP_TARGET": str(tmp_path / "installed"),
        "PIP_INDEX_URL": f"{server}/ordinary",
        "TORCH_INDEX_URL": f"{server}/cpu",
    }

    command = ["sh", PROJECT / "install-torch.sh", Path(sys.executable).with_name("pip")]
    run = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True, check=True)

    assert [path.stem.removeprefix("torch-") for path in tmp_path.glob("installed/*.dist-info")] == installed
    assert "set TORCH_INDEX_URL" in run.stderr if warned else run.stderr == ""
