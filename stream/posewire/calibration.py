"""A camera's intrinsics and lens distortion, from a ROS or an OpenCV calibration file."""

import re
from typing import Any

import cv2
import numpy as np
import yaml
from msgspec import Struct

from posewire import limits
from posewire.errors import PosewireError
from posewire.textfiles import read_text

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


class _Loader(yaml.SafeLoader):
    pass


def _matrix(loader: _Loader, node: Any) -> dict:
    return loader.construct_mapping(node)


_Loader.add_constructor("tag:yaml.org,2002:opencv-matrix", _matrix)


def _numbers(entry: Any) -> tuple[float, ...]:
    entry = entry.get("data") if isinstance(entry, dict) else entry
    if not isinstance(entry, list) or len(entry) > 14:
        raise ValueError("it needs camera_matrix and distortion_coefficients, each with its data")
    return tuple(
        float(number) for row in entry for number in (row if isinstance(row, list) else [row])
    )


def read_calibration(path: str) -> Calibration:
    text = read_text(path, "calibration file", limits.TEXT_FILE_BYTES)
    try:
        # OpenCV's directive is not YAML.
        fields = yaml.load(re.sub(r"(?m)^%YAML.*", "", text), _Loader)
        if not isinstance(fields, dict):
            raise ValueError("it has no camera_matrix")
        size = (
            (int(fields["image_width"]), int(fields["image_height"]))
            if {"image_width", "image_height"} <= fields.keys()
            else None
        )
        model = fields.get(
            "distortion_model", "equidistant" if fields.get("fisheye_model") else "plumb_bob"
        )
        return Calibration(
            _numbers(fields.get("camera_matrix")),
            _numbers(fields.get("distortion_coefficients")),
            str(model),
            size,
        )
    except (yaml.YAMLError, ValueError, TypeError, OverflowError, RecursionError) as error:
        raise PosewireError(
            f"{path} is not a camera calibration: {' '.join(str(error).split())}"
        ) from None
