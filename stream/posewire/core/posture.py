"""How large a body is, which way it leans, and which way it faces, from its joints."""

import numpy as np

from posewire.core.compiled import kernel
from posewire.core.skeleton import JOINT_RADII, JOINTS, SPAN_LENGTHS, SPANS

# Each joint's height on someone standing, and whether it stays near the body's long axis.
_LEVELS = np.repeat([0.92, 0.94, 0.93, 0.82, 0.63, 0.48, 0.52, 0.28, 0.04], [1] + [2] * 8)
_ON_AXIS = np.repeat([1.0, 1.0, 1.0, 1.0, 0.0, 0.0, 1.0, 0.5, 0.3], [1] + [2] * 8)
SQUARE_ON = 0.35  # of frontness: anyone nearer to profile is neither a front nor a back


@kernel
def lean(joints: np.ndarray, weights: np.ndarray) -> float:
    """The body's angle from upright, clockwise in radians: from its lower joints to its upper."""
    total, middle, across, up = 1e-9, 0.0, 0.0, 0.0
    for joint in range(JOINTS):
        total += weights[joint] * _ON_AXIS[joint]
        middle += weights[joint] * _ON_AXIS[joint] * _LEVELS[joint]
    for joint in range(JOINTS):
        pull = weights[joint] * _ON_AXIS[joint] * (_LEVELS[joint] - middle / total)
        across, up = across + pull * joints[joint, 0], up - pull * joints[joint, 1]
    return np.arctan2(across, up) if np.hypot(across, up) > 1e-3 else 0.0


@kernel
def frontness(joints: np.ndarray, weights: np.ndarray) -> float:
    """About 1 for someone who faces the camera, 0 in profile and -1 from behind; NaN if unknown.

    It is how far their left side lies to the right of their right side, were they upright. A joint
    of weight 0 is unknown.
    """
    height, angle = 0.0, lean(joints, weights)
    for span in range(len(SPANS)):
        a, b = SPANS[span]
        if weights[a] > 0 and weights[b] > 0 and a > 0:
            length = np.hypot(joints[a, 0] - joints[b, 0], joints[a, 1] - joints[b, 1])
            height = max(height, length / SPAN_LENGTHS[span])
    found = usual = 0.0
    for left, width in ((5, 0.21), (11, 0.14)):
        if weights[left] > 0 and weights[left + 1] > 0:
            found += (joints[left, 0] - joints[left + 1, 0]) * np.cos(angle)
            found += (joints[left, 1] - joints[left + 1, 1]) * np.sin(angle)
            usual += width * height
    return found / usual if usual else np.nan


@kernel
def stature(joints: np.ndarray, known: np.ndarray) -> float:
    """How tall the person would stand, in pixels, judged by their least foreshortened spans."""
    lengths, count = np.zeros(len(SPANS)), 0
    for span in range(len(SPANS)):
        a, b = SPANS[span, 0], SPANS[span, 1]
        if known[a] and known[b]:
            length = np.hypot(joints[a, 0] - joints[b, 0], joints[a, 1] - joints[b, 1])
            at, count = count, count + 1
            while at and lengths[at - 1] > length / SPAN_LENGTHS[span]:  # they are kept in order
                lengths[at], at = lengths[at - 1], at - 1
            lengths[at] = length / SPAN_LENGTHS[span]
    return lengths[count * 3 // 4]


@kernel
def flesh_corners(joints: np.ndarray, known: np.ndarray, height: float) -> np.ndarray:
    """Left, top, right and bottom of the body round the known joints."""
    corners = np.empty(4)
    for axis in range(2):
        low, high = np.inf, -np.inf
        for joint in range(JOINTS):
            if known[joint]:
                low = min(low, joints[joint, axis] - JOINT_RADII[joint] * height)
                high = max(high, joints[joint, axis] + JOINT_RADII[joint] * height)
        corners[axis], corners[axis + 2] = low, high
    return corners
