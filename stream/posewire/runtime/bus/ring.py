"""Frames in shared memory: a ring of slots in a mapped file, each stamped with its frame."""

import contextlib
import mmap
import os
from pathlib import Path

import numpy as np

from posewire.core.errors import PosewireError
from posewire.runtime.bus.topics import FrameNotice

SLOTS = 8
_HEADER = 4096


class _Ring:
    """Its header holds each slot's frame, and then the bytes in a slot."""

    def __init__(self, path: str) -> None:
        with Path(path).open("r+b") as file:
            memory = mmap.mmap(file.fileno(), 0)
        self.path, self.stamps = path, np.frombuffer(memory, np.int64, SLOTS + 1)
        self.slots = np.frombuffer(memory, np.uint8, offset=_HEADER).reshape(-1, self.stamps[SLOTS])

    def image(self, slot: int, size: tuple[int, ...]) -> np.ndarray:
        return self.slots[slot, : size[0] * size[1] * 3].reshape(size[1], size[0], 3)


class RingWriter:
    def __init__(self, folder: Path, slots: int = SLOTS) -> None:
        self._folder, self._slots, self._slot, self._made = folder, slots, 0, 0
        self._ring: _Ring | None = None

    def fits(self, image: np.ndarray) -> bool:
        return self._ring is not None and image.nbytes <= self._ring.slots.shape[1]

    def prepare(self, image: np.ndarray) -> _Ring:
        """Make a ring with room for this frame, unless there is one."""
        if self._ring is None or not self.fits(image):
            self._ring = None
            self._remove_earlier()
            self._made += 1
            path = self._folder / f"pixels-{os.getpid()}-{self._made}"
            header = np.zeros(_HEADER // 8, np.int64)
            header[:SLOTS], header[SLOTS] = -1, image.nbytes
            try:  # written out in full, since touching a page that cannot be had is a crash
                with path.open("xb") as file:
                    file.writelines([header.data, *[image.data] * self._slots])
            except OSError as error:
                raise PosewireError(
                    f"no room for frames in {self._folder.parent}: {error.strerror}"
                ) from None
            self._ring = _Ring(str(path))
        return self._ring

    def _remove_earlier(self) -> None:
        """Windows refuses while a reader has one mapped; that goes next time, or with the run."""
        for path in self._folder.glob(f"pixels-{os.getpid()}-*"):
            with contextlib.suppress(PermissionError):
                path.unlink()

    def put(self, image: np.ndarray, frame: int) -> tuple[str, int]:
        ring, self._slot = self.prepare(image), (self._slot + 1) % self._slots
        ring.stamps[self._slot] = -1
        ring.image(self._slot, image.shape[1::-1])[...] = image
        ring.stamps[self._slot] = frame
        return ring.path, self._slot


class RingReader:
    def __init__(self) -> None:
        self._ring: _Ring | None = None

    def view(self, notice: FrameNotice) -> np.ndarray | None:
        """The pixels in place, or None if they have gone. Ask `intact` after using them."""
        if self._ring is None or self._ring.path != notice.ring:
            try:
                self._ring = _Ring(notice.ring)
            except (OSError, ValueError):
                return None
        return self._ring.image(notice.slot % SLOTS, notice.size) if self.intact(notice) else None

    def intact(self, notice: FrameNotice) -> bool:
        return self._ring is not None and self._ring.stamps[notice.slot % SLOTS] == notice.frame
