"""A live ROS 2 image topic, `ros2:///TOPIC`, with its calibration and the robot's odometry."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing
from importlib.util import find_spec
from typing import Any

from msgspec.structs import replace

from posewire.core.errors import SettingsError
from posewire.core.pixels import as_bgr
from posewire.runtime.rclpy_node import checked_topic, message_type, rclpy, running_node
from posewire.settings import Capture, GroundPlane
from posewire.sources.base import USUAL_FPS, Picture, Source, Warn
from posewire.sources.losses import Losses
from posewire.sources.ros_images import IMAGE_TYPES, INFO_TYPE, ImageDecoder, info_beside
from posewire.sources.ros_robot import ODOMETRY_TYPE, STATIC_TF, TF, Robot, stamp_ns

_TF_TYPE = "tf2_msgs/msg/TFMessage"
_LOOK_ROUND_S = 0.25  # for publishers that have come, or changed
_QUIET_S = 3.0
_INFO_WAIT_S = 5.0
_MOST_AT_ONCE = 200  # messages taken before an image goes on, so that a flood cannot hold it
_BACKLOG = 100


class Subscriptions:
    """Each takes its publishers' own QoS: any other would hear nothing, or lose more."""

    def __init__(self, node: Any) -> None:
        self._node, self.heard = node, 0
        self._held: dict[str, tuple[tuple, Any]] = {}

    def match(self, topic: str, kinds: tuple[str, ...], depth: int, hear: Callable) -> bool:
        """Subscribes, or does so afresh if the publishers have changed. Whether there are any."""
        if not (publishers := self._node.get_publishers_info_by_topic(topic)):
            return False
        if (kind := publishers[0].topic_type) not in kinds:
            raise SettingsError(f"{topic} is a {kind}, and not a {' or a '.join(kinds)}")
        reliability, durability = rclpy.qos.ReliabilityPolicy, rclpy.qos.DurabilityPolicy
        offers = [each.qos_profile for each in publishers]
        reliable = all(offer.reliability == reliability.RELIABLE for offer in offers)
        latched = all(offer.durability == durability.TRANSIENT_LOCAL for offer in offers)
        terms, subscription = self._held.get(topic, (None, None))
        if terms != (kind, reliable, latched):
            if subscription:
                self._node.destroy_subscription(subscription)
            qos = rclpy.qos.QoSProfile(
                depth=depth,
                reliability=reliability.RELIABLE if reliable else reliability.BEST_EFFORT,
                durability=durability.TRANSIENT_LOCAL if latched else durability.VOLATILE,
            )

            def counted(message: Any) -> None:
                self.heard += 1
                hear(message, time.time_ns())

            subscription = self._node.create_subscription(message_type(kind), topic, counted, qos)
            self._held[topic] = (kind, reliable, latched), subscription
        return True


class Listener:
    """Keeps the newest image, and tells `robot` everything else."""

    def __init__(self, node: Any, topic: str, ground: GroundPlane, warn: Warn) -> None:
        self._node, self._topic, self._ground, self._warn = node, topic, ground, warn
        self._subscriptions, self._losses = Subscriptions(node), Losses()
        self._executor = rclpy.executors.SingleThreadedExecutor(context=node.context)
        self._executor.add_node(node)
        self._looked_s, self._heard_s = 0.0, time.perf_counter()
        self._image: Any = None
        self.robot = Robot(topic, ground, warn)

    def _hear_image(self, image: Any, heard_ns: int) -> None:
        self._image, self._heard_s = image, time.perf_counter()
        self._losses.hear_image(stamp_ns(image.header, heard_ns))

    def _hear_info(self, info: Any, heard_ns: int) -> None:
        self._losses.hear_info()
        self.robot.hear_info(info, heard_ns)

    def _look_round(self, now_s: float) -> None:
        match, topics = self._subscriptions.match, self._node.get_topic_names_and_types()
        if info := info_beside(self._topic, (name for name, kinds in topics if INFO_TYPE in kinds)):
            match(info, (INFO_TYPE,), 5, self._hear_info)
        if self._ground.odometry:
            match(self._ground.odometry, (ODOMETRY_TYPE,), _BACKLOG, self.robot.hear_odometry)
            if not self._ground.mount and find_spec("tf2_msgs"):
                self.robot.expects_tf = match(
                    STATIC_TF, (_TF_TYPE,), _BACKLOG, self.robot.hear_static_tf
                )
                match(TF, (_TF_TYPE,), _BACKLOG, self.robot.hear_tf)
        published = match(self._topic, IMAGE_TYPES, 2, self._hear_image)
        if now_s - self._heard_s > _QUIET_S:
            others = [name for name, kinds in topics if set(kinds) & set(IMAGE_TYPES)]
            self._heard_s = float("inf")  # once for each silence
            self._warn(
                f"{self._topic} has a publisher, and no images come"
                if published
                else f"waiting for a publisher on {self._topic}; "
                f"the image topics are: {', '.join(others) or 'none'}"
            )
        if count := self._losses.count(now_s):
            self._warn(
                f"lost about {count[0]} of the last {count[1]} images on {self._topic}; "
                "a reliable publisher, or compressed images, lose fewer"
            )

    def newest(self, timeout_s: float) -> Any:
        """The newest image since the last call, or None."""
        if (now_s := time.perf_counter()) - self._looked_s > _LOOK_ROUND_S:
            self._looked_s = now_s
            self._look_round(now_s)
        while self._image is None and (left_s := now_s + timeout_s - time.perf_counter()) > 0:
            self._executor.spin_once(left_s)
        for _ in range(_MOST_AT_ONCE):
            heard = self._subscriptions.heard
            self._executor.spin_once(0)
            if heard == self._subscriptions.heard:
                break
        image, self._image = self._image, None
        return image

    def close(self) -> None:
        self._executor.shutdown()


class Ros2Topic(Source):
    live = True

    def __init__(self, url: str, settings: Capture, ground: GroundPlane | None = None) -> None:
        ground = ground or GroundPlane()
        if not (topic := url.partition("://")[2].strip("/") or settings.topic):
            raise SettingsError("a ROS 2 source needs its topic, as in ros2:///camera/image_raw")
        self._topic, self.fps = checked_topic(topic, "the image topic"), settings.fps or USUAL_FPS
        odometry = ground.odometry and checked_topic(ground.odometry, "ground.odometry")
        self._ground = replace(ground, odometry=odometry)
        self._needs_info = ground.wants_metres and not (ground.calibration or ground.fov_deg)

    def pictures(self, warn: Warn, first: int = 0) -> Iterator[Picture | None]:
        decode, patient_until_s = ImageDecoder(), None
        with (
            running_node("source") as node,
            closing(Listener(node, self._topic, self._ground, warn)) as listener,
        ):
            while True:
                if (message := listener.newest(0.1)) is None:
                    yield None
                    continue
                info = listener.robot.info(message, time.time_ns())
                # The calibration may be discovered after the images, and is an error to lack.
                patient_until_s = patient_until_s or time.perf_counter() + _INFO_WAIT_S
                heard_info = info.calibration or info.calibration_fault
                if self._needs_info and not heard_info and time.perf_counter() < patient_until_s:
                    yield None
                    continue
                try:
                    picture = Picture(as_bgr(decode(message)), info=info)
                except ValueError as error:
                    warn(f"dropped an image on {self._topic}: {error}")
                    picture = None
                yield picture
