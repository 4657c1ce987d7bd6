"""Runs the real command as a user would, for the tests and the benchmarks."""

import contextlib
import json
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import psutil

from posewire import Poses, Subscriber

POSEWIRE = [sys.executable, "-m", "posewire_launch"]
PATIENCE_S = 120  # the first run of all compiles


def posewire(*arguments: object, **options: Any) -> subprocess.CompletedProcess:
    return subprocess.run(
        [*POSEWIRE, *map(str, arguments)],
        capture_output=True,
        text=True,
        timeout=PATIENCE_S,
        check=False,
        **options,
    )


def tracked(*arguments: object) -> list[dict]:
    result = posewire("track", *arguments, "--out", "-")
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def free_port(count: int = 1) -> int:
    while True:
        with contextlib.suppress(OSError), contextlib.ExitStack() as held:
            port = held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
            for offset in range(1, count):
                held.enter_context(socket.create_server(("127.0.0.1", port + offset)))
            return port


def free_endpoint() -> str:
    return f"tcp://127.0.0.1:{free_port()}"


@contextlib.contextmanager
def started(*command: object, **options: Any) -> Iterator[psutil.Popen]:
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
def publishing(
    *arguments: object, **subscription: Any
) -> Iterator[tuple[psutil.Popen, Subscriber]]:
    """A live run and a subscriber to it, once the first people have come."""
    endpoint = free_endpoint()
    with (
        started(*POSEWIRE, *arguments, "--publish", endpoint) as process,
        Subscriber(endpoint, **subscription) as subscriber,
    ):
        first_where(subscriber, lambda poses: poses.people, PATIENCE_S)
        yield process, subscriber


def first_where(
    subscriber: Subscriber, condition: Callable[[Poses], object], timeout_s: float = 30
) -> Poses:
    until = time.monotonic() + timeout_s
    while poses := subscriber.receive(max(0, until - time.monotonic())):
        if condition(poses):
            return poses
        assert time.monotonic() < until, "no such message came"
    raise AssertionError("nothing came")


def eventually(condition: Callable[[], Any], timeout_s: float = 30) -> Any:
    until = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < until, "it never happened"
        time.sleep(0.05)
    return result


def node_of(process: psutil.Process, name: str, camera: str = "cam0") -> psutil.Process:
    def find() -> psutil.Process | None:
        for child in process.children(recursive=True):
            with contextlib.suppress(psutil.Error):
                if " ".join(child.cmdline()).split()[1:3] == [name, camera]:
                    return child
        return None

    return eventually(find)


def gone(processes: list[psutil.Process]) -> bool:
    def alive(process: psutil.Process) -> bool:
        with contextlib.suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE
        return False

    return not any(map(alive, processes))
