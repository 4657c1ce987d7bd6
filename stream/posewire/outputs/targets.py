"""Refuses now an output file that would fail later, or would destroy something."""

import contextlib
import os
import re
from collections.abc import Iterable
from pathlib import Path

from posewire.core.errors import PosewireError, SettingsError


def is_file_target(target: str) -> bool:
    return target != "-" and "://" not in target


def earlier_files(target: str) -> list[Path]:
    """What an earlier run left of this output. BVH has a file for each person: NAME_ID.bvh."""
    path = Path(target)
    if path.suffix.lower() != ".bvh":
        return [path] if path.exists() else []
    numbered = re.compile(rf"{re.escape(path.stem)}_\d+")
    return sorted(
        file for file in path.parent.glob(f"*{path.suffix}") if numbered.fullmatch(file.stem)
    )


def _identity(path: str | Path) -> tuple[int, int] | None:
    """The same for every spelling of a file, and every link to it."""
    with contextlib.suppress(OSError, ValueError):
        status = Path(path).stat()
        return status.st_dev, status.st_ino
    return None


def check_apart(targets: Iterable[str], inputs: Iterable[str | Path]) -> None:
    """No output may be an input, or another output."""
    read, written = set(map(_identity, inputs)) - {None}, set()
    for target in filter(is_file_target, targets):
        if (identity := _identity(target)) in read:
            raise SettingsError(f"{target} is also an input; write to another file")
        if (place := identity or os.path.realpath(target)) in written:
            raise SettingsError(f"two outputs would both be {target}")
        written.add(place)


def check_target(target: str, inputs: Iterable[str | Path] = (), *, force: bool) -> None:
    """Also makes the folder that it goes in."""
    if not is_file_target(target):
        return
    check_apart([target], inputs)
    path = Path(target)
    if not force and (earlier := earlier_files(target)):
        raise PosewireError(f"{earlier[0]} exists; pass --force to replace it")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise PosewireError(f"cannot write {target}: {error.strerror}") from None
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise PosewireError(f"cannot write {target}: permission denied")
