"""A run's private folder, for its sockets and pixels."""

import contextlib
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import zmq

_SHARED_MEMORY = Path("/dev/shm")
_ROOM_BYTES = 512 * 2**20
_LONGEST_FOLDER = 60  # an ipc:// path ends at 107 characters
_PREFIX, _LOCK = "posewire-", "lock"

if sys.platform == "win32":  # where a file that is open cannot be deleted

    def _hold(path: Path) -> IO:
        return path.open("x")

    def _take(path: Path) -> None:
        path.unlink()

else:
    import fcntl

    def _hold(path: Path) -> IO:
        """The nodes inherit the lock, so it lasts until the last of them has gone."""
        file = path.with_suffix(".new").open("x")
        fcntl.flock(file, fcntl.LOCK_EX)
        Path(file.name).rename(path)  # so that nobody finds it before it is locked
        return file

    def _take(path: Path) -> None:
        with path.open("r+") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _clear_dead_runs(place: Path) -> None:
    """A run that was killed outright leaves its folder, but not the lock on it."""
    for folder in place.glob(f"{_PREFIX}{'?' * 8}"):
        with contextlib.suppress(OSError):
            _take(folder / _LOCK)
            if all(_is_ours(entry) for entry in folder.iterdir()):
                shutil.rmtree(folder)


def _is_ours(entry: Path) -> bool:
    """A user's folder may happen to have such a name."""
    return entry.is_socket() or entry.name == _LOCK or entry.name.startswith("pixels-")


@contextlib.contextmanager
def run_folder() -> Iterator[Path]:
    """Only this user can enter it. It is in memory if there is room."""
    too_deep = zmq.has("ipc") and len(tempfile.gettempdirb()) >= _LONGEST_FOLDER
    place = Path("/tmp" if too_deep else tempfile.gettempdir())
    for each in (_SHARED_MEMORY, place):
        _clear_dead_runs(each)
    with contextlib.suppress(OSError):
        if shutil.disk_usage(_SHARED_MEMORY).free > _ROOM_BYTES:
            place = _SHARED_MEMORY
    folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=place))
    try:
        with _hold(folder / _LOCK):
            yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
