"""Runs the body filter on filmed motion capture, and measures it against the truth."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from posewire.condensation.body.bones import STANDARD_M, TO_BONES, angles_deg, joints_of, unit
from posewire.condensation.body.filter import BodyFilter, BodyModel
from posewire.condensation.body.recall import Recall
from posewire.condensation.body.regressor import Proposal
from posewire.condensation.body.sight import Sight, sight_of
from posewire.core.angles import ANGLE_NAMES
from posewire.core.skeleton import JOINTS
from tools.body.filming import Film, Persistence, film
from tools.body.motions import Motions
from tools.body.noise import Noise

SHOT_S, RATE_HZ = 4, 30
SIGMAS = 2.8  # hold 95 % of a Gaussian in three dimensions
Follower = Callable[[float, Sight], tuple[np.ndarray, np.ndarray]]  # to joints and their sigma


class Outcome(NamedTuple):
    """Each is (shots, frames, ...)."""

    truth: np.ndarray
    joints: np.ndarray
    sigma: np.ndarray
    in_view: np.ndarray

    @property
    def errors(self) -> np.ndarray:
        return np.linalg.norm(self.joints - self.truth, axis=3)

    def of(self, shots: np.ndarray) -> "Outcome":
        return Outcome(*(field[shots] for field in self))

    def error_mm(self) -> float:
        """The mean over the twelve limb joints, when within the picture."""
        return 1000 * self.errors[..., 5:][self.in_view[..., 5:]].mean()

    def angle_error_deg(self, joint: str) -> float:
        """The median, for a knee or an elbow whose wrist or ankle is within the picture too."""
        ours, true = (angles_deg(unit(TO_BONES @ each)) for each in (self.joints, self.truth))
        columns = [ANGLE_NAMES.index(f"{side}_{joint}") for side in ("left", "right")]
        chain = self.in_view[..., 7:11] if joint == "elbow" else self.in_view[..., 13:]
        return float(np.median(np.abs(ours - true)[..., columns][chain[..., :2] & chain[..., 2:]]))

    def shake_mm(self) -> float:
        """The mean error of a limb joint's change of step from frame to frame."""
        second = np.diff(self.joints - self.truth, 2, axis=1)[:, :, 5:]
        return 1000 * np.linalg.norm(second, axis=3).mean()


def filmed(motions: Motions, noise: Noise, shots: int, level: float = 1.0) -> Film:
    """Random stretches of `motions`, each with its own camera and build. It is seeded."""
    rng, span = np.random.default_rng(0), SHOT_S * RATE_HZ // 2
    starts = rng.choice(np.flatnonzero(motions.trial[span:] == motions.trial[:-span]), shots)
    halves = np.arange(2 * span)
    before, after = (motions.bones[starts[:, None] + (halves + late) // 2] for late in (0, 1))
    lengths = np.linalg.norm([before, after], axis=4, keepdims=True).mean(0)
    return film(
        lengths * unit(before + after),
        1 / RATE_HZ,
        noise,
        np.full(shots, level),
        Persistence(),
        rng,
    )


def filtered(model: BodyModel, count: int) -> Callable[[int], Follower]:
    def begin(seed: int) -> Follower:
        body = BodyFilter(model, count, np.random.default_rng(seed))
        return lambda time_s, sight: body.step(time_s, sight, count)[1:]

    return begin


def _mean_body(proposal: Proposal, sight: Sight) -> tuple[np.ndarray, np.ndarray]:
    return joints_of(STANDARD_M[:, None] * unit(proposal.mean) @ sight.axes), np.zeros(JOINTS)


def regressed(model: BodyModel) -> Callable[[int], Follower]:
    """The mixture's mean for each frame by itself, on the standard body."""
    return lambda _: lambda _, sight: _mean_body(model.regressor.propose(sight.features), sight)


def remembering(model: BodyModel) -> Callable[[int], Follower]:
    """The same with its past, and still no particles."""

    def begin(_: int) -> Follower:
        recall = Recall(model.regressor)
        return lambda time_s, sight: _mean_body(recall.propose(time_s, sight), sight)

    return begin


def run(shots: Film, begin: Callable[[int], Follower]) -> Outcome:
    joints, sigma = np.zeros((*shots.sigma.shape, 3)), np.zeros(shots.sigma.shape)
    for shot in range(len(joints)):
        follow = begin(shot)
        for frame in range(joints.shape[1]):
            sight = sight_of(shots.rays[shot, frame], shots.sigma[shot, frame])
            joints[shot, frame], sigma[shot, frame] = follow(frame / RATE_HZ, sight)
    return Outcome(joints_of(shots.bones), joints, sigma, shots.in_view)
