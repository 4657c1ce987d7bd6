"""Where in its cell a maker's heatmap means a joint to be. No model's file says.

Many were trained with each cell standing for its first pixel, and others for its middle one. Read
the wrong way, every joint is off by the same step; in a mirror image that step is reversed, so
comparing the two tells which kind a model is.
"""

import numpy as np

_LOOKS = 8
_SURE_PEAK, _SAME_CELLS = 0.4, 2


class Alignment:
    def __init__(self, stride_px: float) -> None:
        self._step = 0.5 - 0.5 / stride_px  # in cells, from a first pixel to the middle
        self._looks, self._lead = 0, 0.0

    @property
    def learning(self) -> bool:
        return self._looks < _LOOKS

    def compare(self, bumps: np.ndarray, mirrored_back: np.ndarray) -> None:
        """The model's maps for a crop, and those for its mirror image, turned back."""
        along_x = np.array([bumps.max(1), mirrored_back.max(1)])
        gaps = np.subtract(*along_x.argmax(2))
        alike = (along_x.max(2).min(0) > _SURE_PEAK) & (np.abs(gaps) <= _SAME_CELLS)
        # Gaps average two steps in the one kind, and none in the other.
        self._lead += float((gaps[alike] - self._step).sum())
        self._looks += 1

    def centred(self, bumps: np.ndarray) -> np.ndarray:
        """With each cell standing for its middle."""
        if self._lead <= 0:
            return bumps
        moved = bumps.copy()
        moved[:, :-1] += self._step * np.diff(moved, axis=1)
        moved[:, :, :-1] += self._step * np.diff(moved, axis=2)
        return moved
