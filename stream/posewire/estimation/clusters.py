"""Splits an association problem into parts that share nothing."""

import numpy as np

from posewire.core.compiled import kernel


@kernel
def cluster_labels(count: int, owners: np.ndarray, claims: np.ndarray) -> np.ndarray:
    """For each of `count` owners, the lowest owner that a chain of shared claims joins it to."""
    labels, order = np.arange(count), np.argsort(claims)
    for position in range(1, len(order)):
        if claims[order[position]] == claims[order[position - 1]]:
            first, second = owners[order[position]], owners[order[position - 1]]
            while labels[first] != first:
                first = labels[first]
            while labels[second] != second:
                second = labels[second]
            labels[max(first, second)] = min(first, second)
    for owner in range(count):
        labels[owner] = labels[labels[owner]]
    return labels
