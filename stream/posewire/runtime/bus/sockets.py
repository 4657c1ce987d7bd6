"""The two ends of a topic."""

import contextlib
import time
from collections.abc import Callable
from typing import Any

import zmq

from posewire.core import limits
from posewire.core.errors import PosewireError
from posewire.runtime.bus import codec, keys
from posewire.runtime.bus.topics import END, TOPICS

_NAME_MARK = b"\xff"  # a subscriber says who it is by subscribing to this and its name
_POLL_MS = 100
MOST_SILENCES = 1500  # polls for one frame; longer than a launcher waits for a node of its own
_QUEUE = {"frames": 4, "poses": 10_000}  # messages
_USUAL_QUEUE = 64
_KEEPALIVE = {
    zmq.TCP_KEEPALIVE: 1,
    zmq.TCP_KEEPALIVE_IDLE: 2,
    zmq.TCP_KEEPALIVE_INTVL: 1,
    zmq.TCP_KEEPALIVE_CNT: 2,
    zmq.TCP_MAXRT: 2000,
    zmq.CONNECT_TIMEOUT: 1000,
}
_EVENTS, _POLLIN = int(zmq.EVENTS), int(zmq.POLLIN)


class Stopped(BaseException):
    """The process has been told to stop."""


def open_socket(context: zmq.Context, kind: int, linger_ms: int = 0) -> zmq.Socket:
    """A socket that closes promptly, reconnects promptly, and notices a cut cable."""
    socket = context.socket(kind)
    for option, value in {
        zmq.LINGER: linger_ms,
        zmq.RECONNECT_IVL: 10,
        zmq.RECONNECT_IVL_MAX: 200,
        **_KEEPALIVE,
    }.items():
        socket.setsockopt(option, value)
    return socket


def bind(socket: zmq.Socket, endpoint: str) -> None:
    try:
        socket.bind(endpoint.replace("//localhost:", "//127.0.0.1:"))
    except zmq.ZMQError as error:
        raise PosewireError(
            f"cannot listen on {endpoint}: {zmq.strerror(error.errno or 0).lower()}"
        ) from None


def _has_message(socket: zmq.Socket) -> bool:
    return bool(socket.get(_EVENTS) & _POLLIN)  # type: ignore[operator]


def waiting(socket: zmq.Socket) -> list[bytes]:
    """Every message that has arrived."""
    messages = []
    while _has_message(socket):
        messages.append(socket.recv())
    return messages


class Mailbox:
    """Both ends, for a topic between two stages in one process."""

    def __init__(self) -> None:
        self._held: list[Any] = []

    def put(self, message: Any) -> None:
        self._held.append(message)

    def take(self) -> list[Any]:
        due, self._held = self._held, []
        return due


class Outlet:
    def __init__(
        self,
        context: zmq.Context,
        topic: str,
        endpoint: str,
        key_folder: str = "",
        *,
        live: bool = True,
    ) -> None:
        self._socket = open_socket(context, zmq.XPUB, linger_ms=500)
        self._raw = TOPICS[topic].kind is None
        # ZeroMQ learns late that a queue has emptied, so a short one drops even what is read at
        # once. In lock-step nothing may be dropped.
        self._socket.sndhwm = max(_QUEUE.get(topic, _USUAL_QUEUE), 0 if live else _USUAL_QUEUE)
        if key_folder and endpoint.startswith("tcp"):
            keys.serve(self._socket, key_folder)
        bind(self._socket, endpoint)

    def await_subscribers(self, names: set[str], check: Callable[[], None]) -> None:
        """A subscriber that is still joining would miss the first messages."""
        absent = {b"\x01" + _NAME_MARK + name.encode() for name in names}
        while absent:
            check()
            if self._socket.poll(_POLL_MS):
                absent.discard(self._socket.recv())

    def send(self, message: Any) -> None:
        self._socket.send(message if self._raw or message is END else codec.encode(message))


class Inlet:
    """Counts and drops what is malformed. `check` raises Stopped when it is time to stop."""

    def __init__(
        self,
        context: zmq.Context,
        topic: str,
        endpoint: str,
        names: tuple[str, ...],
        check: Callable[[], None],
        key_folder: str = "",
    ) -> None:
        self.socket = open_socket(context, zmq.SUB)
        self._kind = TOPICS[topic].kind
        self._check = check
        self._most_bytes = limits.FRAME_MESSAGE_BYTES if topic == "frames" else limits.MESSAGE_BYTES
        self.socket.rcvhwm = _QUEUE["poses"] if topic == "poses" else 256
        self.malformed = 0
        self.ended = False
        self._held: list[Any] = []
        self._timeout_ms, self._muted, self.refusals = -1, False, None
        if endpoint.startswith("tcp"):
            self.refusals = keys.Refusals(self.socket)
            if key_folder:
                keys.join(self.socket, key_folder)
        self.socket.subscribe(b"")
        for name in names:
            self.socket.subscribe(_NAME_MARK + name.encode())
        self.socket.connect(endpoint)

    def mute(self) -> None:
        """For a topic that this run has no use for: the publisher then sends nothing here."""
        self.socket.unsubscribe(b"")
        self._muted = True

    def _next(self, timeout_ms: int) -> bytes | None:
        """A blocking read, which costs a good deal less than polling first."""
        if timeout_ms <= 0:
            return self.socket.recv() if _has_message(self.socket) else None
        if timeout_ms != self._timeout_ms:
            self.socket.rcvtimeo = self._timeout_ms = timeout_ms
        try:
            return self.socket.recv()
        except zmq.Again:
            return None

    def _decoded(self, packed: bytes) -> list[Any]:
        if packed == END:
            self.ended = True
            return []
        if len(packed) <= self._most_bytes:
            with contextlib.suppress(ValueError):
                return [packed if self._kind is None else codec.decode(packed, self._kind)]
        self.malformed += 1
        return []

    def receive(self, timeout_ms: int = 0) -> list[Any]:
        """Everything that has arrived, waiting up to `timeout_ms` for the first."""
        messages: list[Any] = []
        while (packed := self._next(timeout_ms)) is not None:
            messages += self._decoded(packed)
            timeout_ms = 0
        return messages

    def up_to(self, frame: int, deadline_s: float | None) -> list[Any]:
        """The messages about frames up to `frame`, waiting for that one until the deadline, if
        there is one."""
        silences = 0  # and not seconds, which pass while a laptop sleeps
        while not (self._muted or (self._held and self._held[-1].frame >= frame)):
            left_ms = _POLL_MS if deadline_s is None else 1000 * (deadline_s - time.perf_counter())
            if (packed := self._next(int(min(left_ms, _POLL_MS)))) is not None:
                # One from far ahead is left over from before capture started again.
                self._held += [each for each in self._decoded(packed) if each.frame < frame + 256]
            elif left_ms < 1:
                break
            elif (silences := silences + 1) > MOST_SILENCES:
                raise PosewireError(f"frame {frame} was never finished: another node has stopped")
            else:
                self._check()
        due = [message for message in self._held if message.frame <= frame]
        self._held = [message for message in self._held if message.frame > frame]
        return due
