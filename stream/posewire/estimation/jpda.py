"""Joint probabilistic data association: each person is updated by every measurement that may be
theirs, in proportion to its marginal probability over all assignments."""

import numpy as np

from posewire.core.compiled import kernel
from posewire.estimation.branches import FORBIDDEN, Branches
from posewire.estimation.clusters import cluster_labels
from posewire.estimation.nearest import with_births

_MOST_EXACT = 8  # measurements in a cluster
_MOVES_A_PAIR = 60


@kernel
def exact_marginals(ratios: np.ndarray) -> np.ndarray:
    """P(person i takes measurement j), where an assignment weighs the product of its `ratios`.

    Forward and backward sums over the sets of measurements taken, in O(people n 2^n).
    """
    people, count = ratios.shape
    before, after = np.zeros((people + 1, 1 << count)), np.ones((people + 1, 1 << count))
    before[0, 0], marginals = 1.0, np.zeros((people, count))
    for person, taken in np.ndindex(people, 1 << count):
        before[person + 1, taken] += before[person, taken]
        for m in range(count):
            if not taken >> m & 1:
                before[person + 1, taken | 1 << m] += before[person, taken] * ratios[person, m]
    for person in range(people - 1, -1, -1):
        for taken in range(1 << count):
            after[person, taken] = after[person + 1, taken]
            for m in range(count):
                if not taken >> m & 1:
                    rest = ratios[person, m] * after[person + 1, taken | 1 << m]
                    after[person, taken] += rest
                    marginals[person, m] += before[person, taken] * rest
    return marginals / after[0, 0]


@kernel
def sampled_marginals(ratios: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
    """The same by MCMC data association (Oh, Russell and Sastry 2009), one move a row of
    `uniforms`.

    A move picks a pair. If matched, it parts them; if not, it joins them, and their former
    partners go to each other. Every move is as likely to be proposed as its reverse.
    """
    people, count = ratios.shape
    persons, measurements = np.nonzero(ratios)
    has, owner = np.full(people, -1), np.full(count, -1)
    time_held, since, start = np.zeros((people, count)), np.zeros(people), len(uniforms) // 5
    for move in range(len(uniforms)):
        pair = int(uniforms[move, 0] * len(persons))
        i, m = persons[pair], measurements[pair]
        old, rival = has[i], owner[m]
        if old == m:
            odds, m, rival = 1 / ratios[i, m], -1, -1
        else:
            odds = (
                ratios[i, m]
                / (ratios[i, old] if old >= 0 else 1)
                / (ratios[rival, m] if rival >= 0 else 1)
            )
            odds *= ratios[rival, old] if old >= 0 and rival >= 0 else 1
        if uniforms[move, 1] < odds:
            now = max(move, start)
            for person in (i, rival):
                if person >= 0:
                    if has[person] >= 0:
                        time_held[person, has[person]] += now - max(since[person], start)
                        owner[has[person]] = -1
                    since[person] = now
            for person, taken in ((i, m), (rival, old)):
                if person >= 0:
                    has[person] = taken
                    if taken >= 0:
                        owner[taken] = person
    for person in range(people):
        if has[person] >= 0:
            time_held[person, has[person]] += len(uniforms) - max(since[person], start)
    return time_held / (len(uniforms) - start)


def decide(table: np.ndarray, gain: np.ndarray, expected: np.ndarray, serial: int) -> Branches:
    ratios = np.where(gain > FORBIDDEN, np.exp(np.maximum(gain, -50)), 0)
    shares = ratios / (1 + ratios)  # exact already, for a pair that stands alone
    persons, measurements = (np.ascontiguousarray(each) for each in np.nonzero(ratios))
    labels = cluster_labels(len(gain), persons, measurements)[persons]
    for label in np.flatnonzero(np.bincount(labels) > 1):
        block = np.ix_(
            np.unique(persons[labels == label]), np.unique(measurements[labels == label])
        )
        cluster = ratios[block]
        if cluster.shape[1] <= _MOST_EXACT:
            shares[block] = exact_marginals(cluster)
        else:
            moves = _MOVES_A_PAIR * np.count_nonzero(cluster)
            shares[block] = sampled_marginals(
                cluster, np.random.default_rng(serial).random((moves, 2))
            )
    return with_births(shares)


def warm_up() -> None:
    exact_marginals(np.ones((1, 1)))
    sampled_marginals(np.ones((1, 1)), np.zeros((5, 2)))
