"""What a source knows of the camera and of each frame, besides its pixels."""

import cv2
import numpy as np
from msgspec import Struct

from posewire.core.errors import PosewireError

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

    def rays(self, pixels: np.ndarray, frame_size: tuple[int, int]) -> np.ndarray:
        """Pixels (n, 2) as x / z and y / z of their rays. A scaled picture is allowed for."""
        zoom = np.divide(self.size or frame_size, frame_size)
        if abs(zoom[0] / zoom[1] - 1) > 0.02:
            raise PosewireError(
                f"the calibration is for pictures of {self.size}, "
                f"and frames of {frame_size} have another shape"
            )
        points, matrix = ((pixels + 0.5) * zoom - 0.5)[:, None], np.reshape(self.matrix, (3, 3))
        if self.model == "equidistant":
            return cv2.fisheye.undistortPoints(points, matrix, np.array(self.distortion))[:, 0]
        undistorted = cv2.undistortImagePoints(
            points, matrix, np.array(self.distortion or [0.0] * 4), None, _PRECISE
        )
        return (undistorted[:, 0] - matrix[:2, 2]) / matrix.diagonal()[:2]


class CameraPose(Struct, frozen=True):
    matrix: tuple[float, ...]  # 4 x 4 by rows, from the camera's optical axes to the world
    frame: str = "world"


class FrameInfo(Struct, frozen=True, kw_only=True):
    """It goes with a frame from the source to every stage."""

    calibration: Calibration | None = None
    pose: CameraPose | None = None
    stamp_ns: int | None = None  # the source's own time, where frames are timed by another clock
    file_name: str | None = None  # of a picture in a folder
