"""Frames in shared memory: a ring of slots in a mapped file, each stamped with its frame."""

import mmap
import os
from pathlib import Path

import numpy as np

from posewire.core.errors import PosewireError
from posewire.runtime.bus.topics import FrameNotice

SLOTS = 8
_HEADER = 4096


class _Ring:
    def __init__(self, path: str, size: tuple[int, int]) -> None:
        with Path(path).open("r+b") as file:
            memory = mmap.mmap(file.fileno(), 0)
        self.path, self.stamps = path, np.frombuffer(memory, np.int64, SLOTS)
        self.images = np.frombuffer(memory, np.uint8, offset=_HEADER).reshape(
            -1, size[1], size[0], 3
        )


class RingWriter:
    def __init__(self, folder: Path, slots: int = SLOTS) -> None:
        self._folder, self._slots, self._slot, self._made = folder, slots, 0, 0
        self._ring: _Ring | None = None

    def prepare(self, image: np.ndarray) -> _Ring:
        """Make a ring for frames like this one, unless there is one."""
        if self._ring is None or self._ring.images.shape[1:] != image.shape:
            if self._ring:
                Path(self._ring.path).unlink()
            self._made += 1
            path = self._folder / f"pixels-{os.getpid()}-{self._made}"
            try:  # written out in full, since touching a page that cannot be had is a crash
                with path.open("xb") as file:
                    file.writelines([bytes(_HEADER), *[image.data] * self._slots])
            except OSError as error:
                raise PosewireError(
                    f"no room for frames in {self._folder.parent}: {error.strerror}"
                ) from None
            self._ring = _Ring(str(path), image.shape[1::-1])
        return self._ring

    def put(self, image: np.ndarray, frame: int) -> tuple[str, int]:
        ring, self._slot = self.prepare(image), (self._slot + 1) % self._slots
        ring.stamps[self._slot] = -1
        ring.images[self._slot] = image
        ring.stamps[self._slot] = frame
        return ring.path, self._slot


class RingReader:
    def __init__(self) -> None:
        self._ring: _Ring | None = None

    def view(self, notice: FrameNotice) -> np.ndarray | None:
        """The pixels in place, or None if they have gone. Ask `intact` after using them."""
        if self._ring is None or self._ring.path != notice.ring:
            try:
                self._ring = _Ring(notice.ring, notice.size)
            except (OSError, ValueError):
                return None
        return self._ring.images[notice.slot % SLOTS] if self.intact(notice) else None

    def intact(self, notice: FrameNotice) -> bool:
        return self._ring is not None and self._ring.stamps[notice.slot % SLOTS] == notice.frame
