"""Network cameras: RTSP, HTTP MJPEG, and whatever else FFmpeg opens."""

from collections.abc import Iterator

import av

from posewire.core.camera import FrameInfo
from posewire.core.secrets import url_without_secrets
from posewire.sources import ffmpeg
from posewire.sources.base import Picture, Reconnecting

_SILENCE_S = 3.0
_PROBING_US = "500000"  # frames that come while FFmpeg studies the stream are late


class Stream(Reconnecting):
    def __init__(self, url: str) -> None:
        self._url, self.label, self._failure = url, url_without_secrets(url), "it gives no pictures"

    def connection(self) -> Iterator[Picture]:
        try:
            with ffmpeg.open_media(self._url, _SILENCE_S, analyzeduration=_PROBING_US) as container:
                for stream in ffmpeg.video_streams(container)[:1]:
                    yield from self._pictures(container, stream)
        except av.FFmpegError as error:
            self._failure = ffmpeg.cause_of(error, self._url)

    def _pictures(
        self, container: av.container.InputContainer, stream: av.VideoStream
    ) -> Iterator[Picture]:
        # Each decoding thread holds back a frame, and none is needed to keep up with a camera.
        stream.codec_context.thread_count = 1
        timed = ffmpeg.has_times(stream)
        self.fps, display = ffmpeg.frame_rate(stream), ffmpeg.Display(stream)
        for packet in container.demux(stream):
            for frame in ffmpeg.decoded(packet) or ():
                stamp_ns = round(frame.time * 1e9) if timed and frame.time is not None else None
                yield Picture(display(frame), info=FrameInfo(stamp_ns=stamp_ns))

    def cause(self) -> str:
        return self._failure
