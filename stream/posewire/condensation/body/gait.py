"""The prior for walkers: a latent space of gait (after Jaeggli, Koller-Meier and Van Gool 2007).

The stride is the last block of the body's filter. Its particle is a latent point, a heading, and
how much faster than usual it goes round the cycle.
"""

import math
from typing import NamedTuple

import numpy as np

from posewire.condensation.body.silhouettes import seen
from posewire.core import fitted
from posewire.core.poses import Gait
from posewire.core.skeleton import HIPS, JOINTS, MIRRORED
from posewire.demo.motion import STATURE_M, turned, walking
from posewire.estimation.gp import Regressor
from posewire.estimation.particles import ParticleFilter

STEP_S = 1 / 30  # of the learned dynamics
HEADING, PACE = -2, -1
_WIDTH = 5  # of a particle; the rest of its block is spare
_TURNING, _PACE_DRIFT, _LATENT_DRIFT = 0.55, 0.15, 0.45  # after one second
_REFRESH_HZ = 2.0
_JOINT_ERROR_M = 0.05
_SILHOUETTE_ERROR = 1.6
_TRAVEL_ERROR_M_S = 0.6
_LEGS_SWAPPED = np.concatenate([np.arange(13), MIRRORED[13:]])
_STANDING = walking(0, vigour=0) - walking(0, vigour=0)[HIPS].mean(0)


class GaitModel(NamedTuple):
    pose: Regressor  # latent point to 51 coordinates, the phase's cosine and sine, cadence, speed
    motion: Regressor  # to its change in STEP_S
    shape: Regressor  # latent point and heading to the silhouette's principal components
    mean_silhouette: np.ndarray
    components: np.ndarray
    latents: np.ndarray  # of training poses: the prior

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> "GaitModel":
        pose, motion, shape = (
            Regressor(**fitted.section(arrays, name)) for name in cls._fields[:3]
        )
        return cls(pose, motion, shape, *(arrays[name] for name in cls._fields[3:]))

    def silhouette_codes(self, states: np.ndarray) -> np.ndarray:
        return self.shape.mean(
            np.column_stack(
                [states[:, :HEADING], np.cos(states[:, HEADING]), np.sin(states[:, HEADING])]
            )
        )


class Evidence(NamedTuple):
    """Any of it may be missing."""

    silhouette: np.ndarray | None = None  # standardised
    joints: np.ndarray | None = None  # (17,) as x + iy, in pixels
    trust: np.ndarray | None = None  # (17,) from 0 to 1
    height_px: float = 1.0
    travel_px_s: float | None = None  # to the right


class Stride:
    """It moves and weighs its own block. The body resamples them all."""

    def __init__(self, model: GaitModel, particles: ParticleFilter) -> None:
        self._model, self._filter, self._rng = model, particles, particles.rng
        self._own = np.eye(len(particles.states))[:, -1:]  # 1 for the last block, 0 for the others
        self._refresh(1.0)
        particles.weigh(0.0)
        self.misfit_m = 0.0  # of the joints, to the best particle
        self.stride_gain = 0.0  # how much better that fits than standing does

    def _refresh(self, rate: float) -> None:
        self._filter.refresh(rate * self._own, self._draw)

    def _draw(self, count: int) -> tuple[np.ndarray, float]:
        latents = self._model.latents[self._rng.integers(len(self._model.latents), size=count)]
        headings, paces = self._rng.uniform(0, 2 * np.pi, count), self._rng.normal(0, 0.1, count)
        spare = np.zeros((count, self._filter.states.shape[2] - _WIDTH))
        return np.column_stack([latents, headings, paces, spare]), -2.0

    def step(self, elapsed_s: float, evidence: Evidence) -> Gait:
        states = self._filter.states[-1, :, :_WIDTH]
        if elapsed_s > 0:
            self._move(states, min(elapsed_s, 0.5))
            self._refresh(min(0.3, _REFRESH_HZ * elapsed_s))
        outputs, variance = self._model.pose.predict(states[:, :HEADING])
        poses = outputs[:, : 3 * JOINTS].reshape(-1, JOINTS, 3)
        total = -20 * variance / self._model.pose.signal
        # Errors last for several frames, so quick frames each say less.
        weight = min(1.0, max(elapsed_s, STEP_S) / 0.07)
        if evidence.silhouette is not None:
            total += weight * self._silhouette_fit(states, evidence.silhouette)
        if evidence.joints is not None and evidence.trust is not None:
            total += weight * self._joint_fit(
                states, poses, evidence.joints * (STATURE_M / evidence.height_px), evidence.trust
            )
        if evidence.travel_px_s is not None:
            expected = outputs[:, -1] * np.exp(states[:, PACE]) * np.cos(states[:, HEADING])
            error = expected - evidence.travel_px_s * STATURE_M / evidence.height_px
            total -= 2 * weight * np.log1p((error / _TRAVEL_ERROR_M_S) ** 2 / 2)
        self._filter.weigh(self._own * total)
        return self._estimate(states, outputs)

    def _move(self, states: np.ndarray, elapsed_s: float) -> None:
        steps = math.ceil(elapsed_s / (2.2 * STEP_S))
        for _ in range(steps):
            states[:, :HEADING] += (
                self._model.motion.mean(states[:, :HEADING])
                * np.exp(states[:, PACE:])
                * (elapsed_s / steps / STEP_S)
            )
        drift = np.array([*[_LATENT_DRIFT] * (states.shape[1] - 2), _TURNING, _PACE_DRIFT])
        states += self._rng.normal(0, math.sqrt(elapsed_s), states.shape) * drift
        states[:, PACE] *= math.exp(-elapsed_s / 2)

    def _silhouette_fit(self, states: np.ndarray, silhouette: np.ndarray) -> np.ndarray:
        model, codes = self._model, self._model.silhouette_codes(states)
        # Segment with the predicted shape as a prior, which drops a neighbour's pixels.
        predicted = model.mean_silhouette + self._filter.weights[-1] @ codes @ model.components
        prior = np.clip(0.2 + 2 * np.maximum(predicted, model.mean_silhouette), 0.2, 0.5)
        segmented = silhouette * prior / (silhouette * prior + (1 - silhouette) * (1 - prior))
        return (
            -0.5
            * ((codes - model.components @ (segmented - model.mean_silhouette)) ** 2).sum(1)
            / _SILHOUETTE_ERROR**2
        )

    def _joint_fit(
        self, states: np.ndarray, poses: np.ndarray, joints: np.ndarray, trust: np.ndarray
    ) -> np.ndarray:
        """Allows for the legs, or the whole body, having their left and right the wrong way
        round."""
        trust = trust * np.repeat([0.3, 0.7, 1.0], [5, 6, 6])
        standing = seen(_STANDING, states[self._filter.weights[-1].argmax(), HEADING])
        expected = np.vstack([seen(poses, states[:, HEADING]), standing])
        fits = []
        for order, cost in ((slice(None), 0), (_LEGS_SWAPPED, 0.7), (MIRRORED, 1.5)):
            errors = expected - joints[order]
            errors -= (errors @ trust[order] / (trust.sum() + 1e-9))[:, None]
            fits.append(
                -cost
                - 1.5
                * np.log1p((errors.real**2 + errors.imag**2) / (3 * _JOINT_ERROR_M**2))
                @ trust[order]
            )
        best = np.max(fits, axis=0)
        typical = np.quantile(best[:-1], 0.8)
        self.misfit_m = _JOINT_ERROR_M * math.sqrt(
            3 * math.expm1(-best[:-1].max() / (1.5 * trust.sum() + 1))
        )
        self.stride_gain = float(typical - best[-1])
        return best[:-1]

    def _estimate(self, states: np.ndarray, outputs: np.ndarray) -> Gait:
        """The mean of the heaviest mode. The others face the other way, or lead with the other
        leg."""
        phases = outputs[:, -4] + 1j * outputs[:, -3]
        headings = np.exp(1j * states[:, HEADING])
        weights = self._filter.weights[-1]
        for direction in (headings, phases):
            weights = weights * ((direction * (weights @ direction).conjugate()).real >= 0)
        weights = weights / weights.sum()
        mean, heading = weights @ outputs, float(np.angle(weights @ headings))
        cadence = float(mean[-2] * np.exp(weights @ states[:, PACE]))
        phase = round(float(np.angle(weights @ phases)) / (2 * np.pi), 3) % 1
        return Gait(
            round(phase, 3),
            round(round(math.degrees(heading), 1) % 360, 1),
            round(cadence, 3),
            turned(mean[: 3 * JOINTS].reshape(JOINTS, 3), heading),
        )
