"""Runs the real command, as a user would."""

import contextlib
import json
import socket
import subprocess
import sys
import time

import numpy as np
import psutil

from posewire import Subscriber

POSEWIRE = [sys.executable, "-m", "posewire_launch"]
PATIENCE_S = 180  # the first run of all compiles


def posewire(*arguments, **options):
    return subprocess.run(
        [*POSEWIRE, *map(str, arguments)],
        capture_output=True,
        text=True,
        timeout=PATIENCE_S,
        check=False,
        **options,
    )


def tracked(*arguments):
    result = posewire("track", *arguments, "--out", "-")
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def free_port(count=1):
    while True:
        with contextlib.suppress(OSError), contextlib.ExitStack() as held:
            port = held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
            for offset in range(1, count):
                held.enter_context(socket.create_server(("127.0.0.1", port + offset)))
            return port


def free_endpoint():
    return f"tcp://127.0.0.1:{free_port()}"


@contextlib.contextmanager
def started(*command, **options):
    process = psutil.Popen(list(map(str, command)), stderr=subprocess.PIPE, text=True, **options)
    try:
        yield process
    finally:
        if process.poll() is None:
            family = process.children(recursive=True)
            process.terminate()
            for straggler in psutil.wait_procs([process, *family], 10)[1]:
                straggler.kill()
        process.stderr.close()


@contextlib.contextmanager
def publishing(*arguments, **subscription):
    """A live run and a subscriber to it, once the first people have come."""
    endpoint = free_endpoint()
    with (
        started(*POSEWIRE, *arguments, "--publish", endpoint) as process,
        Subscriber(endpoint, **subscription) as subscriber,
    ):
        first_where(subscriber, lambda poses: poses.people, PATIENCE_S)
        yield process, subscriber


def first_where(subscriber, condition, timeout_s=30):
    until = time.monotonic() + timeout_s
    while poses := subscriber.receive(max(0, until - time.monotonic())):
        if condition(poses):
            return poses
        assert time.monotonic() < until, "no such message came"
    raise AssertionError("nothing came")


def eventually(condition, timeout_s=30):
    until = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < until, "it never happened"
        time.sleep(0.05)
    return result


def node_of(process, name, camera="cam0"):
    def find():
        for child in process.children(recursive=True):
            with contextlib.suppress(psutil.Error):
                if " ".join(child.cmdline()).split()[1:3] == [name, camera]:
                    return child
        return None

    return eventually(find)


def gone(processes):
    def alive(process):
        with contextlib.suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE
        return False

    return not any(map(alive, processes))


def assert_same_people(first, second, tolerance_px):
    assert len(first) == len(second)
    for one, other in zip(first, second, strict=True):
        assert [person["id"] for person in one["people"]] == [
            person["id"] for person in other["people"]
        ]
        for a, b in zip(one["people"], other["people"], strict=True):
            np.testing.assert_allclose(a["joints"], b["joints"], atol=tolerance_px)
            np.testing.assert_allclose(a["box"], b["box"], atol=tolerance_px)
