"""Notices that a video file is damaged or cut short. FFmpeg reads past either without a word."""

import av
from av.container import InputContainer

_SHORTFALL_S = 0.5  # a healthy file's packets reach to within this of its stated length
_PADDING_BYTES = 2048  # the most that a healthy file usually has between two packets


def length_s(container: InputContainer, stream: av.VideoStream) -> float:
    """As the header states it, of the longest stream; 0 if it does not."""
    if container.format.name == "avi":  # FFmpeg shortens a cut one's duration to fit
        unfinished = stream.frames >= 2**30
        return 0.0 if unfinished else float(stream.frames * (stream.time_base or 0))
    return (container.duration or 0) / av.time_base


class Damage:
    """Hears of each packet of a file, and at the end says what was wrong."""

    def __init__(self, container: InputContainer, stream: av.VideoStream) -> None:
        self._format, self._stream = container.format.name, stream
        self._length_s = length_s(container, stream)
        self._start_s = (container.start_time or 0) / av.time_base
        self._reached_s = self._video_reached_s = 0.0
        self._last_start = self._next_byte = 0
        self._damaged_at_s: float | None = None
        self._hole_at_s: float | None = None

    def note(self) -> None:
        """Something here could not be read."""
        if self._damaged_at_s is None:
            self._damaged_at_s = self._reached_s

    def hear(self, packet: av.Packet) -> None:
        ticks = packet.dts if packet.pts is None else packet.pts
        if ticks is None or not packet.time_base:
            return
        start_s = float(ticks * packet.time_base)
        if self._follows_a_hole(packet):
            self._hole_at_s = self._hole_at_s or self._reached_s
            if self._format.startswith("matroska") and start_s > self._reached_s + 0.01:
                self.note()
        end_s = start_s + float((packet.duration or 0) * packet.time_base)
        self._reached_s = max(self._reached_s, end_s)
        if packet.stream is self._stream:
            self._video_reached_s = max(self._video_reached_s, end_s)
            if packet.is_corrupt:
                self.note()

    def _follows_a_hole(self, packet: av.Packet) -> bool:
        """Bytes were passed over. They may be an index, so time must be missing too."""
        if packet.pos is None:
            return False
        hole = self._next_byte > 0 and packet.pos > self._next_byte + _PADDING_BYTES
        if packet.pos != self._last_start:  # several packets may share one block
            self._last_start = self._next_byte = packet.pos
        self._next_byte += packet.size
        return hole

    def report(self, *, at_end: bool) -> str:
        """What to say after the file's name; nothing if it is healthy."""
        if at_end and 0 < self._reached_s < self._length_s - _SHORTFALL_S:
            return f"ended early, after {self._reached_s:.1f} of {self._length_s:.1f} s"
        # AVI's times only count its frames, so those that are lost show at the end.
        if at_end and self._format == "avi" and self._video_reached_s < self._length_s - 1e-6:
            self._damaged_at_s = self._damaged_at_s or self._hole_at_s
        if self._damaged_at_s is None:
            return ""
        near_s = max(0, self._damaged_at_s - self._start_s)
        return f"is damaged near {near_s:.1f} s; what could not be read was skipped"
