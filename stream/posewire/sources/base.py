"""What every source of frames is."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from posewire.core.camera import FrameInfo
from posewire.core.errors import PosewireError

USUAL_FPS = 30.0
_RETRY_S = 0.3
Warn = Callable[[str], None]


def usable_rate(claimed_fps: float) -> float:
    """Where they know no rate, cameras and files claim 0, -1 or their clock's."""
    return claimed_fps if 0 < claimed_fps < 1000 else USUAL_FPS


class Picture(NamedTuple):
    image: np.ndarray
    time_ns: int = 0  # from the start of a file; a live source gives `info.stamp_ns`, if anything
    info: FrameInfo = FrameInfo()
    epoch_ns: int = 0  # what `time_ns` counts from, where the file says


class Sound(NamedTuple):
    """A file that has a sound track."""

    location: Path | str
    origin_s: float  # the first picture's time in that file


class Source:
    """Making one is quick and holds nothing open; `pictures` opens it."""

    live = False
    fps = USUAL_FPS
    count: int | None = None
    known_good = False  # it has worked, so a failure to open it is an outage and no mistake
    mirrored = False  # people expect to see themselves as in a mirror
    sound: Sound | None = None

    def pictures(self, warn: Warn, first: int = 0) -> Iterator[Picture | None]:
        """A file starts at its frame `first`. A live source yields None while it has nothing."""
        raise NotImplementedError


class Reconnecting(Source):
    """Once it has worked, it is reopened for as long as it takes."""

    live, label = True, ""

    def connection(self) -> Iterator[Picture]:
        """The pictures from one opening, until it fails."""
        raise NotImplementedError

    def cause(self) -> str:
        """Why the last opening gave none."""
        raise NotImplementedError

    def pictures(self, warn: Warn, first: int = 0) -> Iterator[Picture | None]:
        while True:
            delivered = False
            for picture in self.connection():
                self.known_good = delivered = True
                yield picture
            if not self.known_good:
                raise PosewireError(f"cannot open {self.label}: {self.cause()}")
            if delivered:
                warn(f"lost {self.label}; trying again")
            yield None
            time.sleep(_RETRY_S)
