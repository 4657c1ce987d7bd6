"""Fit the 3D body: python -m tools.body.fit OUT.npz cmu_joints.npz [--start body.npz]

It trains the regressor under the measured noise, fits the bones' speeds and the joints' limits,
and calibrates `sigma_3d` on subjects that none of those saw.
"""

from pathlib import Path

import numpy as np
import typer

from posewire.condensation.body.bodies import PARTICLES_A_JOINT_PARTICLE
from posewire.condensation.body.filter import BodyModel
from posewire.core import fitted
from posewire.core.skeleton import JOINTS, MIRRORED
from posewire.settings import Condensation
from tools.body import trials
from tools.body.dynamics import fit_dynamics, fit_limits
from tools.body.motions import TUNING_SUBJECTS, Motions, Poses, read_motions
from tools.body.noise import MEASURED, Noise

_COVERAGE, _CALIBRATION_SHOTS = 0.95, 100
_RATE, _REFINING_RATE = 4e-3, 8e-4


def calibrated_levels(model: BodyModel, motions: Motions, noise: Noise) -> np.ndarray:
    count = PARTICLES_A_JOINT_PARTICLE * Condensation().particles
    shots = trials.filmed(motions, noise, _CALIBRATION_SHOTS)
    outcome = trials.run(shots, trials.filtered(model, count))
    ratios = (outcome.errors / (trials.SIGMAS * outcome.sigma)).reshape(-1, JOINTS)
    return model.levels * np.quantile(np.vstack([ratios, ratios[:, MIRRORED]]), _COVERAGE, axis=0)


def main(
    out: Path,
    mocap: Path,
    noise: Path = MEASURED,
    start: Path = typer.Option(None, help="Refine this body's regressor, at a lower rate."),
    steps: int = typer.Option(6000, help="Of training; 0 with --start only calibrates."),
) -> None:
    motions, errors = read_motions(mocap), Noise.read(noise)
    training = motions.for_training()
    regressor = fitted.section(dict(np.load(start)), "regressor") if start else {}
    if steps or not start:
        from tools.body.regression import train  # only this needs PyTorch

        rate = _REFINING_RATE if start else _RATE
        regressor = train(Poses(training), errors, steps, rate, regressor)
    arrays = {f"regressor.{name}": array for name, array in regressor.items()}
    arrays |= fit_dynamics(training) | fit_limits(training) | {"levels": np.ones(JOINTS)}
    model = BodyModel.from_arrays(arrays)
    arrays["levels"] = calibrated_levels(model, motions.of(TUNING_SUBJECTS), errors)
    fitted.save(out, arrays)
    print("levels", arrays["levels"].round(2).tolist())


if __name__ == "__main__":
    typer.run(main)
