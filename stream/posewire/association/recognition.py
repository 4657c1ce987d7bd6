"""Knowing someone again when they come back."""

from collections.abc import Iterator

import numpy as np

from posewire.association.hypotheses import Scan, gains, outlines

_YOUNG_S = 4.0
# Clear sightings: enough to take back a published id, and too few to match by chance.
_FEWEST_LOOKS, _MOST_LOOKS = 4, 12


def best_pairs(claims: np.ndarray) -> Iterator[tuple[int, int]]:
    """Rows and columns of positive claims, greatest first, each at most once."""
    while claims.size and claims.max() > 0:
        row, column = divmod(int(claims.argmax()), claims.shape[1])
        claims[row], claims[:, column] = 0, 0
        yield row, column


def returns(rows: np.ndarray, published: np.ndarray, time_s: float) -> list[tuple[int, int]]:
    """Pairs of a young track and the lost one whose person it is. Someone who comes round a door
    is first seen in part, so a few frames' look tells what the first could not."""
    young = (time_s - rows["born_s"] < _YOUNG_S) & (rows["hits"] > 1)
    young &= (rows["look_weight"] <= _MOST_LOOKS) & (
        (rows["look_weight"] >= _FEWEST_LOOKS) | ~published
    )
    gone = published & (rows["seen_s"] < rows["born_s"][young].max(initial=-np.inf))
    if not gone.any():
        return []
    new, lost, ones = rows[young], rows[gone], np.ones(np.count_nonzero(young))
    scan = Scan(time_s, 0, outlines(new), ones, new["look"].copy(), ones, np.full(len(new), -1))
    claims = gains(lost, scan, np.full(len(lost), 0.5))
    claims *= lost["seen_s"][:, None] < new["born_s"]
    claims[:, np.isin(new["track"], lost["track"])] = 0
    return [(int(new["track"][m]), int(lost["track"][row])) for row, m in best_pairs(claims)]
