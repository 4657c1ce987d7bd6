"""The commands that watch a running stream: listen and top."""

import itertools
import time
from collections.abc import Iterator

import msgspec
import zmq
from rich.live import Live
from rich.markup import escape
from rich.table import Table

from posewire.core.errors import SettingsError
from posewire.core.poses import unpack
from posewire.core.stdout import quiet_if_pipe_closes
from posewire.runtime.bus import keys as curve
from posewire.runtime.bus.sockets import open_socket
from posewire.subscriber import Subscriber
from posewire_launch import terminal
from posewire_launch.forwarder import STATUS_PREFIX


def _time_left(seconds: float) -> Iterator[float]:
    until_s = time.perf_counter() + (seconds or float("inf"))
    while (left_s := until_s - time.perf_counter()) > 0:
        yield left_s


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
