"""Video files, here or behind a URL."""

from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import av
from av.container import InputContainer

from posewire.core.errors import PosewireError
from posewire.core.secrets import url_without_secrets
from posewire.sources import ffmpeg
from posewire.sources.base import Picture, Sound, Source, Warn
from posewire.sources.damage import Damage, length_s

VIDEO_ENDINGS = (
    *(".mp4", ".mov", ".mkv", ".webm", ".avi", ".m4v", ".mpg", ".mpeg"),
    *(".ts", ".mts", ".m2ts", ".wmv", ".flv", ".3gp", ".ogv"),
)
_TEXT_FORMATS = ("tty", "bin", "xbin", "idf", "adf")  # FFmpeg would film their characters
_PICTURE_BRANDS = ("heic", "heix", "mif1", "avif")
_DECODING_THREADS, _ONE_THREAD_PX = 4, 1280 * 720  # threads cost more than small frames do
_RESTART_S = 1.0  # a clock that goes back by more has started again, as in joined recordings


class EndlessError(PosewireError):
    """The URL is a live stream, whatever its ending says."""


class Video(Source):
    def __init__(self, location: Path | str) -> None:
        """A string is a URL."""
        self._location, self._label = location, url_without_secrets(str(location))
        self._origin_s: float | None = None
        with self._opened() as (container, stream):
            if isinstance(location, str) and (container.size or 0) <= 0:
                raise EndlessError(f"{self._label} states no length")
            self.fps = ffmpeg.frame_rate(stream)
            self.count = stream.frames or round(length_s(container, stream) * self.fps) or None
            with closing(self._frames(container, stream, lambda _: None)) as frames:
                if (first := next(frames, None)) is None:
                    raise PosewireError(f"{self._label} has no frame that can be read")
                ffmpeg.Display(stream)(first)  # refuses a size past the limits
            self._origin_s = _stamp_s(first, container)
            if container.streams.audio:
                self.sound = Sound(location, self._origin_s or 0.0)

    @contextmanager
    def _opened(self) -> Iterator[tuple[InputContainer, av.VideoStream]]:
        unreadable = PosewireError(f"{self._label} is not a video that can be read")
        try:
            with ffmpeg.open_media(self._location) as container:
                streams = ffmpeg.video_streams(container)
                if not streams or container.format.name in _TEXT_FORMATS:
                    raise unreadable
                if len(streams) > 1 and container.metadata.get("major_brand") in _PICTURE_BRANDS:
                    raise PosewireError(f"{self._label} is a tiled picture; convert it to JPEG")
                yield container, streams[0]
        except (av.InvalidDataError, av.EOFError):
            raise unreadable from None
        except av.FFmpegError as error:
            cause = ffmpeg.cause_of(error, self._label)
            raise PosewireError(f"cannot read {self._label}: {cause}") from None

    def _frames(
        self, container: InputContainer, stream: av.VideoStream, warn: Warn
    ) -> Generator[av.VideoFrame, None, None]:
        """Every frame that can be decoded. Says once if some could not, or if the file is cut."""
        damage, at_end = Damage(container, stream), False
        try:
            for packet in ffmpeg.packets_past_damage(container):
                if packet is None:
                    damage.note()
                    continue
                damage.hear(packet)
                frames = ffmpeg.decoded(packet) if packet.stream is stream else []
                if frames is None or any(frame.is_corrupt for frame in frames):
                    damage.note()
                yield from frames or ()
            at_end = True
        finally:  # also when the run is stopped early
            if report := damage.report(at_end=at_end):
                warn(f"{self._label} {report}")

    def pictures(self, warn: Warn, first: int = 0) -> Iterator[Picture]:
        origin_s, period_s = self._origin_s or 0.0, 1 / self.fps
        with self._opened() as (container, stream):
            codec = stream.codec_context
            large = codec.width * codec.height > _ONE_THREAD_PX
            codec.thread_type, codec.thread_count = "AUTO", _DECODING_THREADS if large else 1
            if first and self._origin_s is not None:
                container.seek(round((origin_s + first * period_s) * av.time_base))
            display, time_s = ffmpeg.Display(stream), -period_s
            for frame in self._frames(container, stream, warn):
                stamp_s = _stamp_s(frame, container)
                if stamp_s is not None and stamp_s - origin_s < time_s - _RESTART_S:
                    origin_s = stamp_s - time_s - period_s
                own_s = time_s if stamp_s is None else stamp_s - origin_s
                time_s = max(0.0, own_s if own_s > time_s else time_s + period_s)
                if time_s >= (first - 0.5) * period_s:
                    yield Picture(display(frame), round(time_s * 1e9))


def _stamp_s(frame: av.VideoFrame, container: InputContainer) -> float | None:
    # AVI stores only the order of decoding, and the times that FFmpeg infers come out of order.
    ticks = frame.dts if container.format.name == "avi" else frame.pts
    return None if ticks is None or not frame.time_base else float(ticks * frame.time_base)
