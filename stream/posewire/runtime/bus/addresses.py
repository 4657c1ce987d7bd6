"""Where each stream of a run is bound."""

import ipaddress
import socket
from pathlib import Path
from typing import Annotated, Literal

import zmq

from posewire.runtime.bus.topics import NODES, TOPICS
from posewire.settings import Section, about

_SHARED = [name for name, topic in TOPICS.items() if topic.subscribers]


class Bus(Section, frozen=True):
    hosts: Annotated[
        dict[Literal["capture", "foreground", "association", "articulation", "condensation"], str],
        about(
            "For `posewire node`: each node's address, "
            "such as `bus.hosts.capture=10.0.0.2`; 127.0.0.1 if not given."
        ),
    ] = {}
    port: Annotated[
        int, about("For `posewire node`: the first of six TCP ports.", ge=1, le=65500)
    ] = 5600
    keys: Annotated[
        str, about("A folder from `posewire keys`: encrypts the streams between nodes.")
    ] = ""
    trusted: Annotated[
        bool, about("Say that the network is trusted, so frames may cross it without keys.")
    ] = False

    def host(self, node: str) -> str:
        return self.hosts.get(node, "127.0.0.1")  # type: ignore[call-overload]

    @property
    def spans_hosts(self) -> bool:
        return len({self.host(node) for node in NODES}) > 1


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


def private_endpoint(folder: Path, name: str) -> str:
    if zmq.has("ipc"):
        return f"ipc://{folder / name}"
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"


def endpoints(folder: Path, camera: int, bus: Bus | None) -> dict[str, str]:
    """Private ones, or with `bus`, fixed TCP ports that nodes started elsewhere can find."""
    found = {
        name: private_endpoint(folder, f"{camera}-{name}")
        for name in (*TOPICS, "control", "uploads")
    }
    if bus:
        for port, name in enumerate(_SHARED, bus.port):
            found[name] = f"tcp://{bus.host(TOPICS[name].publisher)}:{port}"
    return found
