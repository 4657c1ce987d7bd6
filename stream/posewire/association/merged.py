"""A detector often draws one box round two people. Given to either, it drags them on to the other
and their ids change places; so it is split, and serves both."""

from itertools import combinations

import numpy as np

from posewire.core.boxes import hull, overlap, overlaps, stacked

_TOUCHED = 0.5  # the share of someone's box that must lie within the one round both
_OWN = 0.6  # the overlap at which another box is theirs alone
_FITS, _BETTER = 0.6, 0.08  # the overlap with the hull of the two, and its lead over either's


def _moved_to_fit(own: np.ndarray, both: np.ndarray, found: np.ndarray) -> np.ndarray:
    """An edge of the hull that is theirs tells where they are; one far from them tells nothing."""
    moved = own.copy()
    for axis in range(2):
        low_gap = own[axis] - both[axis]
        high_gap = both[axis] + both[axis + 2] - own[axis] - own[axis + 2]
        share = (low_gap + 1e-3) / (low_gap + high_gap + 2e-3)
        moved[axis] += found[axis] - both[axis] + share * (found[axis + 2] - both[axis + 2])
    return moved


def split(found: np.ndarray, expected: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The boxes after splitting; for each, the index that it came from in `found`, and the index
    of its person in `expected`, or -1 where it was left whole."""
    union, inside = overlaps(expected, found)
    pieces, served = [[(box, m, -1)] for m, box in enumerate(found)], set[int]()
    for m in np.flatnonzero((inside > _TOUCHED).sum(0) > 1).tolist():
        within = [i for i in np.flatnonzero(inside[:, m] > _TOUCHED).tolist() if i not in served]
        hulls = {(i, j): hull(expected[i], expected[j]) for i, j in combinations(within, 2)}
        fits = {pair: overlap(both, found[m])[0] for pair, both in hulls.items()}
        if fits and max(fits.values()) > max(_FITS, union[within, m].max() + _BETTER):
            served.update(pair := max(fits, key=fits.__getitem__))
            pieces[m] = [
                (_moved_to_fit(expected[person], hulls[pair], found[m]), m, person)
                for person in pair
                if union[person].max() < _OWN or union[person].argmax() == m
            ]
    kept = [piece for own in pieces for piece in own]
    sources, owners = np.array([piece[1:] for piece in kept], int).reshape(-1, 2).T
    return stacked([piece[0] for piece in kept]), sources, owners
