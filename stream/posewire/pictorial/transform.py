"""The generalized distance transform (Felzenszwalb and Huttenlocher 2012) for any array."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from posewire.core.compiled import kernel
from posewire.pictorial.passing import sweep

_WIDEST_SWEEP = 48  # cells each way; past this the lower envelope is the faster
_PIECE = 2**15  # elements


def spring_costs(length: int, weight: float, cyclic: bool, rest: float = 0.0) -> np.ndarray:
    """The cost of each step from -(length - 1) to length - 1, for a spring at ease at `rest`."""
    stretch = np.arange(1 - length, length) - rest
    if cyclic:
        stretch = (stretch + length / 2) % length - length / 2
    return weight * stretch**2


def distance_transform(
    cost: ArrayLike, weights: ArrayLike, cyclic: Sequence[int] = ()
) -> np.ndarray:
    """out[p] = min over q of cost[q] + sum over axes k of weights[k] (p[k] - q[k])^2.

    Exact for any costs, infinite ones included. Distances wrap round on the axes in `cyclic`.
    float32 costs give a float32 result, and all others float64.
    """
    cost = np.asarray(cost)
    table = np.ascontiguousarray(
        cost, np.float32 if cost.dtype == np.float32 else np.float64
    ).ravel()
    weights = np.atleast_1d(np.asarray(weights, float))
    if weights.shape != (cost.ndim,) or not (weights >= 0).all():
        raise ValueError(
            f"weights must be {cost.ndim} numbers, none negative, not {weights.tolist()}"
        )
    if not all(-cost.ndim <= axis < cost.ndim for axis in cyclic):
        raise ValueError(f"cyclic must name axes from 0 to {cost.ndim - 1}, not {cyclic}")
    if table.size == 0 or cost.ndim == 0:
        return table.reshape(cost.shape).copy()
    lowest, highest = float(table.min()), float(table.max())
    if math.isnan(lowest):
        raise ValueError("cost must hold no NaN; use inf to forbid a cell")
    # A step that costs more than the whole range of costs can never win.
    limit = 0.0 if lowest == highest else highest - lowest
    wrapping = {axis % cost.ndim for axis in cyclic}
    passes = [
        _axis_pass(cost.shape[axis:], weight, axis in wrapping, limit, table.dtype)
        for axis, weight in enumerate(weights.tolist())
    ]
    out = np.empty_like(table)
    passes[0](np.require(table, requirements="W"), out)  # read-only would compile again
    # The later axes never leave a slab of the first, so they run on pieces that fit the cache.
    slab = table.size // math.prod(cost.shape[:1])
    spare = np.empty(min(table.size, slab * max(1, _PIECE // slab)), table.dtype)
    for start in range(0, table.size, len(spare)):
        piece = out[start : start + len(spare)]
        source, target = piece, spare[: len(piece)]
        for run in passes[1:]:
            run(source, target)
            source, target = target, source
        piece[:] = source
    return out.reshape(cost.shape)


def _axis_pass(
    shape: tuple[int, ...], weight: float, cyclic: bool, limit: float, dtype: np.dtype
) -> Callable[[np.ndarray, np.ndarray], None]:
    """The transform along the first axis of `shape`, from one flat table into another."""
    length, inner = shape[0], math.prod(shape[1:])
    if weight == math.inf:
        return lambda source, out: np.copyto(out, source)
    taps = spring_costs(length, weight, cyclic)
    taps = np.where(taps > limit, np.inf, taps).astype(dtype)
    if np.isfinite(taps).sum() <= 2 * _WIDEST_SWEEP + 1:
        return lambda source, out: sweep(source, out, length, inner, taps, 1, False)
    lines = (-1, length, inner)
    return lambda source, out: _envelope(source.reshape(lines), out.reshape(lines), weight, cyclic)


@kernel
def _envelope(source: np.ndarray, out: np.ndarray, weight: float, cyclic: bool) -> None:
    """The lower envelope of parabolas along the middle axis, in time that no window affects."""
    length = source.shape[1]
    margin = length // 2 if cyclic else 0
    roots, heights, starts = np.empty((3, length + 2 * margin + 1))
    for outer, inner in np.ndindex(source.shape[0], source.shape[2]):
        lowest = source[outer, :, inner].min()
        if weight == 0 or np.isinf(lowest):
            out[outer, :, inner] = lowest
            continue
        top = -1
        for q in range(-margin, length + margin):
            height, start = np.float64(source[outer, q % length, inner]), -np.inf
            if height == np.inf:
                continue
            while top >= 0:
                start = ((height - heights[top]) / (weight * (q - roots[top])) + q + roots[top]) / 2
                if start > starts[top]:
                    break
                top, start = top - 1, -np.inf
            top += 1
            roots[top], heights[top], starts[top] = q, height, start
        for p in range(length - 1, -1, -1):
            while starts[top] > p:
                top -= 1
            out[outer, p, inner] = heights[top] + weight * (p - roots[top]) ** 2
