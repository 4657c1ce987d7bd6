"""How much a window's pixels have changed since they were last looked at."""

import cv2
import numpy as np

from posewire.networks.crops import cut

_CELLS = (24, 32)
_CHANGED = 7  # grey levels, in a cell's mean: more than a sensor's noise leaves
_ALL_NEW = 0.1  # the share of changed cells that makes a look a new one


class Thumbnail:
    def __init__(self, image: np.ndarray, window: np.ndarray) -> None:
        self._window = window
        self._cells = self._cut(image)

    def _cut(self, image: np.ndarray) -> np.ndarray:
        crop = cut(image, self._window, (2 * _CELLS[0], 2 * _CELLS[1]))
        return cv2.resize(cv2.cvtColor(crop, cv2.COLOR_BGR2GRAY), _CELLS)

    def novelty(self, image: np.ndarray) -> float:
        """From 0, if nothing has changed, to 1."""
        changed = np.count_nonzero(cv2.absdiff(self._cut(image), self._cells) > _CHANGED)
        return min(1.0, changed / (_ALL_NEW * self._cells.size))
