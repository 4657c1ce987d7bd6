"""People in metres: on the ground before the camera, and in the world if its poses are known."""

import logging
import math
from collections.abc import Callable

import numpy as np

from posewire.core.boxes import NO_BOXES, stacked
from posewire.core.camera import Calibration
from posewire.core.errors import SettingsError
from posewire.core.messages import IDENTITY, Frame, Track
from posewire.core.poses import Ground, World
from posewire.geometry import floor, rigid
from posewire.geometry.calibration import Lens
from posewire.geometry.crowd import Crowd
from posewire.geometry.egomotion import Egomotion, Step
from posewire.geometry.image_motion import image_motion
from posewire.geometry.placement import LOWEST_M, Placement, source_time_ns
from posewire.geometry.shared_filter import sandwiched
from posewire.geometry.sightlines import sightlines
from posewire.geometry.standing import Station
from posewire.settings import GroundPlane

_LOG = logging.getLogger("posewire")
_POLE_M = 4.0  # a camera this high, with no poses, is taken to be fixed
_LONGEST_STEP_S = 5.0  # after a longer pause, nothing is known of anyone's motion
_HEIGHT = "ground.height_m, the camera's height above the floor"


class GroundTracker:
    """Gives each track its `ground`, and with the camera's pose its `world`."""

    def __init__(self, settings: GroundPlane, warn: Callable[[str], None] = _LOG.warning) -> None:
        self._settings, self._warn, self._placement = settings, warn, Placement(settings)
        self._lens = Lens(settings)
        self._egomotion, self._said = Egomotion(), set[str]()
        self._crowd: Crowd | None = None
        self._frame: Frame | None = None
        self._step = Step(0.0, None, None, None)
        self._world = ""
        self._boxes = NO_BOXES

    def image_motion(self, frame: Frame) -> np.ndarray | None:
        """Where the camera's poses say that the last frame's pixels went, as 2 x 3."""
        step = self._advance(frame)
        if step.pose is None or step.before is None or not (lens := self._lens(frame)):
            return None
        if np.array_equal(step.pose, step.before):
            return IDENTITY.copy()
        return image_motion(
            lens, frame.size, step.pose[:3, :3].T @ step.before[:3, :3], self._boxes
        )

    def update(self, frame: Frame, people: list[Track]) -> None:
        step = self._advance(frame)
        if not self._settings.wants_metres:
            if step.pose is not None:
                self._say_once(
                    f"the camera's poses give no metres without {_HEIGHT}, "
                    "and ground.calibration or ground.fov_deg"
                )
            return
        if (calibration := self._lens(frame)) is None:
            fault = frame.info.calibration_fault
            raise SettingsError(
                "metres need ground.calibration or ground.fov_deg, since "
                + (
                    f"CameraInfo is of no use: {fault}"
                    if fault
                    else "this source brings no calibration"
                )
            )
        pose = self._placement.level if step.pose is None else step.pose
        if step.pose is None and not self._settings.height_m:
            self._crowd = None
            return
        footprint = rigid.footprint(pose)
        station = Station(pose[:2, 3], math.atan2(*footprint[1::-1, 0]), self._height_m(pose))
        crowd = self._predicted(step, station)
        crowd.keep(people)
        self._boxes = stacked([person.box for person in people])
        if people:
            self._observe(crowd, people, calibration, frame.size, pose, station)
            self._publish(crowd, people, None if step.pose is None else footprint)

    def _say_once(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self._warn(text)

    def _height_m(self, pose: np.ndarray) -> float:
        if (height_m := self._placement.height_m(pose)) < LOWEST_M and not self._settings.height_m:
            raise SettingsError(f"the camera's poses are at z = {height_m:.2f}, so set {_HEIGHT}")
        if not self._settings.height_m:
            self._say_once(f"the floor is taken to be at z = 0; if it is not, set {_HEIGHT}")
        return height_m

    def _advance(self, frame: Frame) -> Step:
        """Takes up the frame's pose, the first time that it is asked."""
        if frame is self._frame:
            return self._step
        last, self._frame = self._frame, frame
        elapsed_s = (source_time_ns(frame) - source_time_ns(last or frame)) / 1e9
        if not 0 <= elapsed_s <= _LONGEST_STEP_S:
            self._crowd, self._egomotion, elapsed_s = None, Egomotion(), 0.0
        given = self._placement.in_world(frame)
        if (given is None) != (self._step.pose is None):
            self._crowd = None  # a velocity in the one frame says nothing of that in the other
        if given is None and (self._step.pose is not None or not last):
            self._tell_of_no_pose(frame)
        self._step, self._world = (
            self._egomotion.step(given, elapsed_s),
            given.frame if given else "",
        )
        if self._step.reset is not None:
            self._warn("the camera's pose jumped, as when odometry is reset; people move with it")
        return self._step

    def _tell_of_no_pose(self, frame: Frame) -> None:
        if trajectory := self._placement.trajectory:
            first_s, last_s = trajectory.times_ns[0] / 1e9, trajectory.times_ns[-1] / 1e9
            self._warn(
                f"ground.trajectory runs from {first_s:.2f} to {last_s:.2f} s and has no pose at "
                f"{source_time_ns(frame) / 1e9:.2f} s; people have no `world` until it does"
            )
        elif self._step.pose is not None:
            self._warn("the camera's pose is missing; people have no `world` until it is back")

    def _predicted(self, step: Step, station: Station) -> Crowd:
        posed, trajectory = step.pose is not None, self._placement.trajectory
        if self._crowd is None:
            fixed = bool(trajectory and trajectory.fixed) if posed else station.height_m > _POLE_M
            prior = floor.prior(
                station.height_m,
                measured=bool(self._settings.height_m),
                posed=posed,
                moves=not fixed,
            )
            self._crowd = Crowd(prior, carried=not posed)
        if step.reset is not None:
            self._crowd.carry_over(step.reset)
        self._crowd.predict(step.elapsed_s, step.elapsed_s * math.hypot(*self._egomotion.velocity))
        return self._crowd

    def _observe(
        self,
        crowd: Crowd,
        people: list[Track],
        calibration: Calibration,
        size: tuple[int, int],
        pose: np.ndarray,
        station: Station,
    ) -> None:
        measured = np.array([person.measured is not None for person in people])
        if len(rows := np.flatnonzero(measured | crowd.unplaced())):
            chosen = [people[row] for row in rows.tolist()]
            boxes = np.array(
                [each.box if each.measured is None else each.measured for each in chosen], float
            )
            covered = np.array([each.covered for each in chosen])
            seen = sightlines(calibration, size, pose[:3, :3], boxes, covered)
            crowd.observe(rows, seen, measured[rows], station)

    def _publish(self, crowd: Crowd, people: list[Track], footprint: np.ndarray | None) -> None:
        means, covariances = crowd.estimates()
        if footprint is not None:
            for person, mean, covariance in zip(people, means, covariances, strict=True):
                person.world = World(mean[:2], mean[2:], covariance, self._world)
            to_camera = np.zeros((4, 4))
            to_camera[:2, :2] = to_camera[2:, 2:] = footprint[:2, :2].T
            means = (means - (*footprint[:2, 3], *self._egomotion.velocity)) @ to_camera.T
            covariances = sandwiched(to_camera, covariances)
        for person, mean, covariance in zip(people, means, covariances, strict=True):
            person.ground = Ground(mean[:2], mean[2:], covariance)
