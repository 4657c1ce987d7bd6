"""CURVE: encrypts a socket, and admits only the clients whose keys are known."""

import os
from pathlib import Path

import zmq
import zmq.auth
from zmq.utils.monitor import recv_monitor_message

from posewire.core.errors import PosewireError

_REFUSALS = (
    zmq.EVENT_HANDSHAKE_FAILED_AUTH
    | zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL
    | zmq.EVENT_HANDSHAKE_FAILED_NO_DETAIL
)


def create(folder: Path) -> None:
    """A server pair and a client pair, readable by their owner alone."""
    if any(folder.glob("*.key*")):
        raise PosewireError(f"{folder} holds keys already; choose another folder")
    mask = os.umask(0o077)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name in ("server", "client"):
            zmq.auth.create_certificates(folder, name)
    finally:
        os.umask(mask)


def _load(folder: str, name: str) -> tuple:
    try:
        return zmq.auth.load_certificate(Path(folder) / name)
    except (OSError, ValueError):
        raise PosewireError(
            f"there is no key {Path(folder) / name}; make keys with `posewire keys`"
        ) from None


def check_clients(context: zmq.Context, folder: str) -> None:
    """From now on, this context's servers admit only the keys in the folder's `*.key` files."""
    from zmq.auth.thread import ThreadAuthenticator  # it brings asyncio

    authenticator = ThreadAuthenticator(context)
    authenticator.start()
    authenticator.configure_curve(location=folder)


def serve(socket: zmq.Socket, folder: str) -> None:
    socket.curve_publickey, socket.curve_secretkey = _load(folder, "server.key_secret")
    socket.curve_server = True


def join(socket: zmq.Socket, folder: str) -> None:
    socket.curve_publickey, socket.curve_secretkey = _load(folder, "client.key_secret")
    socket.curve_serverkey = _load(folder, "server.key")[0]


class Refusals:
    """Notices when the other end hangs up during the handshake, which is otherwise silent."""

    ADVICE = "it refused the handshake: one side has no keys, or the keys do not match"

    def __init__(self, socket: zmq.Socket) -> None:
        self._socket, self._monitor = socket, socket.get_monitor_socket(_REFUSALS)

    def happened(self) -> bool:
        events = []
        while self._monitor.poll(0):
            events.append(recv_monitor_message(self._monitor))
        return bool(events)

    def close(self) -> None:
        self._socket.disable_monitor()
        self._monitor.close(0)
