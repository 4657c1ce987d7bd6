"""Gives a gait to those who are walking or running, and carries their legs when hidden."""

from dataclasses import dataclass

import numpy as np

from posewire.condensation.body.gait import Evidence, GaitFilter, GaitModel
from posewire.condensation.body.silhouettes import seen, standardised
from posewire.condensation.person import PersonFilter
from posewire.core import fitted
from posewire.core.messages import Frame, Track
from posewire.core.poses import Gait, Person
from posewire.core.quality import Quality
from posewire.core.skeleton import ANKLES, HIPS, KNEES, SHOULDERS
from posewire.demo.motion import STATURE_M

_PARTICLES_A_JOINT_PARTICLE = 4
_CARRY_S = 1.0  # a longer occlusion ends the tracklet
_WORST_MISFIT_M = 0.11
_VERDICT_S = 0.5
_STARTS, _STOPS = 0.15, -0.1
_LEGS = KNEES + ANKLES


@dataclass
class _Walker:
    filter: GaitFilter
    time_s: float
    clear_s: float
    belief: float = 0.0  # above 0, they are more like a walker than not
    walking: bool = False


class Walkers:
    def __init__(self) -> None:
        self._model = GaitModel.from_arrays(fitted.load("gait"))
        self._walkers = dict[int, _Walker]()

    def step(
        self,
        frame: Frame,
        people: list[Person],
        filters: dict[int, PersonFilter],
        tracks: dict[int, Track],
        quality: Quality,
    ) -> None:
        now, count = frame.time_s, max(32, _PARTICLES_A_JOINT_PARTICLE * quality.particles)
        before, self._walkers = self._walkers, {}
        for person in people:
            track, tracked, walker = tracks[person.id], filters[person.id], before.get(person.id)
            upright = person.box[3] > 1.1 * person.box[2]
            clear = (
                upright
                and track.covered < 0.4
                and sum(person.state[joint] == "seen" for joint in _LEGS) >= 2
            )
            if not clear and (walker is None or now - walker.clear_s > _CARRY_S):
                continue
            walker = self._walkers[person.id] = walker or _Walker(
                GaitFilter(self._model, count, np.random.default_rng(person.id)), now, now
            )
            sighting, elapsed_s, walker.time_s = tracked.sighting, now - walker.time_s, now
            evidence = Evidence(
                height_px=person.box[3], travel_px_s=track.velocity[0] if elapsed_s else None
            )
            if clear:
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
            gait = walker.filter.step(elapsed_s, evidence, count)
            if clear:
                _judge(
                    walker,
                    float(np.hypot(track.velocity[0], 3 * track.velocity[1]))
                    * STATURE_M
                    / person.box[3],
                    elapsed_s,
                )
                walker.clear_s = now
            if walker.walking:
                person.gait = gait
                _carry_legs(person, gait)


def _judge(walker: _Walker, speed_m_s: float, elapsed_s: float) -> None:
    """Walking shows in travel, or on a treadmill in the stride; either way, the model must fit."""
    sign = min(1.0, max(-1.0, (speed_m_s - 0.4) / 0.4)) + min(
        2.0, max(-0.7, walker.filter.stride_gain / 2)
    )
    sign = min(sign, 1.0) if walker.filter.misfit_m < _WORST_MISFIT_M else -1.0
    walker.belief += (sign - walker.belief) * -np.expm1(-elapsed_s / _VERDICT_S)
    walker.walking = walker.belief > (_STOPS if walker.walking else _STARTS)


def _carry_legs(person: Person, gait: Gait) -> None:
    legs = seen(gait.joints_3d, np.zeros(())) * person.box[3] / STATURE_M
    legs += (person.joints[SHOULDERS + HIPS, :2] @ [1, 1j] - legs[SHOULDERS + HIPS]).mean()
    for joint in _LEGS:
        if person.state[joint] == "predicted":
            person.joints[joint, :2] = legs[joint].real, legs[joint].imag
