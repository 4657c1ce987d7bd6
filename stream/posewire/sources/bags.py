"""ROS 1 and ROS 2 bags, through rosbags."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from posewire.core.camera import Calibration, FrameInfo
from posewire.core.errors import PosewireError, SettingsError
from posewire.settings import Capture, GroundPlane
from posewire.sources.base import Picture, Source, Warn
from posewire.sources.files import decode_image

try:
    from rosbags.highlevel import AnyReader
    from rosbags.typesys import Stores, get_typestore
except ImportError:
    raise PosewireError("reading a bag needs rosbags: pip install rosbags") from None

_IMAGES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
# Bytes a pixel, and the conversion to BGR. ROS and OpenCV name Bayer patterns from different
# corners.
_ENCODINGS = {
    "bgr8": (3, None),
    "8UC3": (3, None),
    "rgb8": (3, cv2.COLOR_RGB2BGR),
    "bgra8": (4, cv2.COLOR_BGRA2BGR),
    "rgba8": (4, cv2.COLOR_RGBA2BGR),
    "mono8": (1, cv2.COLOR_GRAY2BGR),
    "8UC1": (1, cv2.COLOR_GRAY2BGR),
    "mono16": (2, cv2.COLOR_GRAY2BGR),
    "yuv422": (2, cv2.COLOR_YUV2BGR_UYVY),
    "uyvy": (2, cv2.COLOR_YUV2BGR_UYVY),
    "yuv422_yuy2": (2, cv2.COLOR_YUV2BGR_YUY2),
    "yuyv": (2, cv2.COLOR_YUV2BGR_YUY2),
    "bayer_rggb8": (1, cv2.COLOR_BayerBG2BGR),
    "bayer_bggr8": (1, cv2.COLOR_BayerRG2BGR),
    "bayer_gbrg8": (1, cv2.COLOR_BayerGR2BGR),
    "bayer_grbg8": (1, cv2.COLOR_BayerGB2BGR),
}


def _pixels(message: Any) -> np.ndarray:
    if hasattr(message, "format"):
        if (image := decode_image(message.data)) is None:
            raise ValueError(f"an image of format {message.format!r} cannot be decoded")
        return image
    if message.encoding not in _ENCODINGS:
        raise ValueError(f"the encoding {message.encoding!r} is not one of {', '.join(_ENCODINGS)}")
    depth, conversion = _ENCODINGS[message.encoding]
    rows = message.data.reshape(message.height, message.step)[:, : message.width * depth]
    image = rows.reshape(message.height, message.width, depth)
    if message.encoding == "mono16":
        image = image[..., 0 if message.is_bigendian else 1]
    return image if conversion is None else cv2.cvtColor(image, conversion)


def _calibration(info: Any, rectified: bool) -> Calibration | None:
    matrix, distortion, projection = (
        getattr(info, name if hasattr(info, name) else name.upper()) for name in "kdp"
    )
    if matrix[0] == 0:  # uncalibrated
        return None
    if rectified and projection[0]:
        return Calibration(
            tuple(projection.reshape(3, 4)[:, :3].ravel().tolist()), size=(info.width, info.height)
        )
    return Calibration(
        tuple(matrix.tolist()),
        tuple(distortion.tolist()),
        info.distortion_model or "plumb_bob",
        (info.width, info.height),
    )


class Bag(Source):
    def __init__(self, path: Path, settings: Capture, ground: GroundPlane | None = None) -> None:
        self._path = path
        with self._reader() as reader:
            topics = {
                name: topic.msgcount
                for name, topic in reader.topics.items()
                if topic.msgtype in _IMAGES and topic.msgcount
            }
            infos = [
                name
                for name, topic in reader.topics.items()
                if topic.msgtype == "sensor_msgs/msg/CameraInfo"
            ]
            if not topics:
                raise PosewireError(f"the bag {path} has no images")
            colour = [name for name in topics if "depth" not in name.lower()] or list(topics)
            if settings.topic not in topics and (settings.topic or len(colour) > 1):
                raise SettingsError(
                    f"capture.topic must be one of this bag's image topics: {', '.join(topics)}"
                )
            self._topic = settings.topic or colour[0]
            # A camera's information sits beside its images, in the same namespace.
            self._info = max(
                (name for name in infos if self._topic.startswith(name.rpartition("/")[0] + "/")),
                key=len,
                default=None,
            )
            self.count = topics[self._topic]
            if self.count > 1 and reader.duration > self.count * 10**6:
                self.fps = (self.count - 1) / (reader.duration / 1e9)

    @contextmanager
    def _reader(self) -> Iterator[AnyReader]:
        try:
            with AnyReader([self._path], default_typestore=get_typestore(Stores.LATEST)) as reader:
                yield reader
        except PosewireError:
            raise
        except Exception as error:  # each storage format raises its own
            raise PosewireError(f"cannot read the bag {self._path}: {error}") from None

    def _messages(self, reader: AnyReader, topic: str) -> Iterator[tuple[int, Any]]:
        for connection, logged_ns, raw in reader.messages(reader.topics[topic].connections):
            yield logged_ns, reader.deserialize(raw, connection.msgtype)

    def pictures(self, warn: Warn, first: int = 0) -> Iterator[Picture]:
        with self._reader() as reader:
            info = next(self._messages(reader, self._info), None) if self._info else None
            calibration = info and _calibration(info[1], "rect" in self._topic)
            epoch_ns = None
            time_ns = 0
            for index, (logged_ns, message) in enumerate(self._messages(reader, self._topic)):
                stamp_ns = (
                    message.header.stamp.sec * 10**9 + message.header.stamp.nanosec or logged_ns
                )
                epoch_ns = stamp_ns if epoch_ns is None else epoch_ns
                time_ns = max(time_ns, stamp_ns - epoch_ns)
                if index >= first:
                    yield Picture(
                        _pixels(message), time_ns, FrameInfo(calibration=calibration), epoch_ns
                    )
