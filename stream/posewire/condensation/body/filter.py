"""One person's body through time, by condensation.

Each pair of bones is a block of the filter, with particles of its own: a filter over the whole
body at once would starve. The regressor sees the whole body, and so ties the blocks together.
"""

import math
from typing import NamedTuple

import numpy as np

from posewire.condensation.body.bones import (
    BONES,
    BROW,
    NECK,
    PAIRS,
    TO_BONES,
    TO_JOINTS,
    cross,
    joints_of,
    unit,
)
from posewire.condensation.body.build import Build
from posewire.condensation.body.limits import constrain
from posewire.condensation.body.recall import Recall
from posewire.condensation.body.regressor import Proposal, Regressor
from posewire.condensation.body.sampling import NORMALS, advance, closeness
from posewire.condensation.body.sight import Sight, across_the_picture
from posewire.core import fitted
from posewire.estimation.particles import ParticleFilter

PACE_SHARES = np.array([0.5, 0.35, 0.15])  # of the time that a bone is slow, brisk and fast
_PERSISTS_S = 0.1  # how long a bone keeps its speed
_LOST_HZ, _ANYWHERE = 2.0, 10.0  # how often a particle starts afresh, and its step's variance then
# Each counts once in this long: errors last, and the regressor has seen the joints already.
_PROJECTION_S, _GAIT_S = 2.0, 0.3
_GAIT_SIGMA = 0.2  # of a walker's bones from the model's, in radians
_STEADY_S = np.array([0.02, 0.05, 0.02])  # the memory of what is shown: longer in depth
_DOUBT_S = np.array([0.0, 0.25, 0.0])  # and longer still for a bone that is in doubt
_SCATTER_S, _VERTICAL_S = 0.1, 3.0
_PACES = np.append(PACE_SHARES.cumsum(), np.inf)  # the last is for a fresh start
_CHAINS = TO_JOINTS**2
_GAIT_PRECISION = np.full((BONES, 3), _GAIT_SIGMA**-2)
_GAIT_PRECISION[NECK : BROW + 1] = 0  # the model of walking has no head of its own


class BodyModel(NamedTuple):
    regressor: Regressor
    speeds: np.ndarray  # (14, 3): of each bone along one axis, in radians a second, at each pace
    cosines: np.ndarray  # (7, 2): the least and the greatest between each pair's bones
    levels: np.ndarray  # (17,): what makes each joint's sigma true

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> "BodyModel":
        regressor = Regressor(fitted.section(arrays, "regressor"))
        return cls(regressor, *(arrays[name] for name in cls._fields[1:]))


class Body(NamedTuple):
    """Along the real camera's right, away and up."""

    directions: np.ndarray  # (14, 3)
    joints: np.ndarray  # (17, 3) metres from the hips' midpoint
    sigma: np.ndarray  # (17,)


def _share(elapsed_s: float, memory_s: float) -> float:
    return -math.expm1(-elapsed_s / memory_s)


class BodyFilter:
    def __init__(
        self, model: BodyModel, count: int, rng: np.random.Generator, walks: bool = False
    ) -> None:
        """If it `walks`, the filter has one more block, for a `Stride`."""
        self.particles = ParticleFilter(np.zeros((PAIRS + walks, count, 6)), rng)
        self._model, self._recall, self._build = model, Recall(model.regressor), Build()
        self._time_s = -math.inf
        self._axes = np.eye(3)  # of the latest sight, along which the particles lie
        # These are along the real camera's axes.
        self._proposed, self._shown = np.zeros((2, BONES, 3))
        self._up, self._scatter = np.zeros(3), np.zeros(BONES)

    def step(
        self,
        time_s: float,
        sight: Sight,
        count: int,
        up: np.ndarray | None = None,
        walking: np.ndarray | None = None,
    ) -> Body:
        """`up` is the vertical, if known. `walking` is the joints that the model of walking
        expects, as in a `Gait`."""
        elapsed_s, self._time_s, axes = max(time_s - self._time_s, 1e-4), time_s, sight.axes
        proposal = self._recall.propose(time_s, sight, up)
        guess = proposal.up @ axes if up is None else up
        self._up += _share(elapsed_s, _VERTICAL_S) * (guess - self._up)
        self.particles.resample(count)
        states, expected = self._move(proposal, axes, elapsed_s), proposal.mean
        likeliest = unit(expected)
        constrain(states, likeliest, self._model.cosines)

        seen, variance = across_the_picture(sight, expected, self._build.lengths)
        targets, precisions = np.zeros((2, BONES, 3))
        targets[:, ::2], precisions[:, ::2] = seen, 1 / variance[:, None]
        fits = np.zeros(self.particles.weights.shape)
        fits[:PAIRS] = min(1, elapsed_s / _PROJECTION_S) * closeness(states, targets, precisions)
        if walking is not None:
            targets = unit(TO_BONES @ walking) @ self._level_axes() @ axes.T
            fits[:PAIRS] += min(1, elapsed_s / _GAIT_S) * closeness(
                states, targets, _GAIT_PRECISION
            )
        self.particles.weigh(fits)

        scatter = proposal.scatter(likeliest)
        directions = self._estimate(states, scatter, elapsed_s)
        # Lag, and a shortage of particles, add to the regressor's own error.
        total = scatter + ((directions - likeliest @ axes) ** 2).sum(1)
        self._scatter += _share(elapsed_s, _SCATTER_S) * (total - self._scatter)
        self._build.learn(expected[:, ::2], seen, variance + scatter / 3, elapsed_s)
        lengths = self._build.lengths
        sigma = self._model.levels * np.sqrt(_CHAINS @ (self._scatter * lengths**2))
        return Body(directions, joints_of(lengths[:, None] * directions), sigma)

    def _estimate(self, states: np.ndarray, scatter: np.ndarray, elapsed_s: float) -> np.ndarray:
        """The mean, which passes smoothly from one reading to another as the weight does."""
        mean = (self.particles.weights[:PAIRS, None] @ states).reshape(BONES, 3) @ self._axes
        memory_s = _STEADY_S + _DOUBT_S * scatter[:, None]
        self._shown -= np.expm1(-elapsed_s / memory_s) * (mean - self._shown)
        directions = unit(self._shown)
        constrain(directions.reshape(PAIRS, 1, 6), directions, self._model.cosines)
        return directions

    def _level_axes(self) -> np.ndarray:
        """As rows: right, away along the ground under the line of sight, and up."""
        up = unit(self._up)
        right = unit(cross(self._axes[1], up))
        return np.array([right, cross(up, right), up])

    def _move(self, proposal: Proposal, axes: np.ndarray, elapsed_s: float) -> np.ndarray:
        """The particles follow the proposal's mean, and wander within its readings."""
        states, rng = self.particles.states[:PAIRS], self.particles.rng
        states[:] = (states.reshape(-1, 3) @ (self._axes @ axes.T)).reshape(states.shape)
        drift = proposal.mean - self._proposed @ axes.T
        self._axes, self._proposed = axes, proposal.mean @ axes
        diffusion = np.full((BONES, len(PACE_SHARES) + 1), _ANYWHERE)
        steps = self._model.speeds**2 * (elapsed_s * max(elapsed_s, _PERSISTS_S))
        diffusion[:, :-1] = np.minimum(steps, _ANYWHERE)
        advance(
            states,
            drift.reshape(PAIRS, 6),
            diffusion,
            np.minimum(_PACES * max(math.exp(-_LOST_HZ * elapsed_s), 1e-9), 1),
            proposal.means,
            proposal.variances,
            proposal.weights,
            rng.random((*states.shape[:2], 3)),
            NORMALS,
        )
        return states
