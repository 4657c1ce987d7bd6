"""Stops two tracks from claiming one person, and the person in front from lending limbs."""

import numpy as np

from posewire.compiled import kernel
from posewire.skeleton import JOINTS, MIRRORED

_SAME_PX = 0.045  # of the larger person's size


@kernel
def sameness(first: np.ndarray, second: np.ndarray, size: float) -> float:
    """From 0 to 1: how far two poses, as rows of x, y and visibility, are of one body."""
    agreed, weight = 0.0, 0.3
    for joint in range(JOINTS):
        own, other = first[joint], MIRRORED[joint]
        squared = min(
            (own[0] - second[joint, 0]) ** 2 + (own[1] - second[joint, 1]) ** 2,
            (own[0] - second[other, 0]) ** 2 + (own[1] - second[other, 1]) ** 2,
        )
        share = own[2] * second[joint, 2] * (0.6 if joint < 5 else 1.0)
        agreed, weight = (
            agreed + share * np.exp(-0.5 * squared / (_SAME_PX * size) ** 2),
            weight + share,
        )
    return agreed / weight


@kernel
def return_borrowed(
    modes: np.ndarray, visibility: np.ndarray, front: np.ndarray, size: float
) -> None:
    """Discount candidates that lie on the same joint of the person in `front`."""
    for joint, mode in np.ndindex(JOINTS, modes.shape[1]):
        for other in (joint, MIRRORED[joint]):
            apart = np.hypot(
                modes[joint, mode, 0] - front[other, 0], modes[joint, mode, 1] - front[other, 1]
            )
            if (
                apart < 0.5 * _SAME_PX * size
                and front[other, 2] > 0.6
                and modes[joint, mode, 3] > 0
            ):
                visibility[joint] *= 1 - 0.8 * min(1.0, modes[joint, mode, 3])
                modes[joint, mode, 3] *= 0.1
                break
