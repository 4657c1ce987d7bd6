"""Where the camera is in each frame, from the settings and from what the source brings."""

import math

import numpy as np

from posewire.core.camera import CameraPose
from posewire.core.messages import Frame
from posewire.core.poses import Viewpoint
from posewire.geometry import rigid
from posewire.geometry.trajectory import read_trajectory
from posewire.settings import GroundPlane

LOWEST_M = 0.1  # a pose that is no higher than this is not measured from the floor


def source_time_ns(frame: Frame) -> int:
    return frame.time_ns if frame.info.stamp_ns is None else frame.info.stamp_ns


def ground_frame(frame_id: str | None) -> str:
    """ROS's name for the axes of `ground`, from its name for the images'."""
    return f"{frame_id or 'camera'}_ground"


class Placement:
    def __init__(self, settings: GroundPlane) -> None:
        self._height_m = settings.height_m
        self.trajectory = read_trajectory(settings.trajectory) if settings.trajectory else None
        # In the frame of `ground`, for when there is no pose.
        self.level = rigid.mounted((0, 0, settings.height_m), pitch=math.radians(settings.tilt_deg))

    def in_world(self, frame: Frame) -> CameraPose | None:
        if self.trajectory is None:
            return frame.info.pose
        matrix = self.trajectory.at(source_time_ns(frame))
        return frame.info.pose if matrix is None else CameraPose(tuple(matrix.ravel().tolist()))

    def height_m(self, pose: np.ndarray) -> float:
        """Above the floor. Unless it is set, the floor is at z = 0."""
        return self._height_m or float(pose[2, 3])

    def viewpoint(self, frame: Frame) -> Viewpoint | None:
        """For the pose message."""
        if pose := self.in_world(frame):
            matrix = pose.array
            return Viewpoint(pose.frame, matrix, float(matrix[2, 3]) - self.height_m(matrix))
        if self._height_m:
            return Viewpoint(ground_frame(frame.info.frame_id), self.level, 0.0)
        return None
