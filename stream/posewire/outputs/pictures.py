"""Frames with people drawn on them, as pictures."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np

from posewire.core.names import NAME, named
from posewire.outputs.base import Output
from posewire.outputs.drawing import annotated


class AnnotatedPicture(Output):
    """Of the last frame; or, with {name} in the target, of each photo that has not been drawn."""

    wants_pixels = True
    _last: tuple[np.ndarray, dict[str, Any]] | None = None

    def write(self, message: dict[str, Any], image: np.ndarray | None) -> None:
        if image is None:
            return
        if NAME not in self.target:
            self._last = image, message
            return
        path = Path(named(self.target, Path(message["source"]).stem))
        if self.force or not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            unfinished = path.with_name(f".{path.name}")  # so that a picture that is there is whole
            unfinished.write_bytes(_encoded(path, image, message))
            unfinished.replace(path)

    def close(self) -> None:
        if self._last:
            encoded = _encoded(Path(self.target), *self._last)
            with Path(self.target).open("wb" if self.force else "xb") as file:
                file.write(encoded)


def _encoded(path: Path, image: np.ndarray, message: dict[str, Any]) -> bytes:
    return cv2.imencode(path.suffix, annotated(image, message))[1].tobytes()
