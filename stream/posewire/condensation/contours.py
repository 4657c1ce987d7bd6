"""Evidence along outlines: edges in clutter, and foreground."""

import numpy as np

from posewire.core.compiled import inlined, kernel

_LEAST_STEP = 8  # grey levels across an edge
_MISSED = 0.2  # how often the true edge is not found


@inlined
def _pixel(image: np.ndarray, x: float, y: float) -> int:
    return int(
        image[
            int(min(max(y + 0.5, 0), image.shape[0] - 1)),
            int(min(max(x + 0.5, 0), image.shape[1] - 1)),
        ]
    )


@kernel
def edge_log_likelihood(
    grey: np.ndarray, points: np.ndarray, normals: np.ndarray, sigma: float
) -> np.ndarray:
    """Isard and Blake 1998, for outlines given as (outlines, measurements, 2) pixels.

    Along each normal, any edge found may be the outline's, displaced by `sigma`, and the rest
    are clutter: 1 + sum of exp(-distance^2 / 2 sigma^2) / (sqrt(2 pi) sigma alpha).
    """
    reach = int(3 * sigma) + 1
    alpha, total = _MISSED * 1.5 / reach, np.zeros(len(points))  # about three edges a normal
    for outline, m in np.ndindex(points.shape[0], points.shape[1]):
        (x, y), (across, down) = points[outline, m], normals[outline, m]
        before, here, found = 0, 0, 0.0
        for step in range(-reach - 1, reach + 2):
            after = abs(
                _pixel(grey, x + (step + 1) * across, y + (step + 1) * down)
                - _pixel(grey, x + (step - 1) * across, y + (step - 1) * down)
            )
            if step > -reach and here > _LEAST_STEP and here >= before and here > after:
                found += np.exp(-0.5 * ((step - 1 - 0.5 * (here == before)) / sigma) ** 2)
            before, here = here, after
        total[outline] += np.log1p(found / (np.sqrt(2 * np.pi) * sigma * alpha))
    return total


@kernel
def foreground_log_likelihood(probability: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The log-likelihood ratio that all of a shape's `points` (shapes, n, 2) are foreground."""
    total = np.zeros(len(points))
    for shape, m in np.ndindex(points.shape[0], points.shape[1]):
        total[shape] += np.log(
            0.2 + 1.6 * _pixel(probability, points[shape, m, 0], points[shape, m, 1]) / 255
        )
    return total


def limb_points(states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Three points along each of a block's four limbs, and their normals: (particles, 12, 2)."""
    joints = states[:, :-1].reshape(len(states), -1, 3)[..., :2]
    along = np.repeat(joints[:, 2:] - joints[:, :-2], 3, axis=1)
    points = np.repeat(joints[:, :-2], 3, axis=1) + np.tile([0.25, 0.5, 0.75], 4)[:, None] * along
    return points, along[..., ::-1] * (1, -1) / (
        np.linalg.norm(along, axis=2, keepdims=True) + 1e-9
    )
