import itertools

import numpy as np
import pytest

from posewire.association import hypotheses, merged
from posewire.association.hypotheses import HYPOTHESIS, Scan
from posewire.association.occlusion import depth_order
from posewire.association.stage import AssociationStage
from posewire.core.looks import describe
from posewire.core.messages import IDENTITY, Frame, Proposals
from posewire.core.validation import checked
from posewire.estimation import jpda, mht
from posewire.estimation.branches import FORBIDDEN
from posewire.estimation.min_cost_flow import cheapest_paths
from posewire.settings import Settings

METHODS = ["mht", "nearest", "jpda"]
RED, BLUE = (30, 30, 200), (200, 60, 30)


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
    count = len(boxes)
    return Scan(
        time_s,
        serial,
        boxes,
        np.full(count, 0.9),
        describe(np.zeros((9, 9, 3), np.uint8), boxes),
        np.ones(count),
        np.full(count, -1),
    )


def best_total_by_brute_force(table, scans):
    if not scans:
        return 0.0
    table, expected, best = table.copy(), np.full(len(table), 0.8), -np.inf
    hypotheses.predict(table, 0.1, IDENTITY)
    gain, count = hypotheses.gains(table, scans[0], expected), len(scans[0].boxes)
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
                expected,
                hypotheses.Branches(
                    parents, shares, np.zeros(len(parents)), np.ones(len(parents), bool)
                ),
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
        gain = hypotheses.gains(table, scan, expected)
        table = hypotheses.grow(
            table,
            scan,
            gain,
            expected,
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
    table = hypotheses.unverified(scan_of(0.0, 0, boxes[:1]))
    hypotheses.predict(table, 0.1, IDENTITY)
    pp, pv, vv = table["covariance"][0, 0]
    prior, noise = np.array([[pp, pv], [pv, vv]]), (100 * hypotheses.MEASUREMENT_NOISE[0]) ** 2
    taking = hypotheses.Branches(np.array([0]), np.ones((1, 1)), np.zeros(1), np.ones(1, bool))
    row = hypotheses.grow(
        table, scan_of(0.1, 1, boxes[1:]), np.ones((1, 1)), np.full(1, 0.9), taking
    )[0]
    posterior = np.linalg.inv(np.linalg.inv(prior) + np.diag([1 / noise, 0]))
    np.testing.assert_allclose([row["box"][0] - 120, row["velocity"][0]], posterior[0] * 4 / noise)
    np.testing.assert_allclose(row["covariance"][0], posterior.ravel()[[0, 1, 3]])


def follow(method, script, motion=IDENTITY):
    """`script` gives, for each tenth of a second, the visible people as (x, colour)."""
    stage = AssociationStage(
        checked({"association.method": method, "articulation.verify": False}, Settings)
    )
    shown = []
    for index, people in enumerate(script):
        image = np.full((240, 640, 3), 128, np.uint8)
        boxes = np.array([[x, 60, 40, 100] for x, _ in people], float).reshape(-1, 4)
        for x, colour in people:
            image[60:160, int(x) : int(x) + 40] = colour
        proposals = Proposals(
            index, motion, image[..., 0], boxes, np.full(len(boxes), 0.95), describe(image, boxes)
        )
        shown.append(
            {
                track.id: track
                for track in stage.step(Frame(index, index * 10**8, image), [proposals], []).people
                if track.shown
            }
        )
    return shown


@pytest.mark.parametrize("method", METHODS)
def test_people_who_cross_keep_their_ids(method):
    shown = follow(
        method,
        [[(100 + 8 * t, RED), (420 - 8 * t, BLUE)][: 1 if 17 < t < 23 else 2] for t in range(40)],
    )
    assert {who for frame in shown for who in frame} == {1, 2}
    assert shown[-1][1].box[0] > 380 > 140 > shown[-1][2].box[0]
    assert shown[-1][1].id_probability > 0.9


@pytest.mark.parametrize("method", METHODS)
def test_a_hidden_person_coasts_then_is_dropped_then_is_known_by_their_look(method):
    shown = follow(
        method,
        [[(100 + 3 * t, RED)] for t in range(20)] + [[]] * 30 + [[(500, RED), (200, BLUE)]] * 5,
    )
    assert shown[21][1].missed
    assert shown[21][1].box[0] == pytest.approx(163, abs=4)
    assert not shown[30]
    assert shown[-1][1].box[0] == pytest.approx(500, abs=5)
    assert shown[-1][2].box[0] == pytest.approx(200, abs=5)


def test_one_box_round_two_people_is_split_between_them():
    expected = np.array([[100.0, 60, 40, 100], [135, 50, 40, 100], [300, 60, 40, 100]])
    found = np.array([[302.0, 60, 40, 100], [104, 50, 77, 110]])
    boxes, sources, owners = merged.split(found, expected)
    assert (sources.tolist(), owners.tolist()) == ([0, 1, 1], [-1, 0, 1])
    np.testing.assert_allclose(boxes, [found[0], [104, 60, 40, 100], [141, 50, 40, 100]], atol=0.01)


@pytest.mark.parametrize("method", METHODS)
def test_someone_first_seen_again_in_part_gets_their_id_back(method):
    before, behind_a_door = [[(100 + t, RED)] for t in range(20)], [[]] * 15
    shown = follow(method, [*before, *behind_a_door, [(140, BLUE)], *[[(140, RED)]] * 15])
    assert shown[-1].keys() == {1}


@pytest.mark.parametrize("method", METHODS)
def test_a_box_between_two_people_is_not_a_third(method):
    pair = [(100, RED), (135, BLUE)]
    shown = follow(method, [pair] * 10 + [[(118, RED), *pair]] * 10)
    assert {who for frame in shown for who in frame} == {1, 2}


def test_tracks_are_carried_through_the_cameras_motion():
    shown = follow(
        "mht", [[(20 + 50 * t, RED)] for t in range(12)], np.array([[1.0, 0, 50], [0, 1, 0]])
    )
    assert all(frame.keys() == {1} for frame in shown)
    assert abs(shown[-1][1].velocity[0]) < 5


def test_the_person_whose_feet_are_lower_is_in_front():
    order, covered = depth_order(
        np.array([[0.0, 0, 40, 100], [20, 0, 40, 120], [200, 0, 40, 90]]), np.ones(3, bool), 480
    )
    assert order.tolist() == [1, 0, 2]
    assert covered.tolist() == [0.5, 0, 0]
