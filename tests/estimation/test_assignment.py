import itertools

import numpy as np
import pytest

from posewire.association import hypotheses
from posewire.association.hypotheses import HYPOTHESIS, Scan
from posewire.core.messages import IDENTITY
from posewire.estimation import jpda, mht
from posewire.estimation.branches import FORBIDDEN, Branches
from posewire.estimation.min_cost_flow import cheapest_paths


def assignments(people, measurements):
    """Every way to give each person one measurement of their own, or none (-1)."""
    for taken in itertools.product(range(-1, measurements), repeat=people):
        if len({m for m in taken if m >= 0}) == sum(m >= 0 for m in taken):
            yield taken


def enumerated_marginals(ratios):
    totals = np.zeros((len(ratios), ratios.shape[1] + 1))
    for taken in assignments(*ratios.shape):
        totals[np.arange(len(ratios)), taken] += np.prod(
            [ratios[i, m] for i, m in enumerate(taken) if m >= 0]
        )
    return totals[:, :-1] / totals[0].sum()


@pytest.mark.parametrize("seed", range(8))
def test_jpda_and_mcmc_marginals_match_enumeration(seed):
    rng = np.random.default_rng(seed)
    ratios = np.exp(rng.normal(0, 1.5, rng.integers(2, 5, 2)))
    ratios[1:][rng.random(ratios[1:].shape) < 0.25] = 0
    np.testing.assert_allclose(
        jpda.exact_marginals(ratios), enumerated_marginals(ratios), atol=1e-12
    )
    np.testing.assert_allclose(
        jpda.sampled_marginals(ratios, rng.random((400_000, 2))),
        enumerated_marginals(ratios),
        atol=0.02,
    )


def scan_of(time_s, serial, boxes):
    return Scan(time_s, serial, boxes, np.ones(len(boxes)), np.full(len(boxes), -1))


def best_total_by_brute_force(table, scans):
    if not scans:
        return 0.0
    table, expected, best = table.copy(), np.full(len(table), 0.8), -np.inf
    hypotheses.predict(table, 0.1, IDENTITY)
    gain, count = hypotheses.gains(table, scans[0], expected, -np.inf), len(scans[0].boxes)
    for taken, *founds in itertools.product(
        assignments(len(table), count), *[(False, True)] * count
    ):
        if all(gain[row, m] > FORBIDDEN for row, m in enumerate(taken) if m >= 0):
            free = [m for m in range(count) if m not in taken and founds[m]]  # the rest are clutter
            parents = np.array([*range(len(table)), *[-1] * len(free)], int)
            shares = np.eye(count + 1)[[*taken, *free], :count].copy()
            grown = hypotheses.grow(
                table,
                scans[0],
                gain,
                Branches(parents, shares, np.zeros(len(parents)), np.ones(len(parents), bool)),
            )
            best = max(
                best,
                sum(gain[row, m] for row, m in enumerate(taken) if m >= 0)
                + len(table) * np.log(0.2)
                + best_total_by_brute_force(grown, scans[1:]),
            )
    return best


@pytest.mark.parametrize("seed", range(10))
def test_unpruned_mht_finds_the_brute_force_optimum(seed):
    rng, table = np.random.default_rng(seed), np.zeros(0, HYPOTHESIS)
    scans = [
        scan_of(0.1 * step, 2 * step, rng.normal([100, 50, 40, 100], [25, 8, 4, 8], (2, 4)))
        for step in range(4)
    ]
    for scan in scans:
        hypotheses.predict(table, 0.1, IDENTITY)
        expected = np.full(len(table), 0.8)
        gain = hypotheses.gains(table, scan, expected, -np.inf)
        table = hypotheses.grow(
            table,
            scan,
            gain,
            mht.decide(
                table, gain, expected, scan.serial, mht.Pruning(10**6, np.inf, np.inf, 0.0, 10**9)
            ),
        )
    assert table["score"][table["answer"]].sum() == pytest.approx(
        best_total_by_brute_force(table[:0], scans), abs=1e-4
    )


@pytest.mark.parametrize("seed", range(10))
def test_flow_finds_the_brute_force_optimum(seed):
    rng = np.random.default_rng(seed)
    costs = rng.normal(-2, 3, 5)
    links = {
        pair: rng.normal(1, 2) for pair in itertools.combinations(range(5), 2) if rng.random() < 0.6
    }

    def total(nodes, used):
        return (
            costs[list(nodes)].sum()
            + sum(links[link] for link in used)
            + 3.0 * (len(nodes) - len(used))
        )

    def subsets(items):
        return itertools.chain.from_iterable(
            itertools.combinations(items, size) for size in range(len(items) + 1)
        )

    best = min(
        total(nodes, used)
        for nodes in subsets(range(5))
        for used in subsets([link for link in links if set(link) <= set(nodes)])
        if len({a for a, _ in used}) == len({b for _, b in used}) == len(used)
    )
    paths = cheapest_paths(costs, 3.0, links)
    assert total(
        [node for path in paths for node in path],
        [link for path in paths for link in itertools.pairwise(path)],
    ) == pytest.approx(best)


def test_the_box_filter_is_a_kalman_filter():
    boxes = np.array([[100.0, 50, 40, 100], [104, 50, 40, 100]])
    birth = Branches(np.array([-1]), np.ones((1, 1)), np.zeros(1), np.ones(1, bool))
    table = hypotheses.grow(
        np.zeros(0, HYPOTHESIS), scan_of(0.0, 0, boxes[:1]), np.zeros((0, 1)), birth
    )
    hypotheses.predict(table, 0.1, IDENTITY)
    pp, pv, vv = table["covariance"][0, 0]
    prior, noise = np.array([[pp, pv], [pv, vv]]), (100 * hypotheses.MEASUREMENT_NOISE[0]) ** 2
    taking = Branches(np.array([0]), np.ones((1, 1)), np.zeros(1), np.ones(1, bool))
    row = hypotheses.grow(table, scan_of(0.1, 1, boxes[1:]), np.ones((1, 1)), taking)[0]
    posterior = np.linalg.inv(np.linalg.inv(prior) + np.diag([1 / noise, 0]))
    np.testing.assert_allclose([row["box"][0] - 120, row["velocity"][0]], posterior[0] * 4 / noise)
    np.testing.assert_allclose(row["covariance"][0], posterior.ravel()[[0, 1, 3]])
