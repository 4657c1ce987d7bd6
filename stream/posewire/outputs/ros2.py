"""Publishes to ROS 2: `ros2://`, or `ros2:///NAMESPACE`."""

from contextlib import ExitStack
from functools import cache
from typing import Any

import numpy as np

from posewire.outputs.base import Output
from posewire.outputs.ros_messages import NAMESPACE, TOPICS, Translation
from posewire.runtime.rclpy_node import checked_topic, message_type, rclpy, running_node

_DEPTH = 100  # tracks come in a burst, one for each person
_FAREWELL_S = 1.0
_type = cache(message_type)


def namespace_of(target: str) -> str:
    for kind in TOPICS.values():
        _type(kind)
    return checked_topic(target.partition("://")[2].strip("/") or NAMESPACE, "a ROS 2 namespace")


def make(kind: str, **fields: Any) -> Any:
    return _type(kind)(**fields)


class Ros2Output(Output):
    """Its topics appear at once, so that subscribers have found them by the first frame."""

    def __init__(self, target: str, *, force: bool = False) -> None:
        super().__init__(target, force=force)
        self._open = ExitStack()
        node, namespace = self._open.enter_context(running_node("output")), namespace_of(target)
        self._publishers = {
            name: node.create_publisher(_type(kind), f"{namespace}/{name}", _DEPTH)
            for name, kind in TOPICS.items()
        }

    def write(self, message: dict[str, Any], image: np.ndarray | None) -> None:
        # Markers cost more than all the rest, and are seldom watched.
        watched = self._publishers["markers"].get_subscription_count()
        topics = TOPICS.keys() if watched else TOPICS.keys() - {"markers"}
        for name, translated in Translation(message, make).messages(topics):
            self._publishers[name].publish(translated)

    def close(self) -> None:
        with self._open:
            for publisher in self._publishers.values():
                publisher.wait_for_all_acked(rclpy.duration.Duration(seconds=_FAREWELL_S))
