"""The one way that inner loops are compiled."""

import contextlib
import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

KERNELS: list[Any] = []
# Everything but the promise of no infinities: an infinite cost forbids a label.
_FAST_MATH = {"nsz", "arcp", "contract", "afn", "reassoc"}
# Each wrapper that is left out shortens the first run.
_OPTIONS: Any = {"fastmath": _FAST_MATH, "error_model": "numpy", "no_cfunc_wrapper": True}
_INTERNAL: Any = _OPTIONS | {"no_cpython_wrapper": True}


def code_key(package: Path) -> str:
    """Changes with any of the code. A kernel bakes in constants and other kernels from other
    files, and numba looks only at its own."""
    digest = hashlib.sha256()
    for file in sorted(package.rglob("*.py")):
        digest.update(file.read_bytes())
    return digest.hexdigest()[:16]


@cache
def _cache_folder() -> str:
    """Kept beside the source, a cache would outlive an uninstall and hide the next install."""
    config: Any = numba.config
    return str(
        Path(config.CACHE_DIR or user_cache_path("posewire")) / code_key(Path(__file__).parents[1])
    )


def cache_is_empty() -> bool:
    """And can be written, or the folder would not have been made."""
    folder = Path(_cache_folder())
    return folder.is_dir() and not any(folder.rglob("*.nbi"))


def kernel(function: Function) -> Function:
    compiled = numba.njit(function, nogil=True, **_OPTIONS)
    config: Any = numba.config
    chosen = config.CACHE_DIR
    config.CACHE_DIR = _cache_folder()
    with contextlib.suppress(RuntimeError):  # nowhere is writable: compile on each start
        compiled.enable_caching()
    config.CACHE_DIR = chosen
    KERNELS.append(compiled)
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """For a kernel's helper."""
    return cast(Function, numba.njit(function, forceinline=True, **_INTERNAL))


def internal(function: Function) -> Function:
    """For a long helper, which only kernels call."""
    return cast(Function, numba.njit(function, **_INTERNAL))
