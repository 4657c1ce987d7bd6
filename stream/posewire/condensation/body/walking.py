"""Decides who is walking or running, and carries their legs when hidden."""

import numpy as np

from posewire.condensation.body.gait import Evidence, GaitModel, Stride
from posewire.condensation.body.silhouettes import seen, standardised
from posewire.condensation.person import PersonFilter
from posewire.core.messages import Track
from posewire.core.poses import Gait, Person
from posewire.core.skeleton import ANKLES, HIPS, KNEES, SHOULDERS
from posewire.demo.motion import STATURE_M
from posewire.estimation.particles import ParticleFilter

_CARRY_S = 1.0  # a longer occlusion ends the tracklet
_WORST_MISFIT_M = 0.11
_VERDICT_S = 0.5
_STARTS, _STOPS = 0.3, -0.1
_LEGS = KNEES + ANKLES


def may_be_walking(person: Person, track: Track) -> bool:
    """Whether they are upright, with their legs in clear view."""
    return (
        person.box[3] > 1.1 * person.box[2]
        and track.covered < 0.4
        and sum(person.state[joint] == "seen" for joint in _LEGS) >= 2
    )


class Walker:
    def __init__(self, model: GaitModel, particles: ParticleFilter, time_s: float) -> None:
        self._stride = Stride(model, particles)
        self._time_s = self._clear_s = time_s
        self._belief = 0.0  # above 0, they are more like a walker than not
        self._walking = False

    def is_lost(self, time_s: float) -> bool:
        return self._time_s > self._clear_s and time_s - self._clear_s > _CARRY_S

    def step(self, now: float, person: Person, track: Track, tracked: PersonFilter) -> Gait | None:
        """Their gait, if they are walking."""
        sighting, elapsed_s, self._time_s = tracked.sighting, now - self._time_s, now
        evidence = Evidence(
            height_px=person.box[3], travel_px_s=track.velocity[0] if elapsed_s else None
        )
        if clear := may_be_walking(person, track):
            silhouette = (
                standardised(sighting.mask, sighting.window, sighting.box)
                if tracked.seen_s == now and sighting.mask.size
                else None
            )
            evidence = evidence._replace(
                silhouette=silhouette,
                joints=person.joints[:, :2] @ [1, 1j],
                trust=np.sqrt(person.joints[:, 2]),
            )
        gait = self._stride.step(elapsed_s, evidence)
        if clear:
            travel_px_s = float(np.hypot(track.velocity[0], 3 * track.velocity[1]))
            self._judge(travel_px_s * STATURE_M / person.box[3], elapsed_s)
            self._clear_s = now
        if not self._walking:
            return None
        _carry_legs(person, gait)
        return gait

    def _judge(self, speed_m_s: float, elapsed_s: float) -> None:
        """Walking shows in travel, or on a treadmill in the stride; either way, the model must
        fit."""
        sign = min(1.0, max(-1.0, (speed_m_s - 0.4) / 0.4))
        sign += min(2.0, max(-0.7, self._stride.stride_gain / 2))
        sign = min(sign, 1.0) if self._stride.misfit_m < _WORST_MISFIT_M else -1.0
        self._belief += (sign - self._belief) * -np.expm1(-elapsed_s / _VERDICT_S)
        self._walking = self._belief > (_STOPS if self._walking else _STARTS)


def _carry_legs(person: Person, gait: Gait) -> None:
    legs = seen(gait.joints_3d, np.zeros(())) * person.box[3] / STATURE_M
    legs += (person.joints[SHOULDERS + HIPS, :2] @ [1, 1j] - legs[SHOULDERS + HIPS]).mean()
    for joint in _LEGS:
        if person.state[joint] == "predicted":
            person.joints[joint, :2] = legs[joint].real, legs[joint].imag
