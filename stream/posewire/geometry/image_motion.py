"""How the picture moves when the camera turns."""

import numpy as np

from posewire.core.camera import Calibration

_GRID = np.array([(x, y) for x in (0.15, 0.5, 0.85) for y in (0.25, 0.75)])
_CORNERS = np.array([(0, 0), (1, 0), (0, 1), (1, 1)])
_PERSON_WEIGHT = 10.0
_LEAST_DEPTH = 0.5  # of a ray that had 1: further round, a lens's polynomial means nothing


def image_motion(
    calibration: Calibration, size: tuple[int, int], turn: np.ndarray, boxes: np.ndarray
) -> np.ndarray | None:
    """The 2 x 3 map nearest to `turn`, which takes the last frame's rays to this one's.

    No affine map is right all over a wide picture, so it is made right at the people's `boxes`.
    The parallax of the camera's travel changes slowly, and is left to their own velocities.
    """
    corners = (boxes[:, None, :2] + _CORNERS * boxes[:, None, 2:]).reshape(-1, 2).clip(0, size)
    before = np.concatenate([_GRID * size, corners])
    rays = calibration.rays(before, size) @ turn[:, :2].T + turn[:, 2]
    weights = (rays[:, 2:] > _LEAST_DEPTH).astype(float)
    if weights[: len(_GRID)].sum() < 4:
        return None
    weights[len(_GRID) :] *= _PERSON_WEIGHT
    after = calibration.pixels(rays[:, :2] / np.maximum(rays[:, 2:], _LEAST_DEPTH), size)
    design = np.column_stack([before, np.ones(len(before))]) * weights
    return np.ascontiguousarray(np.linalg.solve(design.T @ design, design.T @ (after * weights)).T)
