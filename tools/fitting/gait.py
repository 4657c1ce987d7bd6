"""Fit the model of walking: python -m tools.fitting.gait OUT.npz MOCAP [--picture latent.png]

It compares three latent spaces on subjects that are left out, and keeps the best.
"""

from pathlib import Path

import numpy as np
import typer
from scipy.spatial import cKDTree
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA, FactorAnalysis

from posewire.core import fitted
from posewire.estimation.gp import Regressor, fit_kernel
from posewire.estimation.gplvm import gplvm
from tools.fitting.strides import HELD_OUT_SUBJECTS, Cycle, cycles, silhouette
from tools.mocap import read_trials

DIMENSIONS, EXACT_POINTS = 3, 400
SILHOUETTES, COMPONENTS = 5000, 32
VELOCITY_WEIGHT = 3.0  # without velocity, the two moments when the legs pass look alike


def sparse_gp(inputs: np.ndarray, targets: np.ndarray, inducing: int) -> Regressor:
    few = np.random.default_rng(0).permutation(len(inputs))[:EXACT_POINTS]
    kernel = fit_kernel(inputs[few], targets[few] - targets.mean(0))
    centres = (
        KMeans(inducing, n_init=1, random_state=0).fit(inputs / kernel.lengths).cluster_centers_
    )
    return Regressor.fit(inputs, targets, kernel, centres * kernel.lengths)


def features(own: list[Cycle]) -> np.ndarray:
    """Each pose less its cycle's mean, which is the walker's build and not their gait; and its
    velocity."""
    limbs = [cycle.poses[:, 5:].reshape(len(cycle.poses), -1) for cycle in own]
    return np.concatenate(
        [
            np.hstack([each - each.mean(0), VELOCITY_WEIGHT * np.gradient(each, axis=0)])
            for each in limbs
        ]
    )


def latent_spaces(data: np.ndarray) -> dict[str, np.ndarray]:
    spaces = {
        "PCA": PCA(DIMENSIONS).fit_transform(data),
        "factor analysis": FactorAnalysis(DIMENSIONS, random_state=0).fit_transform(data),
    }
    few = np.random.default_rng(0).permutation(len(data))[:EXACT_POINTS]
    points = gplvm(data[few], spaces["PCA"][few] / spaces["PCA"].std(0))
    reduced = PCA(8).fit_transform(data)  # the other poses are placed by a GP from those
    spaces["GPLVM"] = Regressor.fit(
        reduced[few], points, fit_kernel(reduced[few], points - points.mean(0))
    ).mean(reduced)
    return {name: (space - space.mean(0)) / space.std(0) for name, space in spaces.items()}


def held_out_error_mm(latents: np.ndarray, poses: np.ndarray, unseen: np.ndarray) -> float:
    """How far an unseen walker's limb joints are from the nearest pose that the space gives."""
    jittered = np.tile(latents, (6, 1)) + np.random.default_rng(0).normal(
        0, 0.2, (6 * len(latents), DIMENSIONS)
    )
    reachable = sparse_gp(latents, poses[:, 5:].reshape(len(poses), -1), 48).mean(jittered)
    nearest = reachable[cKDTree(reachable).query(unseen[:, 5:].reshape(len(unseen), -1))[1]]
    return 1000 * np.linalg.norm(nearest.reshape(-1, 12, 3) - unseen[:, 5:], axis=2).mean()


def fit(own: list[Cycle], latents: np.ndarray) -> dict[str, np.ndarray]:
    rng, poses = np.random.default_rng(0), np.concatenate([cycle.poses for cycle in own])
    facts = np.concatenate(
        [
            [
                (np.cos(angle), np.sin(angle), cycle.cadence_hz, cycle.speed_m_s)
                for angle in 2 * np.pi * cycle.phases
            ]
            for cycle in own
        ]
    )
    going_on = np.setdiff1d(
        np.arange(len(latents)), np.cumsum([len(cycle.poses) for cycle in own]) - 1
    )
    # So that a stray particle is drawn back.
    strays = rng.normal(0, 0.15, (len(going_on), DIMENSIONS))
    chosen = rng.integers(len(poses), size=SILHOUETTES)
    headings = rng.uniform(0, 2 * np.pi, SILHOUETTES)
    basis = PCA(COMPONENTS, random_state=0)
    codes = basis.fit_transform(
        [silhouette(pose, heading) for pose, heading in zip(poses[chosen], headings, strict=True)]
    )
    regressors = {
        "pose": sparse_gp(latents, np.hstack([poses.reshape(len(poses), -1), facts]), 48),
        "motion": sparse_gp(
            latents[going_on] + strays,
            latents[going_on + 1] - latents[going_on] - 0.25 * strays,
            48,
        ),
        "shape": sparse_gp(
            np.column_stack([latents[chosen], np.cos(headings), np.sin(headings)]), codes, 200
        ),
    }
    # Its variance is never asked for.
    regressors["shape"] = regressors["shape"]._replace(shrink=np.zeros((0, 0)))
    arrays = {
        f"{name}.{key}": value
        for name, regressor in regressors.items()
        for key, value in regressor._asdict().items()
    }
    return arrays | {
        "mean_silhouette": basis.mean_,
        "components": basis.components_,
        "latents": latents[::3],
    }


def plot(
    spaces: dict[str, np.ndarray], errors: dict[str, float], own: list[Cycle], path: Path
) -> None:
    import matplotlib.pyplot as plt

    sheet, axes = plt.subplots(1, len(spaces), figsize=(10, 3.3), layout="constrained")
    phases = np.concatenate([cycle.phases for cycle in own]) % 1
    for axis, (name, space) in zip(axes, spaces.items(), strict=True):
        dots = axis.scatter(*space[:, :2].T, c=phases, s=4, cmap="twilight")
        axis.set(title=f"{name}: {errors[name]:.1f} mm", xticks=[], yticks=[])
    sheet.colorbar(dots, label="phase")
    sheet.savefig(path, dpi=90)


def main(out: Path, mocap: Path, picture: Path | None = None) -> None:
    found = cycles(read_trials(mocap))
    own = [
        each
        for cycle in found
        if cycle.subject not in HELD_OUT_SUBJECTS
        for each in (cycle, cycle.mirrored())
    ]
    poses = np.concatenate([cycle.poses for cycle in own])
    unseen = np.concatenate([cycle.poses for cycle in found if cycle.subject in HELD_OUT_SUBJECTS])
    spaces = latent_spaces(features(own))
    errors = {name: held_out_error_mm(space, poses, unseen) for name, space in spaces.items()}
    print(
        f"{len(own) // 2} cycles of {len({cycle.subject for cycle in own})} subjects; "
        "held-out error in mm:",
        {name: round(float(error), 1) for name, error in errors.items()},
    )
    fitted.save(out, fit(own, spaces[min(errors, key=errors.get)]))
    if picture:
        plot(spaces, errors, own, picture)


if __name__ == "__main__":
    typer.run(main)
