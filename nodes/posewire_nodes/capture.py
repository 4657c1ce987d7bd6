"""Capture: reads the source, stamps each frame, and sets the pace of the whole run."""

import contextlib
import time
from collections.abc import Iterator

import cv2
import numpy as np
import zmq

from posewire.core.pixels import as_bgr
from posewire.runtime.bus import codec
from posewire.runtime.bus.ring import SLOTS, RingWriter
from posewire.runtime.bus.sockets import Stopped, bind, open_socket, waiting
from posewire.runtime.bus.topics import END, Control, FrameNotice
from posewire.sources import Picture, Source
from posewire_nodes.node import Node

_JPEG = [cv2.IMWRITE_JPEG_QUALITY, 90]


def _played(source: Source, node: Node) -> Iterator[Picture | None]:
    """The source's pictures from where this node takes it up, with time going on through loops."""
    looping, first, start_ns = node.plan.loop and not source.live, node.plan.resume_frame, 0
    if looping and source.count:
        start_ns, first = (
            round((first - first % source.count) * 1e9 / source.fps),
            first % source.count,
        )
    while True:
        time_ns = start_ns
        for picture in source.pictures(node.warn, first):
            time_ns = start_ns + picture.time_ns if picture else time_ns
            yield picture and picture._replace(image=as_bgr(picture.image), time_ns=time_ns)
        if not looping:
            return
        first, start_ns = 0, time_ns + round(1e9 / source.fps)


class Capture:
    def __init__(self, node: Node, source: Source) -> None:
        self._node = node
        self._plan = node.plan
        self._source = source
        self._ring = RingWriter(node.plan.folder, 1 if node.plan.is_photograph else SLOTS)
        self._control, self._budget_ms = open_socket(node.context, zmq.PULL), node.plan.budget_ms
        self._written = dict.fromkeys(node.plan.outputs, -1)
        bind(self._control, node.plan.endpoints["control"])
        self._feedback = node.inlet("feedback")
        self.frames = node.outlet("frames")

    def _hear_controls(self) -> None:
        for control in (codec.decode(packed, Control) for packed in waiting(self._control)):
            self._budget_ms = control.budget_ms or self._budget_ms
            self._written[control.sender] = max(control.frame, self._written[control.sender])

    def _publish(self, index: int, picture: Picture, period_s: float | None) -> None:
        """With a period, the frame is live."""
        self._node.begin()
        image, now_ns = picture.image, time.monotonic_ns()
        notice = FrameNotice(
            index,
            picture.time_ns,
            picture.epoch_ns + picture.time_ns,
            now_ns,
            0,
            round(1e9 / self._source.fps),
            image.shape[1::-1],
            info=picture.info,
        )
        if period_s:
            notice.time_ns = now_ns
            notice.stamp_ns = time.time_ns()
            notice.period_ns = round(period_s * 1e9)
            notice.budget_ns = (
                max(1, round(self._budget_ms * 1e6)) if self._budget_ms else notice.period_ns
            )
        if self._plan.between_hosts:
            notice.jpeg = cv2.imencode(".jpg", image, _JPEG)[1].tobytes()
        else:
            notice.ring, notice.slot = self._ring.put(image, index)
        self.frames.send(notice)
        self._node.finish(index)

    def in_lock_step(self) -> None:
        """Each frame goes out once the last one's poses have, and no output has fallen a ring
        behind."""
        index = -1
        for picture in filter(None, _played(self._source, self._node)):
            if self._plan.seconds and picture.time_ns >= self._plan.seconds * 1e9:
                break
            self._await(index, index + 3 - SLOTS)
            index += 1
            self._publish(index, picture, None)
        self._await(index, index)

    def _await(self, tracked: int, written: int) -> None:
        self._node.check()
        if tracked >= 0:
            self._feedback.up_to(tracked, None)
        while min(self._written.values(), default=written) < written:
            self._node.check()
            self._control.poll(100)
            self._hear_controls()

    def live(self) -> None:
        """A camera's frames go out as they come; a file's at their own times, or not at all."""
        source, index = self._source, self._plan.resume_frame
        start_s = time.monotonic() if source.live else None
        arrivals: list[float] = []
        self._feedback.mute()  # only lock-step needs it
        for picture in _played(source, self._node):
            self._node.check()
            self._hear_controls()

            if picture and not self._plan.between_hosts:
                self._ring.prepare(picture.image)
            now, position_s = time.monotonic(), picture.time_ns / 1e9 if picture else 0
            start_s = now - position_s if start_s is None and picture else start_s
            if start_s is None:
                continue
            if self._plan.seconds and max(now - start_s, position_s) >= self._plan.seconds:
                return
            if picture is None:
                continue
            period_s = 1 / source.fps
            if source.live:  # a camera is often slower than it claims
                arrivals = [*arrivals[-30:], now]
                if len(arrivals) > 10:
                    period_s = min(1.0, max(period_s, float(np.median(np.diff(arrivals)))))
            else:
                self._sleep_until(start_s + position_s)
            # A file that decodes too slowly skips frames to catch up, but never all of them.
            late = not source.live and now - start_s - position_s >= period_s
            if not late or index - self._node.status.frame > 3:
                self._publish(index, picture, period_s)
            else:
                self._node.status.dropped += 1
            index += 1

    def _sleep_until(self, moment_s: float) -> None:
        while (remaining_s := moment_s - time.monotonic()) > 0:
            self._node.check()
            time.sleep(min(remaining_s, 0.1))


def serve(node: Node) -> None:
    assert node.plan.source is not None
    capture = Capture(node, node.plan.source)
    with contextlib.suppress(Stopped):
        (capture.live if node.plan.live else capture.in_lock_step)()
    capture.frames.send(END)
