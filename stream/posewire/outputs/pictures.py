"""The frames with people drawn on them: a video, or one picture."""

import errno
import os
import shutil
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from posewire.core.errors import PosewireError
from posewire.core.poses import Poses
from posewire.outputs.base import Output
from posewire.outputs.drawing import draw
from posewire.sources.ffmpeg import quieten

CODECS = {".mp4": "mp4v", ".mov": "mp4v", ".mkv": "mp4v", ".avi": "MJPG"}
_LONGEST_GAP_S = 2.0


class AnnotatedVideo(Output):
    """Keeps real time: where frames were dropped, the last one is held."""

    wants_pixels = True
    _writer: cv2.VideoWriter | None = None

    def write(self, message: dict[str, Any], image: np.ndarray | None) -> None:
        if image is None:
            return
        path = Path(self.target)
        if self._writer is None:
            quieten()
            path.touch(exist_ok=self.force)
            self._size = (image.shape[1] // 2 * 2, image.shape[0] // 2 * 2)
            self._frame = message["frame"] - 1
            self._writer = cv2.VideoWriter(
                str(path.resolve()),
                cv2.VideoWriter.fourcc(*CODECS[path.suffix.lower()]),
                self.fps,
                self._size,
            )
            if not self._writer.isOpened():
                raise PosewireError(f"cannot write the video {path}")
        # OpenCV would say nothing, and the index needs room.
        if shutil.disk_usage(path).free < 2**20:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        for _ in range(min(message["frame"] - self._frame - 1, round(_LONGEST_GAP_S * self.fps))):
            self._writer.write(self._held)
        self._held: np.ndarray = cv2.resize(draw(image, Poses.from_dict(message)), self._size)
        self._writer.write(self._held)
        self._frame = message["frame"]

    def close(self) -> None:
        if self._writer:
            self._writer.release()


class AnnotatedPicture(Output):
    """Of the last frame."""

    wants_pixels = True
    _last: tuple[np.ndarray, dict[str, Any]] | None = None

    def write(self, message: dict[str, Any], image: np.ndarray | None) -> None:
        self._last = self._last if image is None else (image, message)

    def close(self) -> None:
        if self._last:
            encoded = cv2.imencode(
                Path(self.target).suffix, draw(self._last[0], Poses.from_dict(self._last[1]))
            )[1]
            with Path(self.target).open("wb" if self.force else "xb") as file:
                file.write(encoded.tobytes())
