"""What a source knows of the camera and of each frame, besides its pixels."""

import math

import cv2
import numpy as np
from msgspec import Struct
from numpy.typing import ArrayLike

from posewire.core import limits
from posewire.core.errors import PosewireError, SettingsError

_COEFFICIENTS = {
    "plumb_bob": (0, 4, 5, 8, 12, 14),
    "rational_polynomial": (8, 12, 14),
    "equidistant": (4,),
}
_PRECISE = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 1e-4)


class Calibration(Struct, frozen=True):
    matrix: tuple[float, ...]  # 3 x 3, by rows
    distortion: tuple[float, ...] = ()
    model: str = "plumb_bob"
    size: tuple[int, int] | None = None  # of the calibrated pictures, if known

    def __post_init__(self) -> None:
        if len(self.matrix) != 9 or not (self.matrix[0] > 0 and self.matrix[4] > 0):
            raise ValueError("camera_matrix must have 9 numbers, with focal lengths above 0")
        if not np.isfinite(self.matrix + self.distortion).all() or (
            self.size and min(self.size) <= 0
        ):
            raise ValueError("its numbers must be finite, and the image's size above 0")
        if self.model not in _COEFFICIENTS:
            raise ValueError(
                f"distortion_model must be one of {', '.join(_COEFFICIENTS)}, not {self.model!r}"
            )
        if len(self.distortion) not in _COEFFICIENTS[self.model]:
            raise ValueError(
                f"{self.model} does not take {len(self.distortion)} distortion coefficients"
            )

    @classmethod
    def of_view(cls, fov_deg: float, size: tuple[int, int]) -> "Calibration":
        """An ideal pinhole with this horizontal field of view."""
        width, height = size
        focal = width / 2 / math.tan(math.radians(fov_deg) / 2)
        return cls((focal, 0, (width - 1) / 2, 0, focal, (height - 1) / 2, 0, 0, 1), size=size)

    def _zoom(self, frame_size: tuple[int, int]) -> np.ndarray:
        zoom = np.divide(self.size or frame_size, frame_size)
        if abs(zoom[0] / zoom[1] - 1) > 0.02:
            raise PosewireError(
                f"the calibration is for pictures of {self.size}, "
                f"and frames of {frame_size} have another shape"
            )
        return zoom

    def rays(self, pixels: np.ndarray, frame_size: tuple[int, int]) -> np.ndarray:
        """Pixels (n, 2) as x / z and y / z of their rays. A scaled picture is allowed for."""
        points = ((pixels + 0.5) * self._zoom(frame_size) - 0.5)[:, None]
        matrix = np.array(self.matrix, float).reshape(3, 3)
        if self.model == "equidistant":
            return cv2.fisheye.undistortPoints(points, matrix, np.array(self.distortion))[:, 0]
        if any(self.distortion):
            points = cv2.undistortImagePoints(
                points, matrix, np.array(self.distortion), None, _PRECISE
            )
        return (points.reshape(-1, 2) - matrix[:2, 2]) / matrix.diagonal()[:2]

    def pixels(self, rays: np.ndarray, frame_size: tuple[int, int]) -> np.ndarray:
        """The inverse of `rays`."""
        project = cv2.fisheye.projectPoints if self.model == "equidistant" else cv2.projectPoints
        points = project(
            np.column_stack([rays, np.ones(len(rays))])[:, None],
            np.zeros(3),
            np.zeros(3),
            np.array(self.matrix, float).reshape(3, 3),
            np.array(self.distortion or [0.0] * 4),
        )[0]
        return (points.reshape(-1, 2) + 0.5) / self._zoom(frame_size) - 0.5


class CameraPose(Struct, frozen=True):
    matrix: tuple[float, ...]  # 4 x 4 by rows, from the camera's optical axes to the world
    frame: str = "world"

    @classmethod
    def of(cls, matrix: ArrayLike, frame: str = "world") -> "CameraPose":
        """Raises a ValueError unless `matrix` is a rotation and a translation."""
        try:
            array = np.asarray(matrix, float)
        except (TypeError, ValueError):
            raise SettingsError("camera_pose must be a 4 x 4 matrix of numbers") from None
        if array.shape != (4, 4):
            raise SettingsError(f"camera_pose must be a 4 x 4 matrix, not of shape {array.shape}")
        if not (np.abs(array) < limits.WORLD_M).all():
            raise SettingsError(f"camera_pose must be finite, and within {limits.WORLD_M:g} m")
        if np.abs(array[3] - (0, 0, 0, 1)).max() > 1e-6:
            raise SettingsError(
                f"camera_pose's last row must be 0 0 0 1, not {array[3]}; is it transposed?"
            )
        rotation = array[:3, :3]
        if np.abs(rotation.T @ rotation - np.eye(3)).max() > 0.02 or np.linalg.det(rotation) < 0:
            raise SettingsError(
                "camera_pose's upper left 3 x 3 must be a rotation, with no scale or mirroring"
            )
        return cls(tuple(array.ravel().tolist()), frame)

    @property
    def array(self) -> np.ndarray:
        return np.array(self.matrix).reshape(4, 4)


class FrameInfo(Struct, frozen=True, kw_only=True):
    """It goes with a frame from the source to every stage."""

    calibration: Calibration | None = None
    calibration_fault: str = ""  # why the source's own calibration is of no use
    pose: CameraPose | None = None
    stamp_ns: int | None = None  # by the source's own clock, which a trajectory's times are on
    frame_id: str | None = None  # ROS's name for the camera's axes
    topic: str = ""  # ROS's name for the images
    file_name: str | None = None  # of a picture in a folder
