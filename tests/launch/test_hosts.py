"""A robot and a server in network namespaces of their own, and a fleet on a local Ray cluster."""

import contextlib
import os
import shutil
import subprocess
import sys
import time

import pytest

from posewire import Subscriber
from tools.processes import PATIENCE_S, POSEWIRE, first_where, posewire, started

ADDRESSES = {"robot": "10.77.0.1", "server": "10.77.0.2"}


def ip(*words):
    subprocess.run(["ip", *words], check=True, capture_output=True)


@contextlib.contextmanager
def namespaces(*roles):
    names = {role: f"posewire-{role}-{os.getpid()}" for role in roles}
    with contextlib.ExitStack() as stack:
        for name in names.values():
            if (
                not shutil.which("ip")
                or subprocess.run(
                    ["ip", "netns", "add", name], capture_output=True, check=False
                ).returncode
            ):
                pytest.skip("needs network namespaces")
            stack.callback(ip, "netns", "delete", name)
            ip("-n", name, "link", "set", "lo", "up")
        yield names


def test_a_robot_captures_and_a_server_infers_through_a_cut_and_with_another_clock(tmp_path):
    assert posewire("keys", tmp_path / "keys").returncode == 0
    stages = ["foreground", "association", "articulation", "condensation"]
    hosts = "\n".join(
        f'hosts.{node} = "{ADDRESSES["server" if node in stages else "robot"]}"'
        for node in ["capture", *stages]
    )
    (tmp_path / "site.toml").write_text(f'[bus]\nkeys = "keys"\n{hosts}\n')
    node = [*POSEWIRE, "node", "--launch", tmp_path / "site.toml"]
    endpoint = f"ipc://{tmp_path / 'poses'}"
    with namespaces(*ADDRESSES) as names, contextlib.ExitStack() as stack:
        ip(
            "link",
            "add",
            "cable",
            "netns",
            names["robot"],
            "type",
            "veth",
            "peer",
            "cable",
            "netns",
            names["server"],
        )
        for role, name in names.items():
            ip("-n", name, "address", "add", f"{ADDRESSES[role]}/24", "dev", "cable")
            ip("-n", name, "link", "set", "cable", "up")
        other_clock = [
            sys.executable,
            "-c",
            (
                "import time; now = time.perf_counter_ns; time.perf_counter_ns = lambda: "
                "now() + 10**14; from posewire_launch.cli import main; main()"
            ),
        ]
        stack.enter_context(
            started(
                "ip",
                "netns",
                "exec",
                names["robot"],
                *other_clock,
                *node[len(POSEWIRE) :],
                "capture",
                "--source",
                "demo://",
                "--live",
                "--loop",
            )
        )
        stack.enter_context(
            started("ip", "netns", "exec", names["server"], *node, *stages, "--publish", endpoint)
        )
        subscriber = stack.enter_context(Subscriber(endpoint, on_silence=print))
        before = first_where(
            subscriber,
            lambda poses: (
                poses.frame > 30 and any("seen" in person.state for person in poses.people)
            ),
            PATIENCE_S,
        )
        assert 0 <= before.latency_ms < 10_000
        ip("-n", names["robot"], "link", "set", "cable", "down")
        time.sleep(1)
        subscriber.receive(0)
        assert subscriber.receive(3) is None
        ip("-n", names["robot"], "link", "set", "cable", "up")
        healed_ns = time.time_ns()
        assert (
            first_where(subscriber, lambda poses: poses.time_ns > healed_ns and poses.people).run
            == before.run
        )


def test_a_fleet_goes_on_when_a_ray_node_is_lost():
    pytest.importorskip("ray")
    # Ray listens on every interface, so it is given only loopback.
    with namespaces("fleet") as names:
        command = ["ip", "netns", "exec", names["fleet"], sys.executable, "-m", "tests.ray_cluster"]
        result = subprocess.run(
            command, capture_output=True, text=True, timeout=2 * PATIENCE_S, check=False
        )
    assert result.returncode == 0, result.stderr
