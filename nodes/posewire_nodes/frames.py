"""A node's view of the stream of frames."""

import time
from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from posewire.core.messages import Frame, Pace
from posewire.runtime.bus.ring import RingReader
from posewire.runtime.bus.sockets import Inlet
from posewire.runtime.bus.topics import FrameNotice
from posewire.sources.files import decode_image
from posewire_nodes.node import Node

_REST, _LONGEST_REST_NS = 3, 4 * 10**8


class Tick(NamedTuple):
    frame: Frame
    notice: FrameNotice
    captured_s: float  # by this host's monotonic clock
    previous: int | None  # the frame before, in lock-step

    @property
    def budget_s(self) -> float:
        return self.notice.budget_ns / 1e9

    def this_frame(self, inlet: Inlet, until_s: float) -> list[Any]:
        """An earlier stage's messages. Live, waits only until so long after the capture."""
        return inlet.up_to(self.frame.index, self.captured_s + until_s if self.budget_s else None)

    def earlier_frames(self, inlet: Inlet) -> list[Any]:
        """A later stage's: in lock-step exactly the last frame's, and live whatever has come."""
        return inlet.up_to(self.frame.index - 1, 0 if self.previous is None else None)


class Pixels:
    """Finds a notice's pixels, in shared memory or in the notice itself."""

    def __init__(self) -> None:
        self._ring = RingReader()

    def of(self, notice: FrameNotice) -> np.ndarray | None:
        return decode_image(notice.jpeg) if notice.jpeg else self._ring.view(notice)

    def intact(self, notice: FrameNotice) -> bool:
        return bool(notice.jpeg) or self._ring.intact(notice)


class Frames:
    """Live, the newest frame wins; in lock-step, each has its turn."""

    def __init__(self, node: Node, *, pixels: bool = True) -> None:
        self._node, self._wants_pixels, self.pixels = node, pixels, Pixels()
        self._clock_gaps: deque[int] = deque(maxlen=100)
        self._late_ns = self._resting_until_ns = 0

    def _notices(self) -> Iterator[FrameNotice]:
        node, inlet = self._node, self._node.inlet("frames")
        while not inlet.ended:
            node.check()
            notices = inlet.receive(100)
            if notices and notices[-1].budget_ns:
                kept = [each for each in notices[-1:] if each.captured_ns >= self._resting_until_ns]
                node.status.dropped += len(notices) - len(kept)
                notices = kept
            yield from notices

    def _rest_if_late(self, tick: Tick) -> None:
        """Cameras that share a core all slow each other. Each that is late twice running leaves
        out frames in proportion, until they are all about on time. Stages apart could not agree
        on which."""
        spent_ns = round(1e9 * tick.frame.pace.spent_s())
        before_ns, self._late_ns = self._late_ns, spent_ns - 3 * tick.notice.period_ns // 4
        if (late_ns := min(before_ns, self._late_ns)) > 0:
            rest_ns = min(_REST * late_ns, _LONGEST_REST_NS)
            self._resting_until_ns = tick.notice.captured_ns + spent_ns + rest_ns

    def __iter__(self) -> Iterator[Tick]:
        last = None
        for notice in self._notices():
            if last is not None and notice.frame < last:  # its clock and its frames start afresh
                raise RuntimeError("capture was started again from the beginning")
            image = (
                self.pixels.of(notice)
                if self._wants_pixels
                else np.empty((notice.size[1], notice.size[0], 0), np.uint8)
            )
            if image is None:
                self._node.status.dropped += 1
                continue
            yield (tick := self._tick(notice, image, None if notice.budget_ns else last))
            if notice.budget_ns and self._node.plan.crowded and self._node.plan.together:
                self._rest_if_late(tick)
            last = notice.frame

    def _tick(self, notice: FrameNotice, image: np.ndarray, previous: int | None) -> Tick:
        captured_s = self._captured_s(notice)
        pace = Pace(
            budget_s=notice.budget_ns / 1e9,
            period_s=notice.period_ns / 1e9,
            spent_s=lambda: time.perf_counter() - captured_s,
            intact=lambda: self.pixels.intact(notice),
        )
        frame = Frame(notice.frame, notice.time_ns, image, notice.info, pace, notice.stamp_ns)
        return Tick(frame, notice, captured_s, previous)

    def _captured_s(self, notice: FrameNotice) -> float:
        """Another host's clock is placed by the quickest of the recent deliveries."""
        if not notice.budget_ns:  # it was sent ahead, and its turn has only now come
            return time.perf_counter()
        if not self._node.plan.between_hosts:
            return notice.captured_ns / 1e9
        self._clock_gaps.append(time.perf_counter_ns() - notice.captured_ns)
        return (notice.captured_ns + min(self._clock_gaps)) / 1e9
