"""The public endpoint. It outlives any node, so subscribers keep their connection."""

from collections.abc import Callable

import msgpack
import msgspec
import zmq

from posewire.core.errors import PosewireError, SettingsError
from posewire.runtime.bus import keys
from posewire.runtime.bus.sockets import bind, open_socket, waiting
from posewire.runtime.bus.topics import Status
from posewire.subscriber import DEFAULT_ENDPOINT

STATUS_PREFIX = b"status/"


class Forwarder:
    """With no `endpoint`, takes the default one, or a free port if another run has that."""

    def __init__(
        self, context: zmq.Context, endpoint: str, key_folder: str, warn: Callable[[str], None]
    ) -> None:
        if endpoint and not endpoint.startswith(("tcp://", "ipc://")):
            raise SettingsError(f"--publish must be like {DEFAULT_ENDPOINT}, not {endpoint!r}")
        self._socket, self._status_wanted = open_socket(context, zmq.XPUB, linger_ms=500), False
        self._socket.maxmsgsize = 1024  # subscribers send only subscriptions
        if key_folder:
            keys.serve(self._socket, key_folder)
            keys.check_clients(context, key_folder)
        try:
            bind(self._socket, endpoint or DEFAULT_ENDPOINT)
        except PosewireError:
            if endpoint:
                raise
            bind(self._socket, "tcp://127.0.0.1:*")
            warn(f"{DEFAULT_ENDPOINT} is taken; publishing on {self.endpoint}")

    @property
    def endpoint(self) -> str:
        return self._socket.getsockopt_string(zmq.LAST_ENDPOINT)

    def send(self, wire: bytes) -> None:
        self._socket.send(wire)

    def send_status(self, camera: str, nodes: list[Status]) -> None:
        """Only while someone asks for it, so that one who subscribes to everything gets only
        poses."""
        for change in waiting(self._socket):
            if change[1:] == STATUS_PREFIX:
                self._status_wanted = change[0] == 1
        if self._status_wanted:
            self._socket.send(
                b"%s%s %s"
                % (STATUS_PREFIX, camera.encode(), msgpack.packb(msgspec.to_builtins(nodes)))
            )

    def close(self) -> None:
        self._socket.close()
