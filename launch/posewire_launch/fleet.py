"""Cameras on a Ray cluster. Ray places and restarts one supervised pipeline for each, and their
poses come back through Ray to be published on one endpoint here."""

import contextlib
import logging
import queue
import subprocess
import sys
import threading
from collections.abc import Callable
from typing import Any

import msgspec
import zmq

from posewire.core.errors import PosewireError, SettingsError
from posewire.core.poses import TOPIC_PREFIX
from posewire.runtime.bus.addresses import private_endpoint
from posewire.runtime.bus.folder import run_folder
from posewire.runtime.bus.sockets import open_socket, waiting
from posewire_launch import terminal
from posewire_launch.forwarder import Forwarder
from posewire_launch.launchfile import Launch

try:
    import ray
except ImportError:
    raise PosewireError("a fleet needs Ray: pip install ray") from None

CORES_A_CAMERA = 0.5


class CameraHost:
    """A Ray actor. Its pipeline is a process of its own, since a Ray worker must not fork."""

    def __init__(self, camera: Launch) -> None:
        self._held = contextlib.ExitStack()
        endpoint = private_endpoint(self._held.enter_context(run_folder()), "poses")
        self._said = queue.SimpleQueue[str]()
        self._socket = open_socket(zmq.Context.instance(), zmq.SUB)
        self._socket.subscribe(TOPIC_PREFIX)
        self._socket.connect(endpoint)
        own = msgspec.structs.replace(
            camera, run=msgspec.structs.replace(camera.run, publish=endpoint, keys="")
        )
        self._process = subprocess.Popen(
            [sys.executable, "-m", "posewire_launch.hosted"],
            stdin=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        assert self._process.stdin is not None
        # No password goes in an argument.
        self._process.stdin.write(msgspec.json.encode(own) + b"\n")
        self._process.stdin.flush()
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    def _listen(self) -> None:
        for line in self._process.stderr or ():
            self._said.put(line.decode(errors="replace").strip().removeprefix("posewire: "))

    def news(self) -> tuple[list[bytes], list[str], int | None]:
        """Pose messages, what the pipeline has said, and its exit status once it has one."""
        status = None if self._listener.is_alive() else self._process.wait()
        self._socket.poll(200)
        return waiting(self._socket), [self._said.get() for _ in range(self._said.qsize())], status

    def stop(self) -> None:
        self._process.terminate()
        self._process.wait()
        self._held.close()


def _join(address: str) -> None:
    local: dict[str, Any] = {}
    if address == "local":
        local = {"_node_ip_address": "127.0.0.1", "include_dashboard": False}
        # With no dashboard, all that this server runs is Ray's usage report. Even when that is
        # turned off, it asks three cloud providers' metadata services where it is.
        ray._private.node.Node.start_api_server = lambda *_, **__: None  # type: ignore[method-assign]
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **local)
    except (ConnectionError, ValueError) as error:
        raise PosewireError(f"cannot reach a Ray cluster at {address}: {error}") from None


def run_fleet(cameras: list[Launch], address: str, interrupted: Callable[[], bool]) -> None:
    if any(camera.run.out or camera.run.web for camera in cameras):
        raise SettingsError("a fleet has no outputs of its own; record it with `posewire listen`")
    forwarder = Forwarder(
        zmq.Context.instance(), cameras[0].run.publish, cameras[0].run.keys, terminal.warn
    )
    _join(address)
    host = ray.remote(
        num_cpus=CORES_A_CAMERA, max_restarts=-1, max_task_retries=-1, scheduling_strategy="SPREAD"
    )(CameraHost)
    hosts: dict[str, Any] = {camera.capture.name: host.remote(camera) for camera in cameras}
    asked, failed = {each.news.remote(): name for name, each in hosts.items()}, []
    try:
        while asked and not interrupted():
            for answer in ray.wait(list(asked), timeout=0.2)[0]:
                name, (messages, said, status) = asked.pop(answer), ray.get(answer)
                for wire in messages:
                    forwarder.send(wire)
                for line in said:
                    terminal.say(f"{name}: {line}")
                if status is None:
                    asked[hosts[name].news.remote()] = name
                elif status:
                    failed.append(name)
    finally:
        with contextlib.suppress(ray.exceptions.RayError):
            ray.get([each.stop.remote() for each in hosts.values()], timeout=5)
        forwarder.close()
        ray.shutdown()
    if failed:
        raise PosewireError(f"{', '.join(failed)} failed")
