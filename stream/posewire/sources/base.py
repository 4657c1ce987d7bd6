"""What every source of frames is."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from posewire.core.camera import FrameInfo

USUAL_FPS = 30.0
Warn = Callable[[str], None]


class Picture(NamedTuple):
    image: np.ndarray
    time_ns: int = 0  # from the start of a file; a live source leaves the stamping to capture
    info: FrameInfo = FrameInfo()
    epoch_ns: int = 0  # what `time_ns` counts from, where the file says


class Source:
    """Making one is quick and holds nothing open; `pictures` opens it."""

    live = False
    fps = USUAL_FPS
    count: int | None = None
    known_good = False  # it has worked, so a failure to open it is an outage and no mistake
    mirrored = False  # people expect to see themselves as in a mirror

    def pictures(self, warn: Warn, first: int = 0) -> Iterator[Picture | None]:
        """A file starts at its frame `first`. A live source yields None while it has nothing."""
        raise NotImplementedError
