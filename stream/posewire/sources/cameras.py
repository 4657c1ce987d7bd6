"""Webcams, through OpenCV."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

import cv2

from posewire.settings import Capture
from posewire.sources.base import Picture, Reconnecting, usable_rate


class Camera(Reconnecting):
    mirrored = True

    def __init__(self, name: str, settings: Capture) -> None:
        self._name, self._settings, self.label = name, settings, f"camera {name}"
        self.device = Path(f"/dev/video{int(name)}" if name.isdigit() else name)

    def _open(self) -> cv2.VideoCapture:
        capture = (
            cv2.VideoCapture(int(self._name))
            if self._name.isdigit()
            else cv2.VideoCapture(self._name, cv2.CAP_V4L2)
        )
        if self._settings.width > 640:  # USB carries large frames at full rate only compressed
            capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
        wanted = {
            cv2.CAP_PROP_FRAME_WIDTH: self._settings.width,
            cv2.CAP_PROP_FRAME_HEIGHT: self._settings.height,
            cv2.CAP_PROP_FPS: self._settings.fps,
        }
        for key, value in wanted.items():
            if value:
                capture.set(key, value)
        self.fps = usable_rate(capture.get(cv2.CAP_PROP_FPS))
        return capture

    def connection(self) -> Iterator[Picture]:
        capture = self._open()
        try:
            while (image := capture.read()[1]) is not None:
                yield Picture(image)
        finally:
            capture.release()

    def cause(self) -> str:
        if sys.platform != "linux":
            return "it is missing or in use, or this program has no permission to use cameras"
        if not self.device.exists():
            return f"there is no {self.device}; `posewire cameras` lists those there are"
        if not os.access(self.device, os.R_OK | os.W_OK):
            return f"no permission to use {self.device}; join the `video` group"
        return "it is busy in another program, or gives no pictures"

    def describe(self) -> str:
        capture = self._open()
        image = capture.read()[1]
        capture.release()
        return (
            self.cause()
            if image is None
            else f"{image.shape[1]} x {image.shape[0]}, {self.fps:g} frames a second"
        )


def list_cameras() -> list[tuple[str, str, str]]:
    """Each camera's index, name and state."""
    if sys.platform != "linux":
        tried = [(str(index), "", Camera(str(index), Capture()).describe()) for index in range(4)]
        return [row for row in tried if row[2][0].isdigit()]
    devices = {
        entry.name.removeprefix("video"): entry
        for entry in Path("/sys/class/video4linux").glob("video*")
    }
    return [
        (index, (devices[index] / "name").read_text().strip(), Camera(index, Capture()).describe())
        for index in sorted(devices, key=int)
    ]
