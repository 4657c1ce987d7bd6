"""How much has changed since someone was last looked at: their pixels, and their pose."""

import numpy as np

from posewire.core.boxes import longer_side, travel
from posewire.core.candidates import heaviest
from posewire.core.compiled import kernel
from posewire.core.messages import Sighting

_CELLS, _SAMPLES = (32, 24), 2  # rows and columns; and points each way in a cell
_CHANGED = 7.0  # grey levels, in a cell's mean: more than a sensor's noise leaves
_ALL_NEW = 0.1  # the share of changed cells that makes a look a new one


@kernel
def _greys(image: np.ndarray, window: np.ndarray) -> np.ndarray:
    """Each cell's sum, over its points and their colours."""
    cells = np.zeros(_CELLS, np.int64)
    rows, columns = _SAMPLES * _CELLS[0], _SAMPLES * _CELLS[1]
    starts = np.empty(columns, np.int64)
    for column in range(columns):
        x = int(window[0] + window[2] * (column + 0.5) / columns)
        starts[column] = 3 * min(max(x, 0), image.shape[1] - 1)
    for row in range(rows):
        y = min(max(int(window[1] + window[3] * (row + 0.5) / rows), 0), image.shape[0] - 1)
        line, sums = image[y].ravel(), cells[row // _SAMPLES]
        for column in range(columns):
            for colour in range(3):
                sums[np.uint64(column // _SAMPLES)] += line[np.uint64(starts[column] + colour)]
    return cells


@kernel
def _changed(image: np.ndarray, window: np.ndarray, before: np.ndarray) -> int:
    now, count = _greys(image, window), 0
    for row in range(_CELLS[0]):
        for column in range(_CELLS[1]):
            count += abs(now[row, column] - before[row, column]) > _CHANGED * 3 * _SAMPLES**2
    return count


class Thumbnail:
    def __init__(self, image: np.ndarray, window: np.ndarray) -> None:
        self._window, self._cells = window, _greys(image, window)

    def novelty(self, image: np.ndarray) -> float:
        """From 0, if nothing has changed, to 1."""
        return min(1.0, _changed(image, self._window, self._cells) / (_ALL_NEW * self._cells.size))


@kernel
def _second_longest_step(
    before: np.ndarray, after: np.ndarray, visibility: np.ndarray, dx: float, dy: float
) -> float:
    """Of the joints in view, beyond the body's own step. The longest may be one that is astray."""
    longest = second = 0.0
    for joint in range(len(after)):
        if visibility[joint] > 0.5:
            step = np.hypot(
                after[joint, 0] - before[joint, 0] - dx, after[joint, 1] - before[joint, 1] - dy
            )
            longest, second = max(longest, step), max(second, min(longest, step))
    return second


def change_of_pose(before: Sighting, after: Sighting) -> float:
    """In the person's sizes."""
    poses, step = (heaviest(before.modes), heaviest(after.modes)), travel(before.box, after.box)
    return _second_longest_step(*poses, after.visibility, *step) / longer_side(after.box)
