"""A node on the user's own ROS 2. Importing this imports rclpy."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from posewire.core.errors import PosewireError, SettingsError

try:
    import rclpy
    import rclpy.duration
    import rclpy.executors
    import rclpy.qos
    from rclpy.exceptions import InvalidTopicNameException
    from rclpy.validate_full_topic_name import validate_full_topic_name
except ImportError as error:
    raise PosewireError(
        f"ros2:// needs ROS 2's rclpy ({error}): source its setup.bash, and run posewire "
        "on the same Python"
    ) from None


def checked_topic(name: str, what: str) -> str:
    """The topic's full name."""
    name = "/" + name.strip("/")
    try:
        validate_full_topic_name(name)
    except InvalidTopicNameException as error:
        reason = str(error).splitlines()[0].rstrip(":")
        raise SettingsError(f"{what} cannot be {name}: {reason}") from None
    return name


def message_type(name: str) -> Any:
    """The class of a name such as std_msgs/msg/String."""
    package, _, kind = name.split("/")
    try:
        return getattr(import_module(f"{package}.msg"), kind)
    except ImportError:
        raise PosewireError(f"ros2:// needs ROS 2's package {package}") from None


@contextmanager
def running_node(role: str) -> Iterator[Any]:
    """In a context of its own, so that signals and the command line stay ours."""
    context = rclpy.Context()
    context.init(args=[])
    node = rclpy.create_node(
        f"posewire_{role}_{os.getpid()}",
        context=context,
        enable_rosout=False,
        start_parameter_services=False,
    )
    try:
        yield node
    finally:
        node.destroy_node()
        context.try_shutdown()
