"""An output node's view of the run: each pose message, with its frame's pixels if it wants them."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import zmq

from posewire.core.poses import unpack
from posewire.runtime.bus import codec
from posewire.runtime.bus.sockets import open_socket
from posewire.runtime.bus.topics import Control, FrameNotice
from posewire.sources.base import USUAL_FPS
from posewire_nodes.frames import Pixels
from posewire_nodes.node import Node


class Published:
    def __init__(self, node: Node, *, pixels: bool, newest_only: bool = False) -> None:
        self._node, self._newest_only, self._pixels = node, newest_only, Pixels()
        self._frames = node.inlet("frames") if pixels else None
        self._notices = dict[int, FrameNotice]()
        self._poses = node.inlet("poses")
        self._control = open_socket(node.context, zmq.PUSH, linger_ms=500)
        self._control.connect(node.plan.endpoints["control"])
        self.period_s = 1 / (node.plan.source.fps if node.plan.source else USUAL_FPS)
        self.steady_ns: int | None = None  # the last image's time, which motion is timed by

    def __iter__(self) -> Iterator[tuple[dict[str, Any], np.ndarray | None] | None]:
        """Yields None while nothing comes. When told to stop, it first yields all that has."""
        node = self._node
        while not self._poses.ended:
            stopping, arrived = node.stopping, self._poses.receive(50)
            if stopping and not arrived:
                return
            node.status.dropped += max(0, len(arrived) - 1) * self._newest_only
            for message in map(unpack, arrived[-1:] if self._newest_only else arrived):
                if node.abandoning:
                    return
                node.begin()
                yield message, self._image(message["frame"])
                node.finish(message["frame"])
                if not node.plan.live:
                    self.tell_capture(Control(node.name, message["frame"]))
            if not arrived:
                yield None

    def tell_capture(self, control: Control) -> None:
        if self._control.poll(0, zmq.POLLOUT):
            self._control.send(codec.encode(control))

    def _image(self, frame: int) -> np.ndarray | None:
        if self._frames is None:
            return None
        arrived = self._frames.receive()
        if frame not in self._notices and not any(notice.frame >= frame for notice in arrived):
            arrived += self._frames.receive(20 if self._node.plan.live else 2000)
        self._notices = {
            notice.frame: notice
            for notice in (*self._notices.values(), *arrived)
            if notice.frame >= frame
        }
        if (notice := self._notices.get(frame)) is None or (
            image := self._pixels.of(notice)
        ) is None:
            return None
        self.period_s, self.steady_ns, image = notice.period_ns / 1e9, notice.time_ns, image.copy()
        return image if self._pixels.intact(notice) else None
