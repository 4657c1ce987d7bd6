"""Reads a JSON Lines recording of poses."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from posewire.core import limits
from posewire.core.errors import PosewireError
from posewire.core.poses import Poses


def read_recording(
    path: Path, warn: Callable[[str], None] = lambda _: None
) -> Iterator[dict[str, Any]]:
    """Each message, checked, as it was stored. A last line that was cut off is left out."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            for number, line in enumerate(
                iter(partial(file.readline, limits.MESSAGE_BYTES), ""), 1
            ):
                if not line.strip():
                    continue
                try:
                    message = json.loads(line)
                    Poses.from_dict(message)
                except (ValueError, RecursionError) as error:
                    if number > 1 and not line.endswith("\n") and len(line) < limits.MESSAGE_BYTES:
                        warn(f"{path} is cut off in line {number}")
                        return
                    raise PosewireError(
                        f"{path}, line {number}, is not a pose message: {error}"
                    ) from None
                yield message
    except OSError as error:
        raise PosewireError(f"cannot read the recording {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise PosewireError(f"the recording {path} is not UTF-8 text") from None
