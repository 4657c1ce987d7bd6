"""Global nearest neighbour: the one best assignment of this scan, never revised."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from posewire.estimation.branches import Branches


def with_births(shares: np.ndarray) -> Branches:
    """Every row goes on with its `shares`, and each measurement left over starts a track."""
    rows, count = shares.shape
    free = np.flatnonzero(shares.sum(0) < 0.5)
    parents = np.concatenate([np.arange(rows), np.full(len(free), -1)])
    return Branches(
        parents,
        np.vstack([shares, np.eye(count)[free]]),
        np.zeros(len(parents)),
        np.ones(len(parents), bool),
    )


def decide(table: np.ndarray, gain: np.ndarray, expected: np.ndarray, serial: int) -> Branches:
    shares = np.zeros_like(gain)
    shares[linear_sum_assignment(np.maximum(gain, 0), maximize=True)] = 1
    return with_births(shares * (gain > 0))
