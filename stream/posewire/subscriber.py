"""Receives poses from `posewire track`, here or across a network."""

import logging
import math
import time
from collections.abc import AsyncIterator, Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import zmq

from posewire.core import limits
from posewire.core.errors import SettingsError
from posewire.core.poses import TOPIC_PREFIX, Poses, unpack
from posewire.runtime.bus import keys as curve

DEFAULT_ENDPOINT = "tcp://127.0.0.1:5556"
_LOG = logging.getLogger("posewire")


@dataclass
class _Heard:
    """What one camera has said in its present run."""

    run: str
    frame: int
    present: set[int] = field(default_factory=set)
    known: set[int] = field(default_factory=set)


class Subscriber:
    """Iterate over it, with `for` or `async for`. It waits for the publisher, and outlives it.

    With `newest_only`, a slow reader skips to the latest frame; without, it gets every one.
    `on_silence` is told the likely cause once nothing has come for `silence_s`; by default
    that is logged. `keys` is a folder from `posewire keys`.
    """

    def __init__(
        self,
        endpoint: str = DEFAULT_ENDPOINT,
        *,
        camera: str | None = None,
        newest_only: bool = True,
        silence_s: float = 2.0,
        on_silence: Callable[[str], None] = _LOG.warning,
        keys: str = "",
    ) -> None:
        if not silence_s > 0:
            raise SettingsError(f"silence_s must be above 0, not {silence_s}")
        self.dropped = 0  # frames that never reached this subscriber
        self.malformed = 0  # messages that were not poses of a version that we know
        self.entered: list[int] = []  # ids that the last message was the first to name
        self.left: list[int] = []  # ids in that camera's message before, and not in the last
        self.returned: list[int] = []  # ids that had left, and are back
        self.silent = False
        self.message: dict[str, Any] = {}  # the last one as it came, with any fields new to us
        self._endpoint, self._newest_only, self._keys = endpoint, newest_only, keys
        self._topic = TOPIC_PREFIX + (b"" if camera is None else camera.encode() + b" ")
        self._silence_s, self._on_silence = silence_s, on_silence
        self._cameras: dict[str, _Heard] = {}
        self._connect()

    def _connect(self) -> None:
        self._socket: zmq.SyncSocket = zmq.Context.instance().socket(zmq.SUB)
        self._heard_s = time.perf_counter()
        options = {
            zmq.LINGER: 0,
            zmq.CONFLATE: self._newest_only,
            zmq.RCVHWM: 100_000,
            zmq.MAXMSGSIZE: 4 * limits.MESSAGE_BYTES,
        }
        for option, value in options.items():
            self._socket.setsockopt(option, int(value))
        self._refusals = curve.Refusals(self._socket)
        if self._keys:
            curve.join(self._socket, self._keys)
        self._socket.subscribe(self._topic)
        try:
            self._socket.connect(self._endpoint)
        except zmq.ZMQError:
            self.close()
            raise SettingsError(
                f"the endpoint must be like {DEFAULT_ENDPOINT}, not {self._endpoint!r}"
            ) from None

    def receive(self, timeout_s: float = math.inf) -> Poses | None:
        """The next poses, or None if `timeout_s` passes first."""
        until_s = time.perf_counter() + timeout_s
        while True:
            self._socket.poll(self._patience_ms(until_s))
            if (poses := self._take()) or time.perf_counter() >= until_s:
                return poses

    def __iter__(self) -> Iterator[Poses]:
        return iter(self.receive, None)

    async def __aiter__(self) -> AsyncIterator[Poses]:
        import zmq.asyncio  # only those who use asyncio pay for importing it

        while True:
            poller = zmq.asyncio.Poller()
            poller.register(self._socket, zmq.POLLIN)
            await poller.poll(self._patience_ms(math.inf))
            if poses := self._take():
                yield poses

    def _patience_ms(self, until_s: float) -> int:
        left_s = min(until_s, self._heard_s + self._silence_s) - time.perf_counter()
        return math.ceil(1000 * min(max(left_s, 0.0), 60.0))

    def _take(self) -> Poses | None:
        if not self._socket.poll(0):
            if time.perf_counter() - self._heard_s >= self._silence_s:
                self._fall_silent()
            return None
        try:
            message = unpack(self._socket.recv())
            poses = Poses.from_dict(message)
        except ValueError:
            self.malformed += 1
            return None
        self.message, self.silent, self._heard_s = message, False, time.perf_counter()
        self._compare(poses)
        return poses

    def _compare(self, poses: Poses) -> None:
        heard = self._cameras.setdefault(poses.camera, _Heard(poses.run, poses.frame))
        present, before = {person.id for person in poses.people}, heard.present
        if heard.run != poses.run:  # ids start again
            heard = self._cameras[poses.camera] = _Heard(poses.run, poses.frame)
        self.dropped += max(0, poses.frame - heard.frame - 1)
        self.entered = sorted(present - heard.known)
        self.returned = sorted((present & heard.known) - heard.present)
        self.left = sorted(before - (present & heard.present))
        heard.frame, heard.present = poses.frame, present
        heard.known |= present

    def _fall_silent(self) -> None:
        """A dead connection, or one cut by an oversized message, looks like silence: start anew."""
        cause = (
            curve.Refusals.ADVICE
            if self._refusals.happened()
            else "nothing is publishing there yet, or it has stopped"
        )
        self.close()
        self._connect()
        if not self.silent:
            self.silent = True
            self._on_silence(f"no poses from {self._endpoint}: {cause}")

    def close(self) -> None:
        if not self._socket.closed:
            self._refusals.close()
            self._socket.close()

    def __enter__(self) -> "Subscriber":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
