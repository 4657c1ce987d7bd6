"""The commands that use a stream without tracking: listen, top and replay."""

import itertools
import time
from pathlib import Path

import msgspec
import zmq
from rich.live import Live
from rich.markup import escape
from rich.table import Table

from posewire.bus import keys as curve
from posewire.bus.sockets import open_socket
from posewire.errors import PosewireError, SettingsError
from posewire.pipes import quiet_if_pipe_closes
from posewire.poses import pack, unpack
from posewire.recording import read_recording
from posewire.subscriber import Subscriber
from posewire_launch import terminal
from posewire_launch.forwarder import STATUS_PREFIX, Forwarder

_JOINING_S = 0.3  # for subscribers that are already waiting to connect
_LONGEST_PAUSE_S = 5.0


def _time_left(seconds: float) -> "itertools.takewhile[float]":
    until_s = time.monotonic() + (seconds or float("inf"))
    return itertools.takewhile(
        lambda left: left > 0, (until_s - time.monotonic() for _ in itertools.count())
    )


def listen(endpoint: str, camera: str | None, keys: str, seconds: float) -> None:
    subscriber = Subscriber(
        endpoint, camera=camera, newest_only=False, on_silence=terminal.warn, keys=keys
    )
    with subscriber, quiet_if_pipe_closes():
        for left_s in _time_left(seconds):
            if subscriber.receive(left_s):
                print(msgspec.json.encode(subscriber.message).decode(), flush=True)


def _table(cameras: dict[str, list[dict]], endpoint: str) -> Table:
    table = Table(
        "camera",
        "node",
        "pid",
        "ms",
        "Hz",
        "dropped",
        "restarts",
        "quality",
        box=None,
        caption=None if cameras else escape(f"waiting for {endpoint}"),
    )
    for node in itertools.chain(*cameras.values()):
        cells = (
            node["camera"],
            node["node"],
            node["pid"],
            f"{node['step_ms']:.2f}",
            f"{node['rate_hz']:.1f}",
            node["dropped"],
            node["restarts"],
            node["quality"],
        )
        table.add_row(*(escape(str(cell)) for cell in cells))
    return table


def top(endpoint: str, keys: str, seconds: float) -> None:
    socket, cameras = open_socket(zmq.Context.instance(), zmq.SUB), dict[str, list[dict]]()
    if keys:
        curve.join(socket, keys)
    socket.subscribe(STATUS_PREFIX)
    try:
        socket.connect(endpoint)
    except zmq.ZMQError:
        raise SettingsError(
            f"the endpoint must be like tcp://127.0.0.1:5556, not {endpoint!r}"
        ) from None
    with Live(_table(cameras, endpoint), refresh_per_second=2) as view:
        for left_s in _time_left(seconds):
            if socket.poll(int(1000 * min(left_s, 2))):
                nodes = unpack(socket.recv())
                cameras |= {node["camera"]: nodes for node in nodes[:1]}
            elif left_s >= 2:
                cameras = {}
            view.update(_table(cameras, endpoint))


def replay(path: Path, endpoint: str, *, loop: bool, speed: float) -> None:
    """Messages go out as they were stored. Through loops, frames and times go on counting."""
    if (first := next(read_recording(path), None)) is None:
        raise PosewireError(f"the recording {path} is empty")
    forwarder = Forwarder(zmq.Context.instance(), endpoint, "", terminal.warn)
    due_s = time.monotonic() + _JOINING_S
    frames = 0
    elapsed_ns = 0
    last_ns = first["time_ns"]
    step_ns = 33_333_333
    try:
        for lap in itertools.count() if loop else range(1):
            for stored in read_recording(path, terminal.warn if lap == 0 else lambda _: None):
                message = stored | {
                    "frame": stored["frame"] + frames,
                    "time_ns": stored["time_ns"] + elapsed_ns,
                }
                step_ns = max(0, message["time_ns"] - last_ns) or step_ns
                pause_ns = message["time_ns"] - last_ns
                last_ns = message["time_ns"]
                due_s += min(max(pause_ns / 1e9, 0), _LONGEST_PAUSE_S) / speed
                time.sleep(max(0, due_s - time.monotonic()))
                forwarder.send(pack(message))
            frames = message["frame"] + 1 - first["frame"]
            elapsed_ns = last_ns + step_ns - first["time_ns"]
        time.sleep(0.1)
    finally:
        forwarder.close()
