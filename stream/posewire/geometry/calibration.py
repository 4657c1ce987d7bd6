"""A camera's intrinsics and lens distortion, from a ROS or an OpenCV calibration file."""

import re
from typing import Any

import yaml

from posewire.core import limits
from posewire.core.camera import Calibration
from posewire.core.errors import PosewireError
from posewire.core.textfiles import read_text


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
