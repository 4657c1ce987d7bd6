"""What the body is told of the camera, and what it assumes otherwise."""

import math
from functools import lru_cache

import numpy as np

from posewire.core.camera import Calibration
from posewire.core.messages import Frame
from posewire.settings import GroundPlane

_USUAL_FOV = math.radians(65)  # along the picture's longer side, as on webcams and phones


@lru_cache(maxsize=4)
def usual_calibration(size: tuple[int, int]) -> Calibration:
    across = 2 * math.atan(math.tan(_USUAL_FOV / 2) * size[0] / max(size))
    return Calibration.of_view(math.degrees(across), size)


def known_up(frame: Frame, ground: GroundPlane) -> np.ndarray | None:
    """The vertical, along the camera's right, away and up."""
    if frame.info.pose is not None:
        right, down, away = frame.info.pose.array[2, :3]
        return np.array([right, away, -down])
    if ground.tilt_deg:  # 0 is also what a user leaves who has not measured it
        tilt = math.radians(ground.tilt_deg)
        return np.array([0, -math.sin(tilt), math.cos(tilt)])
    return None
