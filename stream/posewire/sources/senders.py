"""Frames pushed by imagezmq senders.

`imagezmq://HOST:PORT` listens for a sender in its default, request-and-reply mode;
`imagezmq+sub://HOST:PORT` connects to one in PUB mode.
"""

import json
from collections.abc import Iterator

import numpy as np
import zmq

from posewire.core import limits
from posewire.core.errors import SettingsError
from posewire.core.pixels import as_bgr
from posewire.runtime.bus.sockets import bind, open_socket
from posewire.settings import Capture
from posewire.sources.base import USUAL_FPS, Picture, Source, Warn
from posewire.sources.files import decode_image


def received_image(parts: list[bytes]) -> np.ndarray | None:
    try:
        header, pixels = json.loads(parts[0]), parts[1]
        if "shape" in header:
            return as_bgr(np.frombuffer(pixels, header["dtype"]).reshape(header["shape"]))
        return None if (image := decode_image(pixels)) is None else as_bgr(image)
    except (ValueError, TypeError, LookupError):
        return None


class ImageZmq(Source):
    live = True

    def __init__(self, url: str, settings: Capture) -> None:
        scheme, _, address = url.partition("://")
        self._subscribes, self.fps = scheme.lower().endswith("+sub"), settings.fps or USUAL_FPS
        self._endpoint = address if "://" in address else f"tcp://{address}"

    def pictures(self, warn: Warn, first: int = 0) -> Iterator[Picture | None]:
        with (
            zmq.Context() as context,
            open_socket(context, zmq.SUB if self._subscribes else zmq.REP) as socket,
        ):
            socket.maxmsgsize = 3 * limits.FRAME_SIDE_PX**2
            if self._subscribes:
                socket.subscribe(b"")
                try:
                    socket.connect(self._endpoint)
                except zmq.ZMQError:
                    raise SettingsError(
                        "an imagezmq source must be like imagezmq+sub://HOST:PORT"
                    ) from None
            else:
                bind(socket, self._endpoint)
            while True:
                if not socket.poll(200):
                    yield None
                    continue
                parts = socket.recv_multipart()
                while self._subscribes and socket.poll(0):  # the newest frame wins
                    parts = socket.recv_multipart()
                if not self._subscribes:
                    socket.send(b"OK")
                if (image := received_image(parts)) is None:
                    warn("dropped a message that is not an imagezmq frame")
                    continue
                yield Picture(image)
