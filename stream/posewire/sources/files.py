"""Video files, images and folders of images."""

import re
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from posewire.core.errors import PosewireError
from posewire.core.pixels import check_size
from posewire.settings import Capture
from posewire.sources.base import USUAL_FPS, Picture, Source, Warn
from posewire.sources.ffmpeg import frame_rate, open_capture, quieten

IMAGE_ENDINGS = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".pgm", ".ppm")


VIDEO_ENDINGS = (".mp4", ".mov", ".mkv", ".webm", ".avi")


def natural_order(path: Path) -> list:
    """frame2 before frame10."""
    return [
        int(part) if index % 2 else part
        for index, part in enumerate(re.split(r"(\d+)", path.name.casefold()))
    ]


def decode_image(encoded: bytes | np.ndarray) -> np.ndarray | None:
    """Upright BGR, or None if it is no picture."""
    try:
        return cv2.imdecode(np.frombuffer(encoded, np.uint8), cv2.IMREAD_COLOR)
    except cv2.error:
        return None


def read_image(path: Path) -> np.ndarray:
    quieten()
    try:
        image = decode_image(path.read_bytes())
    except OSError as error:
        raise PosewireError(f"cannot read {path}: {error.strerror}") from None
    if image is None:
        raise PosewireError(f"{path} is not a picture that can be read")
    check_size(*image.shape[1::-1])
    return image


class ImageFiles(Source):
    def __init__(self, files: list[Path], settings: Capture) -> None:
        self._files, self.fps, self.count = files, settings.fps or USUAL_FPS, len(files)
        read_image(files[0])

    def pictures(self, warn: Warn, first: int = 0) -> Iterator[Picture]:
        for index, file in enumerate(self._files[first:], first):
            yield Picture(read_image(file), round(index * 1e9 / self.fps))


class Video(Source):
    def __init__(self, path: Path | str) -> None:
        """A string is a URL."""
        self._path, self._location = path, str(path.resolve()) if isinstance(path, Path) else path
        capture = open_capture(self._location)
        # FFmpeg would show a text file as a film of its characters.
        if (
            not capture.isOpened()
            or capture.get(cv2.CAP_PROP_FOURCC) == cv2.VideoWriter.fourcc(*"ansi")
            or self._location.endswith(".txt")
        ):
            raise PosewireError(f"{path} is not a video that can be read")
        check_size(
            int(capture.get(cv2.CAP_PROP_FRAME_WIDTH)), int(capture.get(cv2.CAP_PROP_FRAME_HEIGHT))
        )
        self.fps = frame_rate(capture)
        self.count = max(0, int(capture.get(cv2.CAP_PROP_FRAME_COUNT))) or None
        if not capture.grab():
            raise PosewireError(f"{path} has no frame that can be read")
        capture.release()

    def pictures(self, warn: Warn, first: int = 0) -> Iterator[Picture]:
        capture, read, time_ns = open_capture(self._location), first, 0
        if first:
            capture.set(cv2.CAP_PROP_POS_FRAMES, first)
        while (image := capture.read()[1]) is not None:
            stamp_ns = round(capture.get(cv2.CAP_PROP_POS_MSEC) * 1e6)  # 0 on some last frames
            time_ns = (
                stamp_ns if stamp_ns > time_ns else time_ns + round(1e9 / self.fps) * bool(read)
            )
            read += 1
            yield Picture(image, time_ns)
        # The count is only an estimate where the rate varies, so the time must fall short too.
        if self.count and max(read, time_ns / 1e9 * self.fps + 1) < 0.98 * self.count - 3:
            warn(f"{self._path} ended early, after {read} of {self.count} frames")
