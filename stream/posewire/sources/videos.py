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

VIDEO_ENDINGS = (
    *(".mp4", ".mov", ".mkv", ".webm", ".avi", ".m4v", ".mpg", ".mpeg"),
    *(".ts", ".mts", ".m2ts", ".wmv", ".flv", ".3gp", ".ogv"),
)
_TEXT_FORMATS = ("tty", "bin", "xbin", "idf", "adf")  # FFmpeg would film their characters
_PICTURE_BRANDS = ("heic", "heix", "mif1", "avif")
_SHORTFALL_S = 0.5  # a healthy file's packets reach to within this of its stated length
_DECODING_THREADS = 4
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
            self.count = stream.frames or round(_length_s(container, stream) * self.fps) or None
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
        reached_s, damaged_at_s, told = 0.0, None, False
        for packet in ffmpeg.packets_past_damage(container):
            if packet is not None and packet.pts is not None and packet.time_base:
                end_s = float((packet.pts + (packet.duration or 0)) * packet.time_base)
                reached_s = max(reached_s, end_s)
            if packet is not None and packet.stream is not stream:
                continue
            frames = None if packet is None else ffmpeg.decoded(packet)
            if frames is None or any(frame.is_corrupt for frame in frames):
                damaged_at_s = damaged_at_s or reached_s
            elif frames and packet and packet.size and damaged_at_s is not None and not told:
                warn(f"{self._label} is damaged near {damaged_at_s:.1f} s; skipping the damage")
                told = True
            yield from frames or ()
        if reached_s and reached_s < (length_s := _length_s(container, stream)) - _SHORTFALL_S:
            warn(f"{self._label} ended early, after {reached_s:.1f} of {length_s:.1f} s")
        elif damaged_at_s is not None and not told:
            warn(f"{self._label} is damaged from {damaged_at_s:.1f} s to its end")

    def pictures(self, warn: Warn, first: int = 0) -> Iterator[Picture]:
        origin_s, period_s = self._origin_s or 0.0, 1 / self.fps
        with self._opened() as (container, stream):
            stream.thread_type, stream.codec_context.thread_count = "AUTO", _DECODING_THREADS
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


def _length_s(container: InputContainer, stream: av.VideoStream) -> float:
    """As the header states it, of the longest stream; 0 if it does not."""
    if container.format.name == "avi":  # FFmpeg shortens a cut one's duration to fit
        unfinished = stream.frames >= 2**30
        return 0.0 if unfinished else float(stream.frames * (stream.time_base or 0))
    return (container.duration or 0) / av.time_base
