"""Procedural 3D poses: COCO joints in metres, x forward, y left, z up from the ground."""

import numpy as np

from posewire.core.skeleton import ANKLES, ELBOWS, HIPS, JOINTS, KNEES, SHOULDERS, WRISTS

STATURE_M = 1.75
STRIDE_M = 1.4  # ground covered in one cycle of `walking`
_FACE = [
    [0.11, 0, 0.67],
    [0.09, 0.035, 0.71],
    [0.09, -0.035, 0.71],
    [0, 0.08, 0.69],
    [0, -0.08, 0.69],
]


def _limb(length: float, forward: float, sideways: float = 0.0) -> np.ndarray:
    down = np.cos(forward)
    return length * np.array([np.sin(forward), down * np.sin(sideways), -down * np.cos(sideways)])


def walking(phase: float, vigour: float = 1.0) -> np.ndarray:
    """A walker at `phase` (in cycles) of their gait. With no vigour, they stand."""
    joints = np.zeros((JOINTS, 3))
    joints[:5] = _FACE
    for side, outward in enumerate((1, -1)):
        turn = 2 * np.pi * phase + np.pi * side
        thigh = vigour * (0.1 + 0.38 * np.cos(turn))
        knee = vigour * (0.15 + 0.9 * max(0.0, -np.sin(turn - 0.3)) ** 2)
        arm = -vigour * 0.4 * np.cos(turn)
        joints[HIPS[side]] = 0, 0.1 * outward, 0
        joints[KNEES[side]] = joints[HIPS[side]] + _limb(0.43, thigh)
        joints[ANKLES[side]] = joints[KNEES[side]] + _limb(0.42, thigh - knee)
        joints[SHOULDERS[side]] = 0, 0.18 * outward, 0.5
        joints[ELBOWS[side]] = joints[SHOULDERS[side]] + _limb(0.29, arm, 0.14 * outward)
        joints[WRISTS[side]] = joints[ELBOWS[side]] + _limb(0.26, 1.4 * arm + 0.35, 0.1 * outward)
    joints[:, 2] += 0.08 - joints[ANKLES, 2].min()
    return joints


def waving(joints: np.ndarray, phase: float, side: int = 1) -> np.ndarray:
    """The same pose with one arm (0 left, 1 right) raised, at `phase` (in cycles) of a wave."""
    joints, outward = joints.copy(), 1 - 2 * side
    swing = 2.75 + 0.55 * np.sin(2 * np.pi * phase)
    joints[ELBOWS[side]] = joints[SHOULDERS[side]] + _limb(0.29, 0.2, 1.4 * outward)
    joints[WRISTS[side]] = joints[ELBOWS[side]] + _limb(0.26, 0.1, swing * outward)
    return joints


def turned(joints: np.ndarray, heading: float) -> np.ndarray:
    """Joints rotated anticlockwise, seen from above, by `heading` radians."""
    cos, sin = np.cos(heading), np.sin(heading)
    return joints @ np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
