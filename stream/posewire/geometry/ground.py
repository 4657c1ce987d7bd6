"""People in metres: an extended Kalman filter on the ground plane.

The state is forward, left, their two velocities, the person's stature, and the error of the
camera's tilt. The measurement is the ray to the feet and the height of the ray to the head. Near
feet give the range, and teach the stature; the stature gives the range when the feet are out of
the picture, or so far off that a small error of tilt would be a large one of range.
"""

import logging
from collections.abc import Callable

import numpy as np

from posewire.core.boxes import NO_BOXES, cut_at_one_side
from posewire.core.camera import Calibration
from posewire.core.errors import SettingsError
from posewire.core.messages import Frame, Track
from posewire.core.poses import Ground
from posewire.geometry.calibration import read_calibration
from posewire.geometry.image_motion import image_motion
from posewire.geometry.placement import Placement
from posewire.settings import GroundPlane

ACCELERATION = 1.0  # metres a second, after one second; the camera's own is in it
STATURE_M, STATURE_SIGMA_M = 1.7, 0.2
TILT_SIGMA = np.radians(1)
SPEED_SIGMA = 1.0
_EDGE_NOISE = 0.03  # of a box's edges, as a share of its height
_TOES_M = 0.12  # the bottom of a box is the nearer shoe, not the point under the body
_FURTHEST_M = 200.0
_LOG = logging.getLogger("posewire")


class GroundFilter:
    def __init__(
        self, height_m: float, tilt: float, rays: np.ndarray, valid: np.ndarray, noise: float
    ) -> None:
        self._height_m, self._tilt = height_m, tilt
        forward = self._first_range(rays, valid)
        left = -rays[0] * (forward * np.cos(tilt) + height_m * np.sin(tilt))
        self.state = np.array([forward, left, 0, 0, STATURE_M, 0])
        self.covariance = np.diag(
            np.square([forward, forward, SPEED_SIGMA, SPEED_SIGMA, STATURE_SIGMA_M, TILT_SIGMA])
        )
        self.correct(rays, valid, noise)

    def _first_range(self, rays: np.ndarray, valid: np.ndarray) -> float:
        """From the fall of the rays to the feet and the head, by least squares."""
        falls = np.tan(self._tilt + np.arctan(rays[1:]))[valid[1:]]
        drops = np.array([self._height_m, self._height_m - STATURE_M])[valid[1:]]
        forward = drops @ falls / (falls @ falls + 1e-9)
        return float(np.clip(forward, 0.3, _FURTHEST_M)) if forward > 0 else 1.5

    def project(self, state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The expected x of the feet, y of the feet and y of the head, and their Jacobian."""
        forward, left, _, _, stature, tilt_error = state
        cos, sin = np.cos(self._tilt + tilt_error), np.sin(self._tilt + tilt_error)
        drops = np.array([self._height_m, self._height_m - stature])
        depths = np.maximum(forward * cos + drops * sin, 0.05)
        downs = (drops * cos - forward * sin) / depths
        jacobian = np.zeros((3, len(state)))
        jacobian[0, :2] = left * cos / depths[0] ** 2, -1 / depths[0]
        jacobian[1:, 0] = -(sin + downs * cos) / depths
        jacobian[2, 4] = (downs[1] * sin - cos) / depths[1]
        jacobian[:, 5] = left * downs[0] / depths[0], *(-1 - downs**2)
        return np.array([-left / depths[0], *downs]), jacobian

    def predict(self, elapsed_s: float) -> None:
        t, step, noise = elapsed_s, np.eye(6), np.zeros((6, 6))
        step[0, 2] = step[1, 3] = t
        noise[0:4:2, 0:4:2] = noise[1:4:2, 1:4:2] = ACCELERATION**2 * np.array(
            [[t**3 / 3, t**2 / 2], [t**2 / 2, t]]
        )
        self.state, self.covariance = step @ self.state, step @ self.covariance @ step.T + noise

    def correct(self, rays: np.ndarray, valid: np.ndarray, noise: float) -> None:
        expected, jacobian = self.project(self.state)
        jacobian = jacobian[valid]
        cross = self.covariance @ jacobian.T
        gain = np.linalg.solve(jacobian @ cross + noise**2 * np.eye(len(jacobian)), cross.T).T
        gain[5] = 0  # the tilt is allowed for and never learned, as in Schmidt's filter
        self.state = self.state + gain @ (rays - expected)[valid]
        self.state[:2] = self.state[:2].clip(-_FURTHEST_M, _FURTHEST_M)
        kept = np.eye(6) - gain @ jacobian
        self.covariance = kept @ self.covariance @ kept.T + noise**2 * gain @ gain.T


class GroundTracker:
    """Gives each track its `ground`, if the camera's height is set."""

    def __init__(self, settings: GroundPlane, warn: Callable[[str], None] = _LOG.warning) -> None:
        if settings.calibration and not settings.height_m:
            raise SettingsError("ground.calibration needs ground.height_m, the camera's height")
        self._settings, self._time_s = settings, 0.0
        self._calibration = read_calibration(settings.calibration) if settings.calibration else None
        self._filters: dict[int, GroundFilter] = {}
        self._placement = Placement(settings)
        self._pose: np.ndarray | None = None

    def image_motion(self, frame: Frame) -> np.ndarray | None:
        """Where the camera's poses say that the last frame's pixels went, as 2 x 3."""
        pose, calibration = (
            self._placement.in_world(frame),
            self._calibration or frame.info.calibration,
        )
        before, self._pose = self._pose, None if pose is None else pose.array
        if before is None or self._pose is None or calibration is None:
            return None
        return image_motion(
            calibration, frame.size, self._pose[:3, :3].T @ before[:3, :3], NO_BOXES
        )

    def update(self, frame: Frame, people: list[Track]) -> None:
        if not self._settings.height_m:
            return
        if (calibration := self._calibration or frame.info.calibration) is None:
            raise SettingsError(
                "ground.height_m needs ground.calibration, since this source brings none"
            )
        elapsed_s, self._time_s = frame.time_s - self._time_s, frame.time_s
        before, self._filters = self._filters, {}
        for person in people:
            measurement = _measurement(calibration, person.box, frame.size)
            if (known := before.get(person.id)) is None:
                known = GroundFilter(
                    self._settings.height_m, np.radians(self._settings.tilt_deg), *measurement
                )
            else:
                known.predict(elapsed_s)
                if not person.missed:
                    known.correct(*measurement)
            self._filters[person.id], position = known, known.state[:2]
            position = position * (1 + _TOES_M / max(np.hypot(*position), _TOES_M))
            person.ground = Ground(
                position, known.state[2:4].copy(), known.covariance[:4, :4].copy()
            )


def _measurement(
    calibration: Calibration, box: np.ndarray, size: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray, float]:
    """The three rays, which of them the frame's edge leaves true, and their noise."""
    x, y, width, height = box
    foot, head = calibration.rays(
        np.array([[x + width / 2, y + height], [x + width / 2, y]]).clip(0, size), size
    ).clip(-5, 5)
    valid = np.array([True, y + height < size[1] - 0.03 * height, y > 0.02 * height])
    noise = _EDGE_NOISE * (8 if cut_at_one_side(box[None], size[0])[0] else 1)
    return np.array([*foot, head[1]]), valid, noise * float(np.hypot(*(foot - head))) + 1e-4
