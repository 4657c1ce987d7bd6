"""What every output is."""

import sys
from pathlib import Path
from typing import IO, Any

import numpy as np

from posewire.sources.base import Sound


class Output:
    """Nothing is created or replaced until the first message, so a failed start loses nothing."""

    wants_pixels = False
    needs_3d = False  # asking for it turns on `condensation.body_3d`
    fps = 30.0  # of the stream; set before each write
    steady_ns: int | None = None  # with pixels: the frame's time, on a clock that never jumps
    sound: Sound | None = None  # the source's

    def __init__(self, target: str, *, force: bool = False) -> None:
        self.target, self.force = target, force

    def write(self, message: dict[str, Any], image: np.ndarray | None) -> None:
        raise NotImplementedError

    def close(self) -> None:
        pass


class TextOutput(Output):
    """One text file, or standard output, flushed with every frame."""

    heading = ""
    _file: IO[str] | None = None

    def text(self, message: dict[str, Any]) -> str:
        raise NotImplementedError

    def write(self, message: dict[str, Any], image: np.ndarray | None) -> None:
        if self._file is None:
            mode, path = "w" if self.force else "x", Path(self.target)
            self._file = (
                sys.stdout if self.target == "-" else path.open(mode, encoding="utf-8", newline="")
            )
            self._file.write(self.heading)
        self._file.write(self.text(message))
        self._file.flush()

    def close(self) -> None:
        if self._file and self._file is not sys.stdout:
            self._file.close()
