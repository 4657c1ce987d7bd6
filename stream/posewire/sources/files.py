"""Pictures, and folders of them."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from posewire.core.camera import FrameInfo
from posewire.core.errors import PosewireError
from posewire.core.names import as_utf8
from posewire.core.pixels import FrameError, check_size
from posewire.settings import Capture
from posewire.sources.base import USUAL_FPS, Picture, Source, Warn

_HEIC_ENDINGS = (".heic", ".heif", ".hif")  # known only so as to be refused by name
IMAGE_ENDINGS = (
    ".jpg",
    ".jpeg",
    ".png",
    ".bmp",
    ".tif",
    ".tiff",
    ".webp",
    ".pgm",
    ".ppm",
    *_HEIC_ENDINGS,
)
_MOST_NAMED = 5


def decode_image(encoded: bytes | np.ndarray) -> np.ndarray | None:
    """Upright BGR, or None if it is no picture."""
    try:
        return cv2.imdecode(np.frombuffer(encoded, np.uint8), cv2.IMREAD_COLOR)
    except cv2.error:
        return None


def read_image(path: Path) -> np.ndarray:
    if path.suffix.lower() in _HEIC_ENDINGS:
        raise PosewireError(f"{path} is HEIC, which cannot be read: convert it to JPEG")
    try:
        image = decode_image(path.read_bytes())
    except OSError as error:
        raise PosewireError(f"cannot read {path}: {error.strerror}") from None
    if image is None:
        raise PosewireError(f"{path} is not a picture that can be read")
    try:
        check_size(*image.shape[1::-1])
    except FrameError as error:
        raise FrameError(f"in {path}, {error}") from None
    return image


class ImageFiles(Source):
    """Those that cannot be read are skipped, unless none can."""

    def __init__(self, files: list[Path], settings: Capture) -> None:
        self._files, self.fps, self.count = files, settings.fps or USUAL_FPS, len(files)
        faults: list[str] = []
        if next(self._readable(0, faults), None) is None:
            raise PosewireError(_summary(faults))

    def _readable(self, first: int, faults: list[str]) -> Iterator[Picture]:
        for index, file in enumerate(self._files[first:], first):
            try:
                image = read_image(file)
            except PosewireError as error:
                faults.append(str(error))
                continue
            info = FrameInfo(file_name=as_utf8(file.name))
            yield Picture(image, round(index * 1e9 / self.fps), info)

    def pictures(self, warn: Warn, first: int = 0) -> Iterator[Picture]:
        faults: list[str] = []
        try:
            yield from self._readable(first, faults)
        finally:  # also when the run is stopped early
            if faults:
                warn(f"skipped {len(faults)} of {self.count} pictures: {_summary(faults)}")


def _summary(faults: list[str]) -> str:
    more = f"; and {len(faults) - _MOST_NAMED} more" if len(faults) > _MOST_NAMED else ""
    return "; ".join(faults[:_MOST_NAMED]) + more
