"""The body's geometry and kernels, against closed forms and plain versions."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from scipy.special import softmax
from scipy.stats import multivariate_t

from posewire.condensation.body import bones as body
from posewire.condensation.body.bones import BONES, PAIRS, STANDARD_M, TO_BONES, unit
from posewire.condensation.body.build import Build
from posewire.condensation.body.limits import constrain
from posewire.condensation.body.regressor import INPUTS, MIXTURE, READINGS, Regressor
from posewire.condensation.body.sampling import NORMALS, advance, closeness
from posewire.condensation.body.sight import FEATURES, across_the_picture, sight_of_person
from posewire.core import fitted
from posewire.core.angles import ANGLE_NAMES
from posewire.core.skeleton import HIPS
from posewire.demo.motion import walking
from tests.condensation.figures import LENS, SIZE, seen, squatting, standard


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_bones_and_joints_are_inverses(rng):
    bones = rng.normal(size=(20, BONES, 3))
    joints = body.joints_of(bones)
    np.testing.assert_allclose(TO_BONES @ joints, bones, atol=1e-7)
    np.testing.assert_allclose(joints[:, HIPS].mean(1), 0, atol=1e-7)


def test_angles_are_the_same_from_every_side():
    pose = squatting(1)
    for turn in Rotation.random(5, random_state=0):
        angles = dict(
            zip(ANGLE_NAMES, body.angles_deg(unit(TO_BONES @ turn.apply(pose))), strict=True)
        )
        assert angles["left_knee"] == pytest.approx(90 + np.degrees(0.35))
        assert angles["right_hip"] == pytest.approx(90 + np.degrees(np.arctan(0.5)))
    straight = body.angles_deg(unit(TO_BONES @ squatting(0)))
    np.testing.assert_allclose(straight[4:], 0, atol=0.01)


def test_a_sight_does_not_depend_on_where_the_camera_points():
    pose, ahead = standard(walking(0.2)), np.array([0, 5.0, 0])
    centred = sight_of_person(seen(pose, ahead), LENS, SIZE)
    pan = Rotation.from_euler("z", 22, degrees=True)
    aside = sight_of_person(seen(pan.apply(pose), pan.apply(ahead)), LENS, SIZE)
    np.testing.assert_allclose(aside.points[:, :2], centred.points[:, :2], atol=5e-4)
    np.testing.assert_allclose(aside.axes, pan.apply(centred.axes), atol=5e-3)


def test_the_true_body_projects_onto_its_joints_even_from_close_by():
    pose = standard(squatting(0.8))
    sight = sight_of_person(seen(pose, (0.4, 2.2, 0)), LENS, SIZE)
    directions = unit(TO_BONES @ pose) @ sight.axes.T
    across, _ = across_the_picture(sight, directions, STANDARD_M)
    np.testing.assert_allclose(across, directions[:, ::2], atol=1e-3)


def test_limits_hold_for_any_state_and_spare_real_poses(rng):
    cosines, standing = fitted.load("body")["cosines"], unit(TO_BONES @ squatting(0))
    states = rng.normal(size=(PAIRS, 500, 6))
    constrain(states, standing, cosines)
    np.testing.assert_allclose(np.linalg.norm(states.reshape(-1, 3), axis=1), 1)
    between = (states[..., :3] * states[..., 3:]).sum(2)
    assert (between >= cosines[:, :1] - 1e-9).all() and (between <= cosines[:, 1:] + 1e-9).all()
    for pose in (squatting(1), *map(walking, np.arange(0, 1, 0.1))):
        directions = unit(TO_BONES @ standard(pose))
        kept = directions.copy()
        constrain(kept.reshape(PAIRS, 1, 6), directions, cosines)
        np.testing.assert_allclose(kept, directions, atol=1e-5)


@pytest.mark.parametrize("turn", list(Rotation.random(3, random_state=1)))
def test_a_knee_bent_backwards_is_straightened(turn):
    directions = unit(TO_BONES @ squatting(0))
    directions[body.SHINS] = np.sin(0.7), 0, -np.cos(0.7)  # the feet swing forward
    directions = np.ascontiguousarray(turn.apply(directions))
    constrain(directions.reshape(PAIRS, 1, 6), directions, fitted.load("body")["cosines"])
    assert body.angles_deg(directions)[-2:].max() < 2


def two_readings(states, step_variance, weights, rng):
    """Advance within a mixture whose readings lie at -0.6 and 0.6 in depth."""
    means = np.zeros((PAIRS, 2, 6))
    means[:, :, 1] = -0.6, 0.6
    diffusion, variances = np.full((BONES, 1), step_variance), np.full(means.shape, 0.01)
    uniforms, weights = rng.random((*states.shape[:2], 3)), np.tile(weights, (PAIRS, 1))
    drift = np.zeros((PAIRS, 6))
    advance(states, drift, diffusion, np.ones(1), means, variances, weights, uniforms, NORMALS)
    return states[..., 1].ravel()


def test_both_readings_stay_alive_in_their_shares_until_one_is_ruled_out(rng):
    states = np.zeros((PAIRS, 600, 6))
    first = two_readings(states, 100.0, [0.3, 0.7], rng).copy()
    for _ in range(100):
        depths = two_readings(states, 0.002, [0.3, 0.7], rng)
    assert np.mean(depths > 0) == pytest.approx(0.7, abs=0.03)
    assert np.mean((depths > 0) == (first > 0)) > 0.99
    assert (np.abs(depths).mean(), np.abs(depths).std()) == pytest.approx((0.6, 0.1), abs=0.01)
    for _ in range(30):
        depths = two_readings(states, 0.002, [1.0, 0.0], rng)
    assert np.mean(depths < 0) > 0.99


def test_closeness_is_a_student_density_across_the_picture(rng):
    states, targets = rng.normal(size=(PAIRS, 5, 6)), rng.normal(size=(BONES, 3))
    fits = closeness(states, targets, np.tile([25.0, 0, 25.0], (BONES, 1)))
    apart = states.reshape(PAIRS, 5, 2, 3) - targets.reshape(PAIRS, 1, 2, 3)
    density = multivariate_t(np.zeros(2), np.eye(2) / 25, df=4)
    expected = (density.logpdf(apart[..., ::2]) - density.logpdf([0, 0])).sum(2)
    np.testing.assert_allclose(fits, expected)


def test_the_regressor_matches_plain_matrix_products(rng):
    arrays = fitted.section(fitted.load("body"), "regressor")

    def layer(index, values):
        return arrays[f"{index}.weight"].astype(float) @ values + arrays[f"{index}.bias"]

    features = rng.normal(0, 0.5, FEATURES).astype(np.float32)
    hidden = layer(0, np.pad(features, (0, INPUTS - FEATURES)))
    for index in (1, 3):
        hidden = hidden + layer(index + 1, layer(index, hidden.clip(0)).clip(0))
    mixture = layer(5, hidden)[:MIXTURE].reshape(13, PAIRS, READINGS)
    proposal, weights = Regressor(arrays).propose(features), softmax(mixture[12], axis=1)
    np.testing.assert_allclose(proposal.weights, weights, atol=5e-3)
    np.testing.assert_allclose(proposal.means, mixture[:6].transpose(1, 2, 0), atol=5e-3)
    np.testing.assert_allclose(
        proposal.mean.ravel(), np.einsum("pr,apr->pa", weights, mixture[:6]).ravel(), atol=5e-3
    )


def test_bone_lengths_settle_on_the_true_ones(rng):
    true = body.lengths_of(body.equally_tall(rng.normal(0, body.BUILD_SIGMA)))
    build, steps = Build(), []
    for _ in range(300):
        expected, before = unit(rng.normal(size=(BONES, 3)))[:, ::2], build.lengths
        across = expected * (true / before)[:, None] + rng.normal(0, 0.03, (BONES, 2))
        build.learn(expected, across, np.full(BONES, 0.03**2), 0.2)
        steps.append(np.abs(build.lengths - before).max())
    np.testing.assert_allclose(build.lengths, true, rtol=0.015)
    assert np.abs(STANDARD_M / true - 1).max() > 0.05 and max(steps[-50:]) < 0.001
