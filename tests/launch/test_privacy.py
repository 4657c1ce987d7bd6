"""The product talks to nobody unasked. It is watched in a network namespace with only loopback."""

import ipaddress
import os
import re
import shutil
import subprocess

import pytest
from platformdirs import user_cache_dir

from tests.launch.test_hosts import namespaces
from tools.processes import PATIENCE_S, POSEWIRE

pytestmark = pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")


def addresses_tried(folder, *arguments):
    """Those beyond loopback, and name servers anywhere."""
    (home := folder / "home").mkdir()
    environment = {
        name: value
        for name, value in os.environ.items()
        if not (name.startswith(("ORT_", "RAY_", "XDG_")) or name.lower().endswith("_proxy"))
    }
    environment.setdefault("NUMBA_CACHE_DIR", user_cache_dir("posewire"))
    trace = ["strace", "-f", "--seccomp-bpf", "-e", "trace=connect", "-o", folder / "trace"]
    with namespaces("private") as names:
        subprocess.run(
            ["ip", "netns", "exec", names["private"], *trace, *POSEWIRE, *arguments],
            env=environment | {"HOME": str(home)},
            timeout=2 * PATIENCE_S,
            check=True,
        )
    calls = (folder / "trace").read_text()
    assert "connect(" in calls
    tried = re.findall(r'port=htons\((\d+)\)[^"]*"(?:::ffff:)?([^"]+)"', calls)
    return {
        (host, port)
        for port, host in tried
        if port == "53" or not ipaddress.ip_address(host).is_loopback
    }


def test_a_run_connects_to_nothing_and_keeps_no_device_id(tmp_path):
    outputs = ["--out", tmp_path / "a.mp4", "--seconds", "0.5"]
    assert addresses_tried(tmp_path, "demo", *outputs) == set()
    assert list((tmp_path / "home").iterdir()) == []


def test_a_local_fleet_connects_to_nothing(tmp_path):
    pytest.importorskip("ray")
    (tmp_path / "site.toml").write_text('run.source = "demo://"\nrun.seconds = 0.5')
    assert addresses_tried(tmp_path, "fleet", tmp_path / "site.toml", "--address", "local") == set()
