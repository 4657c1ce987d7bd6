"""ROS's image and calibration messages, whether from a bag or from rclpy."""

import re
from collections.abc import Iterable
from typing import Any

import cv2
import numpy as np

from posewire.core.camera import Calibration
from posewire.geometry.calibration import calibration_of

IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
INFO_TYPE = "sensor_msgs/msg/CameraInfo"

# Channels, and the conversion to BGR. ROS and OpenCV name Bayer patterns from different corners.
_LAYOUTS = {
    "bgr": (3, None),
    "rgb": (3, cv2.COLOR_RGB2BGR),
    "bgra": (4, cv2.COLOR_BGRA2BGR),
    "rgba": (4, cv2.COLOR_RGBA2BGR),
    "mono": (1, cv2.COLOR_GRAY2BGR),
    "bayer_rggb": (1, cv2.COLOR_BayerBG2BGR),
    "bayer_bggr": (1, cv2.COLOR_BayerRG2BGR),
    "bayer_gbrg": (1, cv2.COLOR_BayerGR2BGR),
    "bayer_grbg": (1, cv2.COLOR_BayerGB2BGR),
}
# The bytes of a channel, and its layout.
_ENCODINGS = {
    **{f"{name}{8 * size}": (size, *_LAYOUTS[name]) for name in _LAYOUTS for size in (1, 2)},
    "8UC1": (1, *_LAYOUTS["mono"]),
    "8UC3": (1, *_LAYOUTS["bgr"]),
    "8UC4": (1, *_LAYOUTS["bgra"]),
    "16UC1": (2, *_LAYOUTS["mono"]),
    **dict.fromkeys(("yuv422", "uyvy"), (1, 2, cv2.COLOR_YUV2BGR_UYVY)),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), (1, 2, cv2.COLOR_YUV2BGR_YUY2)),
}


class ImageDecoder:
    """Gives BGR, or raises ValueError.

    Sixteen bits often hold ten or twelve, and nothing says so. The brightest value so far does.
    """

    def __init__(self) -> None:
        self._bits = 8

    def __call__(self, message: Any) -> np.ndarray:
        data = np.frombuffer(message.data, np.uint8)
        if hasattr(message, "format"):
            flags = cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH
            if not len(data) or (image := cv2.imdecode(data, flags)) is None:
                raise ValueError(f"an image of format {message.format!r} cannot be decoded")
            return self._as_bytes(image)
        if message.encoding not in _ENCODINGS:
            raise ValueError(
                f"the encoding {message.encoding!r} is not one of {', '.join(_ENCODINGS)}"
            )
        size, channels, conversion = _ENCODINGS[message.encoding]
        height, width, step = message.height, message.width, message.step
        if not 0 < width * channels * size <= step or not 0 < height * step <= len(data):
            raise ValueError(
                f"a {message.encoding} image of {width} x {height}, with a step of {step}, "
                f"cannot have {len(data)} bytes"
            )
        rows = data[: height * step].reshape(height, step)[:, : width * channels * size]
        if size == 2:
            rows = rows.view(">u2" if message.is_bigendian else "<u2").astype(np.uint16)
        image = self._as_bytes(rows.reshape(height, width, channels))
        try:
            return image if conversion is None else cv2.cvtColor(image, conversion)
        except cv2.error:
            raise ValueError(f"a {message.encoding} image cannot be {width} x {height}") from None

    def _as_bytes(self, image: np.ndarray) -> np.ndarray:
        if image.dtype != np.uint16:
            return image
        self._bits = max(self._bits, int(image.max()).bit_length())
        return (image >> (self._bits - 8)).astype(np.uint8)


def info_beside(image_topic: str, info_topics: Iterable[str]) -> str | None:
    """A camera's information sits in its images' namespace, or in the nearest one above."""
    above = [name for name in info_topics if image_topic.startswith(name[: name.rfind("/") + 1])]
    return max(
        above, key=lambda name: (name.rfind("/"), name.endswith("camera_info")), default=None
    )


def calibration_from(info: Any, image_topic: str) -> Calibration | None:
    """Of the pictures as they are published. Raises ValueError if it is of no use."""
    matrix, distortion, projection = (
        getattr(info, name if hasattr(info, name) else name.upper()) for name in "kdp"
    )
    if matrix[0] == 0:  # uncalibrated
        return None
    matrix, model = np.array(matrix, float).reshape(3, 3), info.distortion_model
    if re.search(r"(?<![a-z])rect", image_topic) and projection[0]:
        matrix, distortion, model = np.array(projection, float).reshape(3, 4)[:, :3], (), ""
    # The matrix is for the whole sensor, which is first cropped and then binned.
    roi, size = info.roi, np.array([info.width, info.height])
    corner, extent = np.array([roi.x_offset, roi.y_offset]), np.array([roi.width, roi.height])
    if extent.all() and (corner + extent <= size).all():
        matrix[:2, 2] -= corner
        size = extent
    binning = np.maximum([info.binning_x, info.binning_y], 1)
    matrix[:2, 2] -= (binning - 1) / 2
    matrix[:2] /= binning[:, None]
    width, height = (size // binning).tolist()
    return calibration_of(
        matrix.ravel().tolist(), distortion, model, (width, height) if size.all() else None
    )
