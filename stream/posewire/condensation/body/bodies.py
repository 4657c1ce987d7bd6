"""Gives people their 3D fields and their gait."""

from dataclasses import dataclass

import numpy as np

from posewire.condensation.body.bones import angles_deg
from posewire.condensation.body.camera import known_up, usual_calibration
from posewire.condensation.body.filter import BodyFilter, BodyModel
from posewire.condensation.body.gait import GaitModel
from posewire.condensation.body.sight import sight_of_person
from posewire.condensation.body.walking import Walker, may_be_walking
from posewire.condensation.person import PersonFilter
from posewire.core import fitted
from posewire.core.angles import ANGLE_NAMES
from posewire.core.messages import Frame, Track
from posewire.core.poses import Person
from posewire.core.quality import Quality
from posewire.geometry.calibration import Lens
from posewire.settings import Settings

PARTICLES_A_JOINT_PARTICLE = 2  # a 2D particle holds whole Gaussians, and one of these a point
_FEWEST_FOR_GAIT = 32  # the stride has no regressor to propose for it, and so needs twice as many


@dataclass
class _Followed:
    stint: int
    body: BodyFilter
    walker: Walker | None = None


class Bodies:
    """With only `dynamics=gait`, a filter runs nothing but its stride, and only for walkers."""

    def __init__(self, settings: Settings) -> None:
        self._everyone, self._ground = settings.condensation.body_3d, settings.ground
        self._model, self._lens = BodyModel.from_arrays(fitted.load("body")), Lens(settings.ground)
        wants_gait = settings.condensation.dynamics == "gait"
        self._gait = GaitModel.from_arrays(fitted.load("gait")) if wants_gait else None
        self._followed: dict[int, _Followed] = {}

    def step(
        self,
        frame: Frame,
        people: list[Person],
        filters: dict[int, PersonFilter],
        tracks: dict[int, Track],
        quality: Quality,
    ) -> None:
        now, count = frame.time_s, PARTICLES_A_JOINT_PARTICLE * quality.particles
        count = max(2 * count, _FEWEST_FOR_GAIT) if self._gait else count
        before, self._followed = self._followed, {}
        calibration = self._lens(frame) or usual_calibration(frame.size)
        up = known_up(frame, self._ground)
        for person in people:
            track, own = tracks[person.id], before.get(person.id)
            if own is None or own.stint != track.stint:
                rng = np.random.default_rng(person.id)
                own = _Followed(track.stint, BodyFilter(self._model, count, rng, bool(self._gait)))
            if own.walker and own.walker.is_lost(now):
                own.walker = None
            if self._gait and not own.walker and may_be_walking(person, track):
                own.walker = Walker(self._gait, own.body.particles, now)
            if not (self._everyone or own.walker):
                continue
            self._followed[person.id] = own
            if own.walker:
                person.gait = own.walker.step(now, person, track, filters[person.id])
            if not self._everyone:
                own.body.particles.resample(count)  # as the body's step would have
                continue
            sight = sight_of_person(person, calibration, frame.size)
            body = own.body.step(
                now, sight, count, up, person.gait.joints_3d if person.gait else None
            )
            angles = angles_deg(body.directions).round(1).tolist()
            person.joints_3d, person.sigma_3d = body.joints, body.sigma
            person.angles_deg = dict(zip(ANGLE_NAMES, angles, strict=True))
