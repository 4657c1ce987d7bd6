"""Global nearest neighbour: the one best assignment of this scan, never revised."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from posewire.core.compiled import kernel
from posewire.estimation.branches import Branches


@kernel
def _extended(shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    rows, count = shares.shape
    parents, extended = np.empty(rows + count, np.int64), np.zeros((rows + count, count))
    for row in range(rows):
        parents[row] = row
    used = rows
    for m in range(count):
        taken = 0.0
        for row in range(rows):
            extended[row, m], taken = shares[row, m], taken + shares[row, m]
        if taken < 0.5:
            parents[used], extended[used, m], used = -1, 1.0, used + 1
    return parents[:used], extended[:used]


def with_births(shares: np.ndarray) -> Branches:
    """Every row goes on with its `shares`, and each measurement left over starts a track."""
    parents, shares = _extended(shares)
    return Branches(parents, shares, np.zeros(len(parents)), np.ones(len(parents), bool))


def decide(table: np.ndarray, gain: np.ndarray, expected: np.ndarray, serial: int) -> Branches:
    shares = np.zeros(gain.shape)
    best = linear_sum_assignment(np.maximum(gain, 0), maximize=True)
    shares[best] = gain[best] > 0
    return with_births(shares)
