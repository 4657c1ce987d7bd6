"""The images in a ROS 1 or ROS 2 bag, with the calibration and the poses that it has for them."""

from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from posewire.core.errors import PosewireError, SettingsError
from posewire.settings import Capture, GroundPlane
from posewire.sources.bag_files import Topic, open_bag
from posewire.sources.base import Picture, Source, Warn
from posewire.sources.ros_images import IMAGE_TYPES, INFO_TYPE, ImageDecoder, info_beside
from posewire.sources.ros_robot import ODOMETRY_TYPE, STATIC_TF, TF, Robot

_READ_AHEAD_NS = 10**9  # a pose may be recorded well after the image that needs it


def _of_kind(topics: dict[str, Topic], *kinds: str) -> list[str]:
    return [name for name, topic in topics.items() if topic.kind in kinds and topic.messages]


def _image_topic(images: list[str], asked: str) -> str:
    colour = [name for name in images if "depth" not in name.lower()] or images
    if asked not in images and (asked or len(colour) > 1):
        raise SettingsError(
            f"capture.topic must be one of this bag's image topics: {', '.join(images)}"
        )
    return asked or colour[0]


def _odometry_topic(topics: list[str], asked: str) -> str | None:
    for name in topics:
        if name.lstrip("/") == (asked.lstrip("/") or "odom"):
            return name
    if asked:
        raise SettingsError(
            f"ground.odometry is {asked}, and this bag's odometry topics are: "
            f"{', '.join(topics) or 'none'}"
        )
    return None


class Bag(Source):
    def __init__(self, path: Path, settings: Capture, ground: GroundPlane | None = None) -> None:
        self._path, self._ground = path, ground or GroundPlane()
        with open_bag(path) as bag:
            topics, duration_ns = bag.topics, bag.duration_ns
        if not (images := _of_kind(topics, *IMAGE_TYPES)):
            raise PosewireError(f"the bag {path} has no images")
        self._topic = _image_topic(images, settings.topic)
        hearers: dict[str | None, Callable] = {
            info_beside(self._topic, _of_kind(topics, INFO_TYPE)): Robot.hear_info
        }
        if self._ground.wants_metres and not self._ground.trajectory:
            odometry = _odometry_topic(_of_kind(topics, ODOMETRY_TYPE), self._ground.odometry)
            hearers |= {
                odometry: Robot.hear_odometry,
                TF: Robot.hear_tf,
                STATIC_TF: Robot.hear_static_tf,
            }
        self._hearers = {name: hear for name, hear in hearers.items() if name and name in topics}
        self.count = topics[self._topic].messages
        if self.count > 1 and duration_ns > self.count * 10**6:
            self.fps = (self.count - 1) / (duration_ns / 1e9)

    def pictures(self, warn: Warn, first: int = 0) -> Iterator[Picture]:
        robot, decode = Robot(self._topic, self._ground, warn), ImageDecoder()
        with open_bag(self._path) as bag, open_bag(self._path) as ahead:
            # What is published once holds from the start, however late it was recorded.
            for name, hear in self._hearers.items():
                if hear in (Robot.hear_info, Robot.hear_static_tf):
                    for _, logged_ns, message in islice(ahead.messages([name]), 1):
                        hear(robot, message, logged_ns)
            others = ahead.messages(self._hearers if self._ground.wants_metres else ())
            other, epoch_ns, time_ns = next(others, None), None, 0
            for index, (_, logged_ns, image) in enumerate(bag.messages([self._topic])):
                while other and other.logged_ns < logged_ns + _READ_AHEAD_NS:
                    self._hearers[other.topic](robot, other.message, other.logged_ns)
                    other = next(others, None)
                info = robot.info(image, logged_ns)
                assert info.stamp_ns is not None
                epoch_ns = info.stamp_ns if epoch_ns is None else epoch_ns
                time_ns = max(time_ns, info.stamp_ns - epoch_ns)
                if index >= first:
                    yield Picture(decode(image), time_ns, info, epoch_ns)
