"""Message passing on a tree, written once for both semirings.

With `summing` false, tables hold costs, and the operations are (min, +): a sweep is a generalized
distance transform. With it true they hold probabilities, under (+, x): a sweep is a convolution.
Tables are flat, in the order (scale, angle, y, x). Indices are unsigned where a loop must
vectorise, since numba checks signed ones for wrapping.
"""

from typing import NamedTuple

import numpy as np

from posewire.core.compiled import inlined, internal, kernel

_TILE = 2048  # elements: a tile's taps all run while it is in the first-level cache
_LONG_RUN = 120
# Numba would compile a function afresh for each plain integer that it is called with.
_UP, _DOWN = np.array([1, -1])
_TURNING, _SHIFTING, _EVERY_AXIS = np.array([(0, 2), (2, 4), (0, 4)])  # ranges of axes


class Model(NamedTuple):
    """A tree in one semiring. Each array has a row for each part, which describes its edge."""

    parents: np.ndarray
    links: np.ndarray  # (parts, 2, links, 3): layer, dy, dx of its own anchors, then its parent's
    factors: np.ndarray  # (parts, 2, links): what each link costs, or weighs
    taps: np.ndarray  # (parts, 4, steps): the same for each step of the spring along each axis
    shape: np.ndarray
    summing: bool


@inlined
def _nothing(summing: bool) -> float:
    return 0.0 if summing else np.inf


@inlined
def _clear(out: np.ndarray, low: int, high: int, summing: bool) -> None:
    value = _nothing(summing)
    for i in range(np.uint64(low), np.uint64(high)):
        out[i] = value


@inlined
def _add_run(
    out: np.ndarray, source: np.ndarray, low: int, high: int, shift: int, tap: float, summing: bool
) -> None:
    at, start, count = np.uint64(low), np.uint64(low + shift), np.uint64(max(0, high - low))
    if summing:
        for i in range(count):
            out[at + i] += source[start + i] * tap
    else:
        for i in range(count):
            old, new = out[at + i], source[start + i] + tap
            out[at + i] = new if new < old else old


@inlined
def _add_masked_run(
    out: np.ndarray,
    source: np.ndarray,
    low: int,
    high: int,
    shift: int,
    tap: float,
    masks: np.ndarray,
    first: int,
    summing: bool,
) -> None:
    """The same across the ends of short rows, with a mask that undoes what wrapped round."""
    at, start, count = np.uint64(low), np.uint64(low + shift), np.uint64(max(0, high - low))
    mask = np.uint64(first)
    if summing:
        for i in range(count):
            out[at + i] += source[start + i] * tap * masks[mask + i]
    else:
        for i in range(count):
            old, new = out[at + i], source[start + i] + tap + masks[mask + i]
            out[at + i] = new if new < old else old


@internal
def _row_masks(
    like: np.ndarray, length: int, inner: int, span: int, reach: int, summing: bool
) -> np.ndarray:
    """For each step from -reach to reach, which of `span` elements stay within their row."""
    masks = np.empty((2 * reach + 1) * span, like.dtype)
    _clear(masks, 0, len(masks), summing)
    for step in range(-reach, reach + 1):
        for row in range((step + reach) * span, (step + reach + 1) * span, length * inner):
            for i in range(row + max(0, -step) * inner, row + min(length, length - step) * inner):
                masks[np.uint64(i)] = 1.0 if summing else 0.0
    return masks


@kernel
def sweep(
    source: np.ndarray,
    out: np.ndarray,
    length: int,
    inner: int,
    taps: np.ndarray,
    direction: int,
    summing: bool,
) -> None:
    """out[p] = the semiring's sum over steps k of source[p + k] times taps[middle + direction k],
    along an axis of `length` cells that lie `inner` elements apart."""
    block, size, middle, nothing = length * inner, len(source), len(taps) // 2, _nothing(summing)
    reach = min(middle, length - 1)
    while reach and taps[middle + reach] == nothing and taps[middle - reach] == nothing:
        reach -= 1
    if block >= _LONG_RUN:
        for base in range(0, size, block):
            for low in range(base, base + block, _TILE):
                high = min(low + _TILE, base + block)
                _clear(out, low, high, summing)
                for step in range(-reach, reach + 1):
                    tap, shift = taps[middle + direction * step], step * inner
                    if tap != nothing:
                        _add_run(
                            out,
                            source,
                            max(low, base - shift),
                            min(high, base + block - shift),
                            shift,
                            tap,
                            summing,
                        )
        return
    span = min(size, block * (_TILE // 2 // block))
    masks = _row_masks(source, length, inner, span, reach, summing)
    for base in range(0, size, span):
        _clear(out, base, min(base + span, size), summing)
        for step in range(-reach, reach + 1):
            tap, shift = taps[middle + direction * step], step * inner
            if tap != nothing:
                low, high = max(base, -shift), min(base + span, size, size - shift)
                _add_masked_run(
                    out,
                    source,
                    low,
                    high,
                    shift,
                    tap,
                    masks,
                    (step + reach) * span + low - base,
                    summing,
                )


@internal
def _carry(
    source: np.ndarray,
    out: np.ndarray,
    links: np.ndarray,
    factors: np.ndarray,
    direction: int,
    shape: np.ndarray,
    masks: np.ndarray,
    summing: bool,
) -> None:
    """Move a table from parts' positions to their anchors' (direction 1), or back (-1)."""
    width, plane = shape[3], shape[2] * shape[3]
    span = len(masks) // (2 * width - 1)
    _clear(out, 0, len(out), summing)
    for link in range(len(links)):
        if factors[link] == _nothing(summing):
            break
        base = links[link, 0] * plane
        down = -direction * links[link, 1]
        across = -direction * links[link, 2]
        shift = down * width + across
        if abs(across) < width:
            for start in range(base, base + plane, span):
                low = max(start, base - shift)
                high = min(start + span, base + plane, base + plane - shift)
                _add_masked_run(
                    out,
                    source,
                    low,
                    high,
                    shift,
                    factors[link],
                    masks,
                    (across + width - 1) * span + low - start,
                    summing,
                )


@kernel
def _spring(
    table: np.ndarray,
    spare: np.ndarray,
    taps: np.ndarray,
    direction: int,
    shape: np.ndarray,
    summing: bool,
    axes: np.ndarray,
) -> np.ndarray:
    """Sweep a range of the axes of `table`. Returns whichever row of `spare` holds the result."""
    inner, turn = len(table), 0
    for axis in range(axes[1]):
        inner //= shape[axis]
        if shape[axis] > 1 and axis >= axes[0]:
            sweep(table, spare[turn], shape[axis], inner, taps[axis], direction, summing)
            table, turn = spare[turn], 1 - turn
    return table


@inlined
def _absorb(table: np.ndarray, message: np.ndarray, summing: bool) -> None:
    if summing:
        total = np.float32(1e-37)
        for i in range(len(table)):
            table[i] *= message[i]
            total += table[i]
        for i in range(len(table)):
            table[i] *= np.float32(1) / total
    else:
        for i in range(len(table)):
            table[i] += message[i]


@inlined
def _copy(out: np.ndarray, source: np.ndarray) -> None:
    for i in range(len(out)):  # numba's slice assignment divides for every element
        out[i] = source[i]


@inlined
def _plane_masks(like: np.ndarray, shape: np.ndarray, summing: bool) -> np.ndarray:
    width = shape[3]
    return _row_masks(
        like, width, 1, width * min(shape[2], max(1, 512 // width)), width - 1, summing
    )


@kernel
def collect(unaries: np.ndarray, model: Model, tables: np.ndarray) -> None:
    """Leaves to root. Fills `tables` with, for each part: its subtree's belief, that belief at
    its anchor, its message to its parent, and that message swept over only scale and angle."""
    parents, links, factors, taps, shape, summing = model
    beliefs, anchored, messages, turned = tables[0], tables[1], tables[2], tables[3]
    masks = _plane_masks(unaries, shape, summing)
    spare = np.empty((2, unaries.shape[1]), unaries.dtype)
    for part in range(len(parents)):
        _copy(beliefs[part], unaries[part])
    for part in range(len(parents) - 1, 0, -1):
        _carry(
            beliefs[part],
            anchored[part],
            links[part, 0],
            factors[part, 0],
            _UP,
            shape,
            masks,
            summing,
        )
        _copy(
            turned[part], _spring(anchored[part], spare, taps[part], _UP, shape, summing, _TURNING)
        )
        stretched = _spring(turned[part], spare, taps[part], _UP, shape, summing, _SHIFTING)
        _carry(
            stretched,
            messages[part],
            links[part, 1],
            factors[part, 1],
            _DOWN,
            shape,
            masks,
            summing,
        )
        _absorb(beliefs[parents[part]], messages[part], summing)


@kernel
def distribute(unaries: np.ndarray, model: Model, tables: np.ndarray) -> np.ndarray:
    """Root to leaves, after `collect`. Returns every part's marginal."""
    parents, links, factors, taps, shape, summing = model
    marginals, messages = unaries.copy(), tables[2]
    masks = _plane_masks(unaries, shape, summing)
    spare = np.empty((4, unaries.shape[1]), unaries.dtype)
    others, moved = spare[2], spare[3]
    for parent in range(len(parents)):
        for part in range(parent + 1, len(parents)):
            if parents[part] != parent:
                continue
            _copy(others, marginals[parent])  # holds the messages of earlier siblings already
            for sibling in range(part + 1, len(parents)):
                if parents[sibling] == parent:
                    _absorb(others, messages[sibling], summing)
            _carry(others, moved, links[part, 1], factors[part, 1], _UP, shape, masks, summing)
            stretched = _spring(moved, spare, taps[part], _DOWN, shape, summing, _EVERY_AXIS)
            _carry(
                stretched, others, links[part, 0], factors[part, 0], _DOWN, shape, masks, summing
            )
            _absorb(marginals[part], others, summing)
            _absorb(marginals[parent], messages[part], summing)
    return marginals
