"""A detector often draws one box round two people. Given to either, it drags them on to the other
and their ids change places; so it is split, and serves both."""

import numpy as np

from posewire.core.boxes import overlaps
from posewire.core.compiled import kernel

_TOUCHED = 0.5  # the share of someone's box that must lie within the one round both
_OWN = 0.6  # the overlap at which another box is theirs alone
_FITS, _BETTER = 0.6, 0.08  # the overlap with the hull of the two, and its lead over either's


@kernel
def _hull(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    low = np.minimum(first[:2], second[:2])
    high = np.maximum(first[:2] + first[2:], second[:2] + second[2:])
    return np.concatenate((low, high - low))


@kernel
def _moved_to_fit(own: np.ndarray, hull: np.ndarray, found: np.ndarray) -> np.ndarray:
    """An edge of the hull that is theirs tells where they are; one far from them tells nothing."""
    moved = own.copy()
    for axis in range(2):
        low_gap = own[axis] - hull[axis]
        high_gap = hull[axis] + hull[axis + 2] - own[axis] - own[axis + 2]
        share = (low_gap + 1e-3) / (low_gap + high_gap + 2e-3)
        moved[axis] += found[axis] - hull[axis] + share * (found[axis + 2] - hull[axis + 2])
    return moved


@kernel
def split(found: np.ndarray, expected: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The boxes after splitting; for each, the index that it came from in `found`, and the index
    of its person in `expected`, or -1 where it was left whole."""
    union, inside = overlaps(expected, found)
    boxes, count = np.empty((2 * len(found), 4)), 0
    sources, owners = np.empty(len(boxes), np.int64), np.full(len(boxes), -1)
    served = np.zeros(len(expected), np.bool_)
    for m in range(len(found)):
        within = np.flatnonzero((inside[:, m] > _TOUCHED) & ~served)
        best, pair = _FITS, (-1, -1)
        for i in within:
            best = max(best, union[i, m] + _BETTER)
        for i in within:
            for j in within[within > i]:
                fit = overlaps(_hull(expected[i], expected[j])[None], found[m][None])[0][0, 0]
                if fit > best:
                    best, pair = fit, (int(i), int(j))
        if pair[0] < 0:
            boxes[count], sources[count] = found[m], m
            count += 1
            continue
        hull = _hull(expected[pair[0]], expected[pair[1]])
        for person in pair:
            served[person] = True
            if union[person].max() < _OWN or union[person].argmax() == m:
                boxes[count] = _moved_to_fit(expected[person], hull, found[m])
                sources[count], owners[count] = m, person
                count += 1
    return boxes[:count], sources[:count], owners[:count]
