"""Rigid motions as 4 x 4 matrices. A camera's optical axes are right, down and forward."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

# From optical axes to a body's forward, left and up.
OPTICAL = np.array([[0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 0], [0, 0, 0, 1.0]])

# What no camera does: the slack for noise, and then the most that its speed changes at once.
_JUMP_M, _JUMP_M_S = 0.05, 3.0
_JUMP_RAD, _JUMP_RAD_S = 0.05, 4.0
_FASTEST_M_S, _FASTEST_RAD_S = 40.0, 8.0


def from_quaternion(position: Sequence[float], quaternion: Sequence[float]) -> np.ndarray:
    """The quaternion is x, y, z, w, of any length but 0."""
    length = math.hypot(*quaternion)
    x, y, z, w = (part / length for part in quaternion)
    return np.array(
        [
            [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w), position[0]],
            [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w), position[1]],
            [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y), position[2]],
            [0, 0, 0, 1],
        ]
    )


def turn(axis: int, angle: float) -> np.ndarray:
    """About x, y or z."""
    matrix = np.eye(4)
    matrix[:3, :3] = cv2.Rodrigues(angle * matrix[axis, :3])[0]
    return matrix


def mounted(
    position: Sequence[float], roll: float = 0.0, pitch: float = 0.0, yaw: float = 0.0
) -> np.ndarray:
    """The pose of a camera that looks along x until it is turned. Positive pitch looks down."""
    pose = turn(2, yaw) @ turn(1, pitch) @ turn(0, roll) @ OPTICAL
    pose[:3, 3] = position
    return pose


def footprint(pose: np.ndarray) -> np.ndarray:
    """From a camera's level forward, left and up to the world, with z unchanged."""
    (right_x, _, ahead_x, x), (right_y, _, ahead_y, y) = pose[:2].tolist()
    # Looking straight down, only the picture's right says which way is forward.
    if math.hypot(ahead_x, ahead_y) < 0.2:
        ahead_x, ahead_y = -right_y, right_x
    length = math.hypot(ahead_x, ahead_y)
    cos, sin = ahead_x / length, ahead_y / length
    return np.array([[cos, -sin, 0, x], [sin, cos, 0, y], [0, 0, 1, 0], [0, 0, 0, 1]])


def rates(before: np.ndarray, after: np.ndarray, elapsed_s: float) -> np.ndarray:
    """The velocity and then the angular velocity between two poses, along the world's axes."""
    turned = cv2.Rodrigues(after[:3, :3] @ before[:3, :3].T)[0][:, 0]
    return np.concatenate([after[:3, 3] - before[:3, 3], turned]) / elapsed_s


def advanced(pose: np.ndarray, rates: np.ndarray, elapsed_s: float) -> np.ndarray:
    moved = pose.copy()
    moved[:3, :3] = cv2.Rodrigues(rates[3:] * elapsed_s)[0] @ pose[:3, :3]
    moved[:3, 3] += rates[:3] * elapsed_s
    return moved


def is_jump(rates: np.ndarray, usual: np.ndarray | None, elapsed_s: float) -> bool:
    """Whether a step is a reset of the odometry. `usual` are the rates next to it, if known."""
    if usual is None:
        change, most_m_s, most_rad_s = rates.tolist(), _FASTEST_M_S, _FASTEST_RAD_S
    else:
        change, most_m_s, most_rad_s = (rates - usual).tolist(), _JUMP_M_S, _JUMP_RAD_S
    return (
        math.hypot(*change[:3]) > most_m_s + _JUMP_M / elapsed_s
        or math.hypot(*change[3:]) > most_rad_s + _JUMP_RAD / elapsed_s
    )
