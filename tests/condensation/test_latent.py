import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel

from posewire import Tracker
from posewire.demo.motion import STRIDE_M
from posewire.demo.world import Scene, demo_scene
from posewire.estimation.gp import Kernel, Regressor, evidence, fit_kernel
from posewire.estimation.gplvm import gplvm

RNG = np.random.default_rng(0)
INPUTS, ASKED = RNG.uniform(-2, 2, (60, 2)), RNG.uniform(-3, 3, (20, 2))
TARGETS = np.column_stack([np.sin(2 * INPUTS[:, 0]), INPUTS[:, 1] ** 2 / 3]) + RNG.normal(
    0, 0.1, (60, 2)
)
TARGETS -= TARGETS.mean(0)
KERNEL = Kernel(np.array([0.7, 1.4]), 1.3, 0.02)


def test_mean_variance_and_evidence_match_scikit_learn():
    theirs = GaussianProcessRegressor(
        ConstantKernel(1.3) * RBF([0.7, 1.4]), alpha=0.02, optimizer=None
    ).fit(INPUTS, TARGETS)
    (mean, variance) = Regressor.fit(INPUTS, TARGETS, KERNEL).predict(ASKED)
    (their_mean, their_sigma) = theirs.predict(ASKED, return_std=True)
    np.testing.assert_allclose(mean, their_mean, atol=1e-8)
    np.testing.assert_allclose(variance, their_sigma[:, 0] ** 2, atol=1e-8)
    assert evidence(KERNEL, INPUTS, TARGETS)[0] == pytest.approx(theirs.log_marginal_likelihood())


def test_fitted_hyperparameters_match_scikit_learn():
    theirs = GaussianProcessRegressor(ConstantKernel() * RBF([1.0, 1.0]) + WhiteKernel(0.1)).fit(
        INPUTS, TARGETS
    )
    assert evidence(fit_kernel(INPUTS, TARGETS), INPUTS, TARGETS)[0] == pytest.approx(
        theirs.log_marginal_likelihood(), abs=1e-2
    )


def test_the_sparse_model_is_exact_when_every_point_induces():
    for sparse, exact in zip(
        Regressor.fit(INPUTS, TARGETS, KERNEL, INPUTS).predict(ASKED),
        Regressor.fit(INPUTS, TARGETS, KERNEL).predict(ASKED),
        strict=True,
    ):
        np.testing.assert_allclose(sparse, exact, atol=5e-3)


def test_the_gradient_in_the_inputs_is_right():
    slopes = approx_fprime(
        INPUTS.ravel(), lambda flat: evidence(KERNEL, flat.reshape(-1, 2), TARGETS)[0], 1e-6
    )
    np.testing.assert_allclose(evidence(KERNEL, INPUTS, TARGETS)[2].ravel(), slopes, atol=2e-2)


def test_gplvm_puts_a_curve_in_order():
    along = np.linspace(-1.5, 1.5, 40)
    data = np.column_stack([np.sin(along), np.cos(along), np.sin(2 * along)])
    start = (along + np.random.default_rng(0).normal(0, 0.15, 40))[:, None]
    assert (
        np.corrcoef(gplvm(data, start)[:, 0], along)[0, 1]
        > 0.995
        > np.corrcoef(start[:, 0], along)[0, 1]
    )


def test_a_walker_gains_a_gait_and_someone_standing_does_not():
    walker, waver = demo_scene().walkers[1], demo_scene().walkers[3]
    scene = Scene([walker, waver])
    tracker = Tracker({"condensation": {"dynamics": "gait"}})
    rows = []
    for now in np.arange(30, 110) / 30:
        standing, walking = sorted(
            tracker.update(scene.render(now)[0], now).people, key=lambda person: person.box[0]
        )
        assert standing.gait is None
        if now > 2:
            phase = walker.start + abs(walker.speed_m_s) * now / STRIDE_M
            rows.append(
                [
                    (walking.gait.heading_deg - np.degrees(walker.place(now)[1]) + 180) % 360 - 180,
                    (walking.gait.phase - phase + 0.5) % 1 - 0.5,
                    walking.gait.cadence_hz - abs(walker.speed_m_s) / STRIDE_M,
                ]
            )
    assert (np.median(np.abs(rows), 0) < [25, 0.1, 0.2]).all()
