"""The camera's own motion between two small frames, from the pixels that are not people."""

from typing import NamedTuple

import cv2
import numpy as np

from posewire.core.compiled import kernel
from posewire.core.messages import IDENTITY

_CELLS = (7, 5)
_FEWEST_POINTS = 6
_STILL_PX = 0.12
_CRITERIA = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.03)


class Motion(NamedTuple):
    matrix: np.ndarray  # a similarity, 2 x 3; `IDENTITY` itself when still or unsure
    trust: float  # the share of the scene that moved so; parallax and blur lower it


STILL = Motion(IDENTITY, 1.0)


@kernel
def _corners(before: np.ndarray, after: np.ndarray, people: np.ndarray) -> tuple[np.ndarray, int]:
    """The best corner in each cell of a grid, clear of people; and how many of them changed."""
    height, width = before.shape
    points, count, changed = np.empty((_CELLS[0] * _CELLS[1], 2), np.float32), 0, 0
    for row, column in np.ndindex(_CELLS[1], _CELLS[0]):
        best, best_x, best_y = 5, 0, 0
        for y in range(
            4 + row * (height - 8) // _CELLS[1], 4 + (row + 1) * (height - 8) // _CELLS[1], 2
        ):
            for x in range(
                4 + column * (width - 8) // _CELLS[0],
                4 + (column + 1) * (width - 8) // _CELLS[0],
                2,
            ):
                here = np.int32(before[y, x])
                across = abs(here - before[y, x - 2]) + abs(here - before[y, x + 2])
                down = abs(here - before[y - 2, x]) + abs(here - before[y + 2, x])
                if min(across, down) > best and not people[y, x]:
                    best, best_x, best_y = min(across, down), x, y
        if best_x:
            points[count, 0], points[count, 1] = best_x, best_y
            count += 1
            change = 0
            for y, x in np.ndindex(3, 3):
                change += abs(
                    np.int32(before[best_y + y - 1, best_x + x - 1])
                    - after[best_y + y - 1, best_x + x - 1]
                )
            changed += change > 9 + best // 2
    return points[:count], changed


def estimate(
    before: np.ndarray, after: np.ndarray, people: np.ndarray, *, may_be_still: bool
) -> Motion:
    """`before` and `after` are grey; `people` is nonzero where someone was in `before`."""
    points, changed = _corners(before, after, people)
    if len(points) < _FEWEST_POINTS or (may_be_still and changed < 0.4 * len(points)):
        return STILL
    moved, found, _ = cv2.calcOpticalFlowPyrLK(
        before, after, points, points.copy(), winSize=(8, 8), maxLevel=3, criteria=_CRITERIA
    )
    kept = found[:, 0] > 0
    if kept.sum() >= _FEWEST_POINTS:
        matrix, inliers = cv2.estimateAffinePartial2D(
            points[kept], moved[kept], ransacReprojThreshold=0.6, maxIters=60, refineIters=2
        )
        agreeing = 0 if matrix is None else int(inliers.sum())
        if (
            agreeing >= max(_FEWEST_POINTS - 1, 0.3 * len(points))
            and 0.8 < np.hypot(*matrix[:, 0]) < 1.25
        ):
            travel = np.abs(matrix - IDENTITY) @ (after.shape[1] / 2, after.shape[0] / 2, 1)
            return (
                STILL
                if may_be_still and travel.max() < _STILL_PX
                else Motion(matrix, agreeing / len(points))
            )
    return Motion(IDENTITY, 0.0)
