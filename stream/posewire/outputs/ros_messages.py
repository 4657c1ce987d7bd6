"""The pose message as standard ROS 2 messages, for rclpy and for bags alike."""

import colorsys
import math
from collections.abc import Callable, Collection, Iterator
from typing import Any

import msgspec
import numpy as np

from posewire.core.skeleton import ANKLES, BONES
from posewire.geometry.placement import ground_frame

NAMESPACE = "/posewire"
TOPICS = {
    "poses": "std_msgs/msg/String",
    "people": "geometry_msgs/msg/PoseArray",
    "tracks": "nav_msgs/msg/Odometry",
    "markers": "visualization_msgs/msg/MarkerArray",
}
Make = Callable[..., Any]  # a message from the name of its type, and some of its fields

_ARROW, _CYLINDER, _LINE_LIST, _TEXT = 0, 3, 5, 9
_DELETE_ALL = 3
_UNKNOWN = 1e6  # the variance of what is not estimated
_BODY_M, _WIDTH_M, _ANKLE_M = 1.7, 0.3, 0.08
_WALKING_M_S = 0.2
_SIGMAS = 2.45  # the ellipse holds 95 %
_FROM_BODY_AXES = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])  # right, away, up to optical
_BONE_ENDS = np.ravel(BONES)


def _spread(block: np.ndarray) -> np.ndarray:
    """ROS's 6 x 6 covariance, from that of x and y."""
    covariance = _UNKNOWN * np.eye(6)
    covariance[:2, :2] = block
    return covariance.ravel()


class Translation:
    """Of one pose message."""

    def __init__(self, message: dict[str, Any], make: Make) -> None:
        self._message, self._make = message, make
        field = "world" if any("world" in person for person in message["people"]) else "ground"
        self._placed = [(person, person[field]) for person in message["people"] if field in person]
        self.stamp_ns = max(0, message.get("stamp_ns", message["time_ns"]))
        sec, nanosec = divmod(self.stamp_ns, 10**9)
        view = message.get("viewpoint", {})
        frame = view.get("frame") or message.get("frame_id") or message["camera"]
        if self._placed:  # live, their places may be from before the poses came or went
            frame = self._placed[0][1].get("frame") or ground_frame(message.get("frame_id"))
        self._view = view if view.get("frame") == frame else {}
        self._floor_m = self._view.get("floor_m", 0.0)
        self._header = make(
            "std_msgs/msg/Header",
            stamp=make("builtin_interfaces/msg/Time", sec=sec, nanosec=nanosec),
            frame_id=frame,
        )

    def messages(self, topics: Collection[str]) -> Iterator[tuple[str, Any]]:
        """Each with its topic. What a planner waits for comes first."""
        poses = [self._pose(*place["position_m"]) for _, place in self._placed]
        if "people" in topics:
            yield "people", self._make(TOPICS["people"], header=self._header, poses=poses)
        if "tracks" in topics:
            for (person, place), pose in zip(self._placed, poses, strict=True):
                yield "tracks", self._track(person["id"], place, pose)
        if "poses" in topics:
            text = msgspec.json.encode(self._message).decode()
            yield "poses", self._make(TOPICS["poses"], data=text)
        if "markers" in topics:
            # Each array replaces the last, so that whoever has left leaves the picture.
            markers = [self._marker(action=_DELETE_ALL)]
            markers += [marker for each in self._placed for marker in self._markers(*each)]
            yield "markers", self._make(TOPICS["markers"], markers=markers)

    def _xyz(self, kind: str, x: float, y: float, z: float = 0.0) -> Any:
        return self._make(f"geometry_msgs/msg/{kind}", x=float(x), y=float(y), z=float(z))

    def _pose(self, x: float, y: float, above_m: float = 0.0, yaw: float = 0.0) -> Any:
        return self._make(
            "geometry_msgs/msg/Pose",
            position=self._xyz("Point", x, y, self._floor_m + above_m),
            orientation=self._make(
                "geometry_msgs/msg/Quaternion", z=math.sin(yaw / 2), w=math.cos(yaw / 2)
            ),
        )

    def _track(self, identity: int, place: dict[str, Any], pose: Any) -> Any:
        """A twist is in the child's axes. The pose is not turned, so they are the parent's."""
        make, covariance = self._make, np.array(place["covariance"])
        twist = make("geometry_msgs/msg/Twist", linear=self._xyz("Vector3", *place["velocity_m_s"]))
        return make(
            TOPICS["tracks"],
            header=self._header,
            child_frame_id=f"person_{identity}",
            pose=make(
                "geometry_msgs/msg/PoseWithCovariance",
                pose=pose,
                covariance=_spread(covariance[:2, :2]),
            ),
            twist=make(
                "geometry_msgs/msg/TwistWithCovariance",
                twist=twist,
                covariance=_spread(covariance[2:, 2:]),
            ),
        )

    def _marker(self, **fields: Any) -> Any:
        return self._make("visualization_msgs/msg/Marker", header=self._header, **fields)

    def _markers(self, person: dict[str, Any], place: dict[str, Any]) -> Iterator[Any]:
        (x, y), (vx, vy) = place["position_m"], place["velocity_m_s"]
        red, green, blue = colorsys.hsv_to_rgb(person["id"] * 0.618 % 1, 0.7, 1.0)

        def shape(
            name: str, kind: int, pose: Any, size: tuple, alpha: float = 1.0, **more: Any
        ) -> Any:
            colour = self._make("std_msgs/msg/ColorRGBA", r=red, g=green, b=blue, a=alpha)
            scale = self._xyz("Vector3", *size)
            return self._marker(
                ns=name, id=person["id"], type=kind, pose=pose, scale=scale, color=colour, **more
            )

        if "joints_3d" in person and self._view:
            bones = self._bones(person["joints_3d"])
            yield shape("skeleton", _LINE_LIST, self._pose(x, y, 0), (0.04, 0, 0), points=bones)
        else:
            size = _WIDTH_M, _WIDTH_M, _BODY_M
            yield shape("body", _CYLINDER, self._pose(x, y, _BODY_M / 2), size, 0.8)
        label = str(person["id"])
        yield shape("id", _TEXT, self._pose(x, y, _BODY_M + 0.3), (0, 0, 0.3), text=label)
        (xx, xy, *_), (_, yy, *_) = place["covariance"][:2]
        middle, half = (xx + yy) / 2, math.hypot((xx - yy) / 2, xy)
        axes = [2 * _SIGMAS * math.sqrt(max(middle + sign * half, 1e-6)) for sign in (1, -1)]
        along = self._pose(x, y, 0, math.atan2(2 * xy, xx - yy) / 2)
        yield shape("ellipse", _CYLINDER, along, (*axes, 0.01), 0.3)
        if (speed := math.hypot(vx, vy)) > _WALKING_M_S:
            heading = self._pose(x, y, 0.05, math.atan2(vy, vx))
            yield shape("velocity", _ARROW, heading, (speed, 0.06, 0.06))

    def _bones(self, joints_3d: list) -> list[Any]:
        """Both ends of each, from the floor beneath the hips."""
        turn = np.array(self._view["pose"])[:3, :3] @ _FROM_BODY_AXES
        joints = np.array(joints_3d) @ turn.T
        joints[:, 2] += _ANKLE_M - joints[ANKLES, 2].min()
        points = [self._xyz("Point", *joint) for joint in joints.tolist()]
        return [points[end] for end in _BONE_ENDS]
