"""Opens and decodes files and streams with FFmpeg, through PyAV."""

import errno
import ssl
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av
import certifi
import numpy as np
from av.container import InputContainer
from av.format import Flags
from av.video.reformatter import VideoReformatter

from posewire.core.pixels import check_size
from posewire.sources.base import usable_rate

_OPENING_S = 9.0
_MOST_FAILED_READS = 100  # in a row
# Before 19, PyAV refuses a title that is not UTF-8 unless told otherwise. Python 3.10 has only 17.
_ANY_TAGS: dict[str, Any] = (
    {"metadata_errors": "replace"} if int(av.__version__.partition(".")[0]) < 19 else {}
)
# Every protocol is offered every option, since a URL may lead on to another kind.
warnings.filterwarnings("ignore", "The demuxer did not use", module=__name__)


def open_media(location: Path | str, silence_s: float = 30.0, **options: str) -> InputContainer:
    """A string is a URL, which fails after `silence_s` without data."""
    if isinstance(location, Path):
        return av.open(f"file:{location}", **_ANY_TAGS)
    # PyAV's wheels do not know where this machine keeps its certificate authorities.
    authorities = ssl.get_default_verify_paths().cafile or certifi.where()
    options |= {"tls_verify": "1", "ca_file": authorities, "rtsp_flags": "prefer_tcp"}
    timeout = _OPENING_S, silence_s
    return av.open(location, container_options=options, timeout=timeout, **_ANY_TAGS)


def cause_of(error: av.FFmpegError, url: str) -> str:
    """Why a URL did not open. The error's own text would repeat the URL, password and all."""
    if isinstance(error, av.ExitError):
        return "nothing answers there"
    if isinstance(error, av.HTTPUnauthorizedError | av.HTTPForbiddenError):
        return "the user name or the password is wrong"
    if error.errno == errno.EIO and url.lower().startswith(("https:", "rtsps:", "rtmps:")):
        return (
            "no secure connection could be made; if its certificate is self-signed, "
            "set SSL_CERT_FILE to that certificate's file"
        )
    return str(error.strerror).lower()


def video_streams(container: InputContainer) -> list[av.VideoStream]:
    """Those that can be decoded, without cover art."""
    return [
        stream
        for stream in container.streams.video
        if stream.codec_context and not stream.disposition & av.stream.Disposition.attached_pic
    ]


def has_times(stream: av.VideoStream) -> bool:
    """For bare JPEGs or bare H.264, FFmpeg makes up a rate and the times that go with it."""
    form = stream.container.format
    return not (Flags.no_timestamps in Flags(form.flags) or form.name.endswith("_pipe"))


def frame_rate(stream: av.VideoStream) -> float:
    average = stream.average_rate if has_times(stream) else None
    return usable_rate(float(average or stream.guessed_rate or 0))


def packets_past_damage(container: InputContainer) -> Iterator[av.Packet | None]:
    """A file's packets, with None for each that could not be read."""
    failures = 0
    while failures < _MOST_FAILED_READS:
        try:
            for packet in container.demux():
                failures = 0
                yield packet
            return
        except av.InvalidDataError:
            failures += 1
            yield None


def decoded(packet: av.Packet) -> list | None:
    """Its frames, or None if it is damaged. The decoder recovers by itself."""
    try:
        return packet.decode()
    except av.FFmpegError:
        return None


class Display:
    """Turns a stream's frames into BGR as a player shows them: upright, with square pixels."""

    def __init__(self, stream: av.VideoStream) -> None:
        self._aspect = float(stream.sample_aspect_ratio or 1)
        self._reformatter = VideoReformatter()
        self._turn: np.ndarray | None = None

    def __call__(self, frame: av.VideoFrame) -> np.ndarray:
        # Stretch one side and never squeeze the other, so that no detail is lost.
        width = round(frame.width * max(1, self._aspect))
        height = round(frame.height * max(1, 1 / self._aspect))
        check_size(width, height)
        image = self._reformatter.reformat(frame, width, height, "bgr24", threads=1).to_ndarray()
        if self._turn is None:
            matrix = frame.side_data.get("DISPLAYMATRIX")
            self._turn = (
                np.frombuffer(bytes(matrix), np.int32).reshape(3, 3)[:2, :2]
                if matrix
                else np.eye(2)
            )
        (across, x_to_y), (y_to_x, down) = self._turn
        if abs(x_to_y) > abs(across):
            image, across, down = image.swapaxes(0, 1), y_to_x, x_to_y
        return np.ascontiguousarray(image[:: -1 if down < 0 else 1, :: -1 if across < 0 else 1])
