"""The mean pose, for someone of whom only a box is known."""

from functools import cache

import numpy as np

from posewire.core import fitted
from posewire.core.skeleton import ANKLES, EYES


@cache
def _mean_pose() -> np.ndarray:
    """In heights, from the middle of the box's top."""
    joints = fitted.load("priors")["completion.mean"]
    top, bottom = joints[EYES, 1].mean() - 0.07, joints[ANKLES, 1].mean() + 0.05
    return (joints - (0, top)) / (bottom - top)


def standing_in(box: np.ndarray) -> np.ndarray:
    x, y, width, height = box.tolist()
    return _mean_pose() * height + (x + width / 2, y)
