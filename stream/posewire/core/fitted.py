"""Fitted parameters on disk: NumPy archives with a format version."""

import zipfile
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from posewire.core.errors import PosewireError

MODELS = Path(__file__).parents[1] / "models"
FORMAT = 1


def save(path: Path, arrays: dict[str, np.ndarray]) -> None:
    np.savez_compressed(path, allow_pickle=False, format=FORMAT, **arrays)


@cache
def load(name: str, path: str = "") -> dict[str, np.ndarray]:
    """The shipped model `name`, or the user's own of that kind at `path`."""
    if not path:
        return dict(np.load(MODELS / f"{name}.npz"))
    try:
        arrays = dict(np.load(path))
    except (OSError, ValueError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise PosewireError(
            f"cannot read the {name} in {path}: {getattr(error, 'strerror', 'not a NumPy archive')}"
        ) from None
    if arrays.get("format") != FORMAT or load(name).keys() - arrays.keys():
        raise PosewireError(f"{path} does not hold {name} of format {FORMAT}")
    return arrays


def section(arrays: dict[str, np.ndarray], prefix: str) -> dict[str, Any]:
    return {
        key.removeprefix(f"{prefix}."): value
        for key, value in arrays.items()
        if key.startswith(f"{prefix}.")
    }
