from itertools import pairwise

import numpy as np

from posewire.runtime.budget import BudgetController, fair, ladder, work
from posewire.settings import Articulation, CustomModel, Settings

BEST, BUDGET_S = Settings().best_quality, 0.02
RUNGS = ladder(BEST)


def simulate(slowness, seconds, people=10):
    """`slowness(time)` scales a machine on which the best quality takes about 12 ms."""
    controller, rng, rungs, late = BudgetController(BEST), np.random.default_rng(0), [], []
    for now in np.arange(0, seconds, 1 / 30):
        quality = controller.quality
        unit_s = slowness(now) * 0.0011 * (1 - 0.05 * controller.quality.coarseness)
        crop_s = unit_s * work(quality, people) / min(people, quality.crops)
        needed_s = (
            min(people, quality.crops) * crop_s + slowness(now) * (0.002 + 1e-5 * quality.particles)
        ) * rng.lognormal(0, 0.06)
        controller.observe(now, BUDGET_S, needed_s, people, crop_s)
        rungs.append(RUNGS.index(quality))
        late.append(needed_s > BUDGET_S)
    return controller, np.array(rungs), np.array(late)


def test_with_time_to_spare_it_stays_at_the_best_and_no_higher():
    assert not simulate(lambda _: 0.3, 10)[1].any()


def test_it_reacts_within_a_few_frames_and_recovers_when_the_load_goes():
    controller, rungs, late = simulate(lambda now: 3 if 2 <= now < 8 else 0.7, 16)
    assert late[60] and late.sum() <= 8
    assert RUNGS[rungs[200]].particles < BEST.particles
    assert RUNGS[rungs[200]].coarseness > BEST.coarseness
    assert rungs[-1] == 0
    assert not controller.hopeless


def test_it_does_not_oscillate_at_any_steady_load():
    for slowness in np.linspace(1, 4, 13):
        assert (
            np.count_nonzero(np.diff(simulate(lambda _, factor=slowness: factor, 60)[1][150:])) <= 4
        )


def test_a_crowd_is_refreshed_three_times_a_second_even_at_the_lowest_quality():
    assert fair(RUNGS[-1], BEST, 30, 1 / 30).crops >= 3
    assert fair(RUNGS[-1], BEST, 2, 1 / 30) == RUNGS[-1]


def test_one_slow_frame_changes_nothing():
    assert not simulate(lambda now: 5 if 0.99 < now < 1.01 else 1, 3)[1].any()


def test_a_budget_that_cannot_be_met_ends_at_the_lowest_quality_and_is_known_to_be_hopeless():
    controller, rungs, _ = simulate(lambda _: 20, 5)
    assert rungs[-1] == len(RUNGS) - 1
    assert controller.hopeless


def test_quality_is_back_within_three_seconds_of_a_long_load_and_stays():
    _, rungs, _ = simulate(lambda now: 2.6 + 0.5 * np.sin(now) if now < 40 else 0.7, 50)
    assert rungs[39 * 30] and not rungs[43 * 30 :].any()


def test_every_rung_asks_for_less_than_the_one_above():
    best = Settings(
        articulation=Articulation(effort="best", model=CustomModel(path="a"))
    ).best_quality
    costs = [
        (work(each, 6), each.particles, each.flow, -each.detector_period_s) for each in ladder(best)
    ]
    assert all(np.all(np.less_equal(b, a)) and a != b for a, b in pairwise(costs))
    assert [each.effort for each in ladder(best)[::2]][:3] == ["best", "balanced", "fast"]
