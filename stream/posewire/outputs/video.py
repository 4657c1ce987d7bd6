"""The frames with people drawn on them, as H.264."""

import os
from concurrent.futures import Future, ThreadPoolExecutor
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from posewire.outputs.base import Output
from posewire.outputs.drawing import annotated
from posewire.outputs.sound import SoundTrack

# The file is written in pieces of half a second, each playable without what follows it. When it is
# closed, `hybrid_fragmented` turns it into an ordinary MP4.
_PIECES = {"movflags": "hybrid_fragmented", "frag_duration": "500000"}
CONTAINERS = {".mp4": _PIECES, ".mov": _PIECES, ".mkv": {"cluster_time_limit": "500"}, ".avi": {}}
_PROMPTLY = {"flush_packets": "1", "max_interleave_delta": "500000"}
_X264 = {"preset": "superfast", "tune": "zerolatency", "crf": "21"}
_BT_601 = 6  # what the conversion from BGR uses; untold, players guess by the picture's size
_TICK_S = Fraction(1, 90000)
_SYNC_S = 1.0


class AnnotatedVideo(Output):
    """Each frame is placed by its time, so it plays at the true speed whatever was dropped."""

    wants_pixels = True
    _film: "_Film | None" = None

    def write(self, message: dict[str, Any], image: np.ndarray | None) -> None:
        if image is None:
            return
        time_ns = message["time_ns"] if self.steady_ns is None else self.steady_ns
        if self._film is None:
            self._film, self._start_ns = _Film(self, image.shape[1::-1]), time_ns
        drawn = annotated(image, message, [message["source"]] if "source" in message else [])
        self._film.add(drawn, (time_ns - self._start_ns) / 1e9, 1 / self.fps)

    def close(self) -> None:
        if self._film:
            self._film.close()


class _Film:
    def __init__(self, output: Output, size: tuple[int, ...]) -> None:
        path, rate = Path(output.target), Fraction(output.fps).limit_denominator(1001)
        ending = path.suffix.lower()
        self._container = av.open(f"file:{path}", "w", options=CONTAINERS[ending] | _PROMPTLY)
        self._stream = stream = self._container.add_stream("libx264", rate, _X264)
        codec = stream.codec_context
        codec.width, codec.height = self._size = size[0] // 2 * 2, size[1] // 2 * 2
        codec.pix_fmt, codec.colorspace = "yuv420p", _BT_601
        # AVI has no timestamps: it stores an empty frame for each tick that is passed over.
        self._tick_s = 1 / rate if ending == ".avi" else _TICK_S
        stream.time_base = codec.time_base = self._tick_s
        self._sound = output.sound and SoundTrack(output.sound, self._container)
        self._reformatter, self._ticks, self._end_s = VideoReformatter(), -1, 0.0
        self._file = path.open("ab" if output.force else "xb")  # only for syncing
        self._syncer, self._synced_s = ThreadPoolExecutor(1), 0.0
        self._syncing: Future | None = None

    def add(self, image: np.ndarray, time_s: float, period_s: float) -> None:
        frame = av.VideoFrame.from_ndarray(image, "bgr24")
        frame = self._reformatter.reformat(frame, *self._size, "yuv420p", threads=1)
        frame.pts = self._ticks = max(self._ticks + 1, round(time_s / self._tick_s))
        frame.time_base, self._end_s = self._tick_s, time_s + period_s
        for packet in self._stream.encode(frame):
            packet.duration = max(1, round(period_s / self._tick_s))  # it matters for the last
            self._container.mux(packet)
        if self._sound:
            self._sound.write_until(self._end_s)
        # Against a power cut; on another thread, since a slow card would hold up the frames.
        if time_s - self._synced_s >= _SYNC_S and (not self._syncing or self._syncing.done()):
            self._syncing, self._synced_s = self._syncer.submit(os.fsync, self._file), time_s

    def close(self) -> None:
        with self._file, self._syncer, self._container:
            self._container.mux(self._stream.encode())
            if self._sound:
                self._sound.close()
