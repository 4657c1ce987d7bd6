"""The one way that inner loops are compiled."""

import contextlib
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from platformdirs import user_cache_dir

Function = TypeVar("Function", bound=Callable[..., Any])

KERNELS: list[Any] = []
# Everything but the promise of no infinities: an infinite cost forbids a label.
_FAST_MATH = {"nsz", "arcp", "contract", "afn", "reassoc"}


def kernel(function: Function) -> Function:
    compiled = numba.njit(function, fastmath=_FAST_MATH, error_model="numpy", nogil=True)
    # Kept beside the source, a cache would outlive an uninstall and hide the next install.
    config: Any = numba.config
    chosen = config.CACHE_DIR
    config.CACHE_DIR = chosen or user_cache_dir("posewire")
    with contextlib.suppress(RuntimeError):  # nowhere is writable: compile on each start
        compiled.enable_caching()
    config.CACHE_DIR = chosen
    KERNELS.append(compiled)
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """For a kernel's helper. Keep it in its callers' file: their cache sees no edit elsewhere."""
    options: Any = {"fastmath": _FAST_MATH, "error_model": "numpy", "forceinline": True}
    return cast(Function, numba.njit(function, **options))
