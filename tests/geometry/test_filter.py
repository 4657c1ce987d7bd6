"""The filter's parts, against brute force."""

import numpy as np
import pytest
from scipy.linalg import block_diag
from scipy.stats import multivariate_normal

from posewire.geometry import floor, pace, standing
from posewire.geometry.shared_filter import SharedFilter

STATION = standing.Station(np.array([1.0, -2.0]), 0.4, 1.5)
PERSON = np.array([[6, 1.2, 0.3, -0.8, 1.6, 0.02]])
SHARED = np.array([0.02, -0.01, 0.05, 0.03, 0.0, 1.0, 0.2, 0.3])


def slopes(function, at):
    steps = 1e-6 * np.eye(at.size).reshape(-1, *at.shape)
    return np.stack([(function(at + step) - function(at - step))[0] / 2e-6 for step in steps], 1)


def test_the_jacobians_are_the_models_slopes():
    _, by_person, by_shared = standing.expected(PERSON, SHARED, STATION)
    numeric = slopes(lambda person: standing.expected(person, SHARED, STATION)[0], PERSON)
    np.testing.assert_allclose(by_person[0], numeric, atol=1e-6)
    numeric = slopes(lambda shared: standing.expected(PERSON, shared, STATION)[0], SHARED)
    np.testing.assert_allclose(by_shared[0], numeric, atol=1e-6)

    def step(person, shared):
        return standing.stepped(person, shared, 0.01, 0.04, carried=True)

    _, by_person, by_shared, _ = step(PERSON, SHARED)
    np.testing.assert_allclose(
        by_person[0], slopes(lambda each: step(each, SHARED)[0], PERSON), atol=1e-4
    )
    np.testing.assert_allclose(
        by_shared[0, :2], slopes(lambda each: step(PERSON, each)[0], SHARED)[:2], atol=1e-3
    )


def test_the_proportion_below_the_horizon_says_nothing_of_range():
    by_person = standing.expected(PERSON, SHARED, STATION)[1]
    sigmas = np.array([[0.01, 0.02, 0.005]])
    unmixing = standing.unmixing(by_person, sigmas)[0]
    outwards = PERSON[0, :2] - STATION.place
    assert (unmixing @ by_person[0])[2, :2] @ outwards == pytest.approx(0, abs=1e-9)
    np.testing.assert_allclose(
        unmixing @ np.diag(sigmas[0] ** 2) @ unmixing.T, np.eye(3), atol=1e-9
    )


def test_the_two_stage_filter_is_the_joint_kalman_filter():
    rng, count, size, variances = np.random.default_rng(0), 3, 2, np.array([0.5, 2.0])
    rows, staged = np.arange(count), SharedFilter(size, variances)
    staged.select([-1] * count)
    staged.start(rows, np.ones((count, size)), np.ones((count, size)))
    mean, covariance = (
        np.r_[np.ones(count * size), 0, 0],
        np.diag([1] * count * size + [*variances]),
    )
    for _ in range(5):
        by_member, by_shared = rng.normal(size=(2, count, size, size))
        means = staged.applied(rows, by_member, by_shared)
        staged.move_members(means, by_member, by_shared, 0.1 * np.eye(size))
        step = block_diag(*by_member, np.eye(2))
        step[:-2, -2:] = by_shared.reshape(-1, 2)
        mean = step @ mean
        covariance = step @ covariance @ step.T + np.diag([0.1] * count * size + [0, 0])

        by_member, by_shared = rng.normal(size=(2, count, 1, size))
        values = rng.normal(size=(count, 1))
        staged.correct(rows, values, by_member, by_shared, np.ones(count, bool))
        seen = np.hstack([block_diag(*by_member), by_shared[:, 0]])
        gain = covariance @ seen.T @ np.linalg.inv(seen @ covariance @ seen.T + np.eye(count))
        mean, covariance = (
            mean + gain @ (values[:, 0] - seen @ mean),
            covariance - gain @ seen @ covariance,
        )
    np.testing.assert_allclose(np.r_[staged.means.ravel(), staged.shared], mean, atol=1e-8)

    staged.drift(kept := np.array([0.9, 0.5]), variances)
    step = block_diag(np.eye(count * size), np.diag(kept))
    covariance = step @ covariance @ step.T + np.diag(
        [0] * count * size + [*(1 - kept**2) * variances]
    )
    own_and_shared = staged.spread(rows[:1], np.eye(4, 2), np.eye(4, 2, -2))[0]
    np.testing.assert_allclose(own_and_shared, covariance[np.ix_(*[[0, 1, -2, -1]] * 2)], atol=1e-8)


def test_the_likeliest_velocity_is_the_mean_under_the_mixture():
    grid = np.stack(np.meshgrid(*[np.arange(-4, 4, 0.02)] * 2), -1).reshape(-1, 2)
    velocity, covariance = np.array([0.4, 0.3]), np.array([[0.3, 0.05], [0.05, 0.04]])
    gaussian = multivariate_normal([0, 0], standing.SPEED_SIGMA**2).pdf(grid)
    headings = np.linspace(0, 2 * np.pi, 16, endpoint=False)
    ring = pace.WALKING_M_S * np.c_[np.cos(headings), np.sin(headings)]
    mixture = (
        pace.OTHER * gaussian * np.exp(-(grid**2).sum(1) / (2 * pace.RUNNING_SIGMA**2))
        + pace.STANDING * multivariate_normal([0, 0], pace.STANDING_SIGMA**2).pdf(grid)
        + pace.WALKING
        * np.mean([multivariate_normal(each, pace.WALKING_SIGMA**2).pdf(grid) for each in ring], 0)
    )
    weights = multivariate_normal(velocity, covariance).pdf(grid) * mixture / gaussian
    np.testing.assert_allclose(
        pace.likeliest(velocity[None], covariance[None], np.zeros((1, 2)))[0],
        weights @ grid / weights.sum(),
        atol=1e-3,
    )


def test_a_surveyed_floor_is_flat_until_people_plainly_say_otherwise():
    prior = floor.prior(2.0, measured=True, posed=True, moves=False)
    covariance = np.diag(prior.variances)
    covariance[:2, :2] = np.radians(0.3) ** 2 * np.eye(2)
    for slope_deg, kept in ((0.3, 0.03), (3, 1)):
        shared = np.radians(slope_deg) * np.eye(standing.SHARED_SIZE)[0]
        assert floor.perhaps_flat(shared, covariance, prior)[0][0] / shared[0] == pytest.approx(
            kept, abs=0.03
        )
