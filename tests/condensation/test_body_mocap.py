"""Scores on motion capture that no fit has seen. They must not fall."""

import numpy as np
import pytest

from posewire.condensation.body.filter import BodyModel
from posewire.core import fitted
from tools.body import trials
from tools.body.motions import TEST_SUBJECTS, read_motions
from tools.body.noise import Noise


@pytest.fixture(scope="module")
def motions(shared):
    return read_motions(shared / "data" / "mocap" / "cmu_joints.npz")


def test_the_filter_beats_the_regressor_and_one_particle_and_knows_its_error(motions):
    model = BodyModel.from_arrays(fitted.load("body"))
    shots = trials.filmed(motions.of(TEST_SUBJECTS), Noise.read(), 20)
    ours = trials.run(shots, trials.filtered(model, 64))
    assert ours.error_mm() < 140
    assert ours.error_mm() < trials.run(shots, trials.regressed(model)).error_mm()
    assert ours.error_mm() < 0.9 * trials.run(shots, trials.filtered(model, 1)).error_mm()
    assert 0.9 < np.mean(ours.errors < trials.SIGMAS * ours.sigma) < 0.99


def test_training_runs_and_gives_arrays_that_the_product_reads(motions):
    torch = pytest.importorskip("torch")
    from posewire.condensation.body.regressor import INPUTS, Regressor
    from tools.body.motions import Poses
    from tools.body.regression import Network, train

    arrays, network = train(Poses(motions.of((2,))), Noise.read(), 2, 1e-3, {}), Network()
    network.layers.load_state_dict({name: torch.tensor(each) for name, each in arrays.items()})
    inputs = np.random.default_rng(0).normal(size=INPUTS).astype(np.float32)
    expected = network(torch.tensor(inputs)).detach().numpy()
    np.testing.assert_allclose(Regressor(arrays).outputs(inputs), expected, atol=1e-3)
