"""Capture: reads the source, stamps each frame, and sets the pace of the whole run."""

import contextlib
import time
from collections import deque
from collections.abc import Iterator

import cv2
import numpy as np
import zmq
from msgspec.structs import replace

from posewire.core.pixels import as_bgr
from posewire.runtime.bus import codec
from posewire.runtime.bus.ring import SLOTS, RingWriter
from posewire.runtime.bus.sockets import Stopped, bind, open_socket, waiting
from posewire.runtime.bus.topics import END, Control, FrameNotice
from posewire.sources import Picture, Source
from posewire.sources.base import Warn
from posewire.sources.clock import SourceClock
from posewire_nodes.node import Node

_AHEAD = 2  # frames, besides the one that the stages are at
_JPEG = [cv2.IMWRITE_JPEG_QUALITY, 90]


def _played(source: Source, node: Node) -> Iterator[Picture | None]:
    """The source's pictures from where this node takes it up, with time going on through loops."""
    looping, first, start_ns = node.plan.loop and not source.live, node.plan.resume_frame, 0
    warn: Warn = node.warn
    if looping and source.count:
        start_ns, first = (
            round((first - first % source.count) * 1e9 / source.fps),
            first % source.count,
        )
    while True:
        time_ns = start_ns
        for picture in source.pictures(warn, first):
            if picture and node.plan.live and not source.live and picture.info.stamp_ns is None:
                own_ns = picture.epoch_ns + picture.time_ns
                picture = picture._replace(info=replace(picture.info, stamp_ns=own_ns))
            time_ns = start_ns + picture.time_ns if picture else time_ns
            yield picture and picture._replace(image=as_bgr(picture.image), time_ns=time_ns)
        if not looping:
            return
        first, start_ns = 0, time_ns + round(1e9 / source.fps)
        warn = _said_already


def _said_already(warning: str) -> None:
    """A file has the same faults on every lap."""


class Capture:
    def __init__(self, node: Node, source: Source) -> None:
        self._node = node
        self._plan = node.plan
        self._source = source
        self._ring = RingWriter(node.plan.folder, 1 if node.plan.is_photograph else SLOTS)
        self._control, self._budget_ms = open_socket(node.context, zmq.PULL), node.plan.budget_ms
        self._tracked, self._written = -1, dict.fromkeys(node.plan.outputs, -1)
        bind(self._control, node.plan.endpoints["control"])
        self._clock, self._times_ns = SourceClock(), deque[int](maxlen=31)
        listens = "capture" in node.plan.listeners.get("feedback", ())
        self._feedback = node.inlet("feedback") if listens else None
        if self._feedback and node.plan.live:
            self._feedback.mute()
        self.frames = node.outlet("frames")

    def _hear_controls(self) -> None:
        for control in (codec.decode(packed, Control) for packed in waiting(self._control)):
            self._budget_ms = control.budget_ms or self._budget_ms
            self._written[control.sender] = max(control.frame, self._written[control.sender])

    def _notice(self, index: int, picture: Picture) -> FrameNotice:
        return FrameNotice(
            index,
            picture.time_ns,
            picture.epoch_ns + picture.time_ns,
            time.perf_counter_ns(),
            0,
            round(1e9 / self._source.fps),
            picture.image.shape[1::-1],
            info=picture.info,
        )

    def _live_notice(self, index: int, picture: Picture) -> FrameNotice:
        """Timed by this host's clocks, with the source's own spacing where it has timestamps."""
        notice, own_ns = self._notice(index, picture), picture.info.stamp_ns
        if self._source.live:
            notice.time_ns = self._clock.place(own_ns, notice.captured_ns)
            self._times_ns.append(notice.time_ns)
        else:
            notice.time_ns = self._clock.place(picture.time_ns, notice.captured_ns)
        if len(self._times_ns) > 10:  # a camera is often slower than it claims
            usual_ns = round(np.median(np.diff(self._times_ns)))
            notice.period_ns = min(10**9, max(notice.period_ns, usual_ns))
        notice.stamp_ns = time.time_ns() - (notice.captured_ns - notice.time_ns)
        if own_ns is None and self._source.live:
            notice.info = replace(picture.info, stamp_ns=notice.stamp_ns)
        notice.budget_ns = (
            max(1, round(self._budget_ms * 1e6)) if self._budget_ms else notice.period_ns
        )
        return notice

    def _store(self, notice: FrameNotice, image: np.ndarray) -> None:
        if self._plan.between_hosts:
            notice.jpeg = cv2.imencode(".jpg", image, _JPEG)[1].tobytes()
        else:
            notice.ring, notice.slot = self._ring.put(image, notice.frame)

    def _publish_live(self, index: int, picture: Picture) -> None:
        self._node.begin()
        notice = self._live_notice(index, picture)
        self._store(notice, picture.image)
        self.frames.send(notice)
        self._node.finish(index)

    def in_lock_step(self) -> None:
        """Frames go out a few ahead of the stages, so that they never wait for one, and so long as
        no output has fallen a ring behind."""
        index = -1
        for picture in filter(None, _played(self._source, self._node)):
            if self._plan.seconds and picture.time_ns >= self._plan.seconds * 1e9:
                break
            if self._plan.between_hosts or self._ring.fits(picture.image):
                self._await(-1, index + 3 - SLOTS)
            else:  # it needs a new ring, and everyone must be done with the old one
                self._await(index, index)
            notice = self._notice(index + 1, picture)
            self._store(notice, picture.image)
            self._await(index - _AHEAD, -1)
            index += 1
            self._node.begin()
            self.frames.send(notice)
            self._node.finish(index)
        self._await(index, index)

    def _await(self, tracked: int, written: int) -> None:
        """Until the stages have finished the one frame, and the outputs the other."""
        self._node.check()
        if self._feedback and tracked > self._tracked:
            self._feedback.up_to(tracked, None)
            self._tracked = tracked
        while min(self._written.values(), default=written) < written:
            self._node.check()
            self._control.poll(100)
            self._hear_controls()

    def live(self) -> None:
        """A camera's frames go out as they come; a file's at their own times, or not at all."""
        source, index = self._source, self._plan.resume_frame
        start_s = time.perf_counter() if source.live else None
        for picture in _played(source, self._node):
            self._node.check()
            self._hear_controls()

            if picture and not self._plan.between_hosts:
                self._ring.prepare(picture.image)
            now, position_s = time.perf_counter(), picture.time_ns / 1e9 if picture else 0
            start_s = now - position_s if start_s is None and picture else start_s
            if start_s is None:
                continue
            if self._plan.seconds and max(now - start_s, position_s) >= self._plan.seconds:
                return
            if picture is None:
                continue
            if not source.live:
                self._sleep_until(start_s + position_s)
            # A file that decodes too slowly skips frames to catch up, but never all of them.
            late = not source.live and now - start_s - position_s >= 1 / source.fps
            if not late or index - self._node.status.frame > 3:
                self._publish_live(index, picture)
            else:
                self._node.status.dropped += 1
            index += 1

    def _sleep_until(self, moment_s: float) -> None:
        while (remaining_s := moment_s - time.perf_counter()) > 0:
            self._node.check()
            time.sleep(min(remaining_s, 0.1))


def serve(node: Node) -> None:
    assert node.plan.source is not None
    capture = Capture(node, node.plan.source)
    with contextlib.suppress(Stopped):
        (capture.live if node.plan.live else capture.in_lock_step)()
    capture.frames.send(END)
