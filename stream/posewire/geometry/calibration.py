"""A camera's intrinsics and lens distortion, from the files of ROS, Kalibr and OpenCV."""

import re
from collections.abc import Sequence
from typing import Any

import yaml

from posewire.core import limits
from posewire.core.camera import Calibration
from posewire.core.errors import PosewireError
from posewire.core.messages import Frame
from posewire.core.textfiles import read_text
from posewire.settings import GroundPlane

_MODELS = {
    **dict.fromkeys(("", "none", "radtan", "radial-tangential", "brown_conrady"), "plumb_bob"),
    **dict.fromkeys(("fisheye", "equi", "kannala_brandt", "kannala_brandt4"), "equidistant"),
}
_INI_FIELDS = ("width", "height", "camera matrix", "distortion")


class _Loader(yaml.SafeLoader):
    pass


_Loader.add_multi_constructor(
    "tag:yaml.org,2002:opencv-", lambda loader, _, node: loader.construct_mapping(node)
)


def calibration_of(
    matrix: Sequence[float], distortion: Sequence[float], model: str, size: tuple[int, int] | None
) -> Calibration:
    """Takes a lens model by any of its usual names. Raises ValueError if it is of no use."""
    model, coefficients = _MODELS.get(model.lower(), model.lower()), tuple(map(float, distortion))
    if model == "equidistant" and not any(coefficients[4:]):  # RealSense pads it to five
        coefficients = coefficients[:4]
    if model == "rational_polynomial" and len(coefficients) < 8:
        model = "plumb_bob"
    return Calibration(tuple(map(float, matrix)), coefficients, model, size)


def _numbers(entry: Any) -> list[float]:
    entry = entry.get("data") if isinstance(entry, dict) else entry
    if not isinstance(entry, list) or len(entry) > 14:
        raise ValueError("it needs camera_matrix and distortion_coefficients, each with its data")
    return [float(number) for row in entry for number in (row if isinstance(row, list) else [row])]


def _from_ros_or_opencv(fields: dict) -> Calibration:
    sized = {"image_width", "image_height"} <= fields.keys()
    return calibration_of(
        _numbers(fields.get("camera_matrix")),
        _numbers(fields.get("distortion_coefficients")),
        str(fields.get("distortion_model", "fisheye" if fields.get("fisheye_model") else "")),
        (int(fields["image_width"]), int(fields["image_height"])) if sized else None,
    )


def _from_kalibr(chain: dict, topic: str) -> Calibration:
    cameras = [camera for camera in chain.values() if isinstance(camera, dict)]
    place = topic.removesuffix("/compressed")
    camera = next((each for each in cameras if each.get("rostopic") == place), chain["cam0"])
    if not (isinstance(camera, dict) and {"intrinsics", "resolution"} <= camera.keys()):
        raise ValueError("a camera of a camchain needs intrinsics and resolution")
    if (kind := camera.get("camera_model", "pinhole")) != "pinhole":
        raise ValueError(f"camera_model must be pinhole, not {kind!r}")
    (fx, fy, cx, cy), (width, height) = _numbers(camera["intrinsics"]), camera["resolution"]
    return calibration_of(
        (fx, 0, cx, 0, fy, cy, 0, 0, 1),
        _numbers(camera.get("distortion_coeffs", [])),
        str(camera.get("distortion_model", "")),
        (int(width), int(height)),
    )


def _from_ini(text: str) -> Calibration:
    """Names on lines of their own, each above its numbers. Of a stereo pair, the first."""
    values = []
    for name in _INI_FIELDS:
        if not (
            found := re.search(rf"(?mi)^[ \t]*{name}\s*\n((?:[ \t\r]*(?:[-+.\d].*)?\n)*)", text)
        ):
            raise ValueError(f"it has no {name}")
        values.append([float(word) for word in found[1].split()])
    width, height, matrix, distortion = values
    if len(width + height) != 2:
        raise ValueError("its width and height must be one number each")
    return calibration_of(matrix, distortion, "", (int(width[0]), int(height[0])))


def read_calibration(path: str, topic: str = "") -> Calibration:
    """`topic` chooses among the cameras of a Kalibr chain; otherwise it is the first."""
    text = read_text(path, "calibration file", limits.TEXT_FILE_BYTES)
    try:
        if re.search(r"(?m)^[ \t]*\[image\]", text):
            return _from_ini(text + "\n")
        # OpenCV's directive is not YAML.
        fields = yaml.load(re.sub(r"(?m)^%YAML.*", "", text), _Loader)
        if not isinstance(fields, dict):
            raise ValueError("it has no camera_matrix")
        return _from_kalibr(fields, topic) if "cam0" in fields else _from_ros_or_opencv(fields)
    except (yaml.YAMLError, ValueError, TypeError, OverflowError, RecursionError) as error:
        raise PosewireError(
            f"{path} is not a camera calibration: {' '.join(str(error).split())}"
        ) from None


class Lens:
    """Each frame's calibration: the file's, or else the source's, or else the field of view's."""

    def __init__(self, settings: GroundPlane) -> None:
        self._path, self._fov_deg = settings.calibration, settings.fov_deg
        self._by_topic = {"": read_calibration(self._path)} if self._path else {}

    def __call__(self, frame: Frame) -> Calibration | None:
        if self._path:
            if (topic := frame.info.topic) not in self._by_topic:
                self._by_topic[topic] = read_calibration(self._path, topic)
            return self._by_topic[topic]
        if frame.info.calibration is None and self._fov_deg:
            return Calibration.of_view(self._fov_deg, frame.size)
        return frame.info.calibration
