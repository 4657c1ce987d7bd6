"""What a robot's other topics say of each image: the camera's calibration, and its pose."""

import math
from itertools import pairwise
from typing import Any

import numpy as np

from posewire.core.camera import Calibration, CameraPose, FrameInfo
from posewire.geometry import rigid
from posewire.geometry.transforms import TransformTree
from posewire.settings import GroundPlane
from posewire.sources.base import Warn
from posewire.sources.ros_images import calibration_from

ODOMETRY_TYPE = "nav_msgs/msg/Odometry"
TF, STATIC_TF = "/tf", "/tf_static"
_SMOOTH_WORLD = "odom"  # of the frames in TF, the one that never jumps
_UPRIGHT = 0.7  # a frame whose z is this near the vertical is a body's, and not optical
_PATIENCE_NS = 2 * 10**9  # for other topics, after the first image


def _name(frame: str) -> str:
    return frame.lstrip("/")  # ROS 1 allowed a slash


def _numbers(position: Any, turn: Any) -> tuple[float, ...]:
    return position.x, position.y, position.z, turn.x, turn.y, turn.z, turn.w


def stamp_ns(header: Any, heard_ns: int) -> int:
    return header.stamp.sec * 10**9 + header.stamp.nanosec or heard_ns


def _optical(pose: np.ndarray) -> np.ndarray:
    """Simulators and some drivers name the camera's body as the images' frame."""
    return pose @ rigid.OPTICAL if pose[2, 2] > _UPRIGHT else pose


def _mount_from(settings: GroundPlane) -> np.ndarray:
    position, turn = settings.mount[:3] or (0, 0, settings.height_m), settings.mount[3:]
    if len(turn) == 4:
        return rigid.from_quaternion(position, turn)
    return rigid.mounted(position, *(turn or (0, math.radians(settings.tilt_deg))))


class Robot:
    """Each `hear_` takes a message, and the time to use if it has no stamp."""

    def __init__(self, image_topic: str, settings: GroundPlane, warn: Warn) -> None:
        self._topic, self._settings, self._warn = image_topic, settings, warn
        self._set_mount = _mount_from(settings)
        self._calibration: Calibration | None = None
        self._fault = ""
        self._tf, self._odometry = TransformTree(), TransformTree()
        self._base: str | None = None
        self._first_ns: int | None = None
        self._said: set[str] = set()
        self.expects_tf = False  # it has a publisher, so the mount may be on its way

    def hear_info(self, info: Any, heard_ns: int) -> None:
        try:
            self._calibration = calibration_from(info, self._topic)
            self._fault = "" if self._calibration else "it is uncalibrated"
        except ValueError as error:  # which matters only if metres are wanted
            self._calibration, self._fault = None, str(error)

    def hear_odometry(self, odometry: Any, heard_ns: int) -> None:
        self._base, pose = _name(odometry.child_frame_id) or "base_link", odometry.pose.pose
        self._odometry.add(
            _name(odometry.header.frame_id) or _SMOOTH_WORLD,
            self._base,
            stamp_ns(odometry.header, heard_ns),
            _numbers(pose.position, pose.orientation),
        )

    def hear_tf(self, message: Any, heard_ns: int, *, fixed: bool = False) -> None:
        for link in message.transforms:
            self._tf.add(
                _name(link.header.frame_id),
                _name(link.child_frame_id),
                stamp_ns(link.header, heard_ns),
                _numbers(link.transform.translation, link.transform.rotation),
                fixed=fixed,
            )

    def hear_static_tf(self, message: Any, heard_ns: int) -> None:
        self.hear_tf(message, heard_ns, fixed=True)

    def info(self, image: Any, heard_ns: int) -> FrameInfo:
        time_ns, camera = stamp_ns(image.header, heard_ns), _name(image.header.frame_id)
        self._first_ns = time_ns if self._first_ns is None else min(self._first_ns, time_ns)
        return FrameInfo(
            calibration=self._calibration,
            calibration_fault=self._fault,
            pose=self._pose(camera, time_ns),
            stamp_ns=time_ns,
            frame_id=camera or None,
            topic=self._topic,
        )

    def _is_early(self, time_ns: int) -> bool:
        return time_ns - (self._first_ns or 0) < _PATIENCE_NS

    def _say(self, subject: str, text: str) -> None:
        if subject not in self._said:
            self._said.add(subject)
            self._warn(text)

    def _pose(self, camera: str, time_ns: int) -> CameraPose | None:
        tree, base = (
            (self._odometry, self._base) if self._base else (self._tf, self._tf_base(camera))
        )
        if base is None or (poses := tree.history(base)) is None:
            if self._settings.odometry and not self._is_early(time_ns):
                self._say("silent", f"no odometry has come on {self._settings.odometry}")
            return None
        if (base_pose := poses.at(time_ns)) is None:
            if (late_s := (time_ns - poses.times_ns[-1]) / 1e9) > 0 and len(poses.times_ns) > 1:
                self._say("late", f"odometry is late: its newest pose is {late_s:.2f} s old")
            elif (early_s := (poses.times_ns[0] - time_ns) / 1e9) > 5:
                self._say("early", f"odometry is {early_s:.0f} s ahead of the images' clock")
            return None
        if (mount := self._mount(base, camera, time_ns)) is None:
            return None
        self._said -= {"silent", "late", "early"}
        return CameraPose(
            tuple(_optical(base_pose @ mount).ravel().tolist()), tree.lineage(base)[1]
        )

    def _tf_base(self, camera: str) -> str | None:
        """With no odometry topic, the frame that TF moves through the world."""
        if self._settings.odometry:
            return None
        frames = self._tf.lineage(camera)
        if len(frames) == 1 and self._settings.mount:
            frames = self._tf.lineage("base_link")
        for child, parent in pairwise(frames):
            if parent.rpartition("/")[2].startswith(_SMOOTH_WORLD) or parent in ("map", "world"):
                return child
        return None

    def _mount(self, base: str, camera: str, time_ns: int) -> np.ndarray | None:
        if self._settings.mount:
            return self._set_mount
        if self._tf.are_joined(base, camera):
            return self._tf.between(base, camera, time_ns)
        if self.expects_tf and self._is_early(time_ns):
            return None
        self._say(
            "mount",
            f"no TF joins {camera!r} to {base!r}, so the camera is taken to look ahead from "
            f"above {base!r}; if it does not, set ground.mount",
        )
        return self._set_mount
