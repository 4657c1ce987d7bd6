"""How much a window's pixels have changed since they were last looked at."""

import numpy as np

from posewire.core.compiled import kernel

_CELLS, _SAMPLES = (32, 24), 2  # rows and columns; and points each way in a cell
_CHANGED = 7.0  # grey levels, in a cell's mean: more than a sensor's noise leaves
_ALL_NEW = 0.1  # the share of changed cells that makes a look a new one


@kernel
def _greys(image: np.ndarray, window: np.ndarray) -> np.ndarray:
    cells = np.zeros(_CELLS, np.float32)
    rows, columns = _SAMPLES * _CELLS[0], _SAMPLES * _CELLS[1]
    for row in range(rows):
        y = min(max(int(window[1] + window[3] * (row + 0.5) / rows), 0), image.shape[0] - 1)
        for column in range(columns):
            x = min(
                max(int(window[0] + window[2] * (column + 0.5) / columns), 0), image.shape[1] - 1
            )
            total = np.float32(image[y, x, 0]) + image[y, x, 1] + image[y, x, 2]
            cells[row // _SAMPLES, column // _SAMPLES] += total / (3 * _SAMPLES**2)
    return cells


class Thumbnail:
    def __init__(self, image: np.ndarray, window: np.ndarray) -> None:
        self._window, self._cells = window, _greys(image, window)

    def novelty(self, image: np.ndarray) -> float:
        """From 0, if nothing has changed, to 1."""
        changed = int(
            np.count_nonzero(np.abs(_greys(image, self._window) - self._cells) > _CHANGED)
        )
        return min(1.0, changed / (_ALL_NEW * self._cells.size))
