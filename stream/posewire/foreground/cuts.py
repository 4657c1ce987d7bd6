"""Whether a frame has anything to do with the one before it."""

import cv2
import numpy as np

_SIZE, _MARGIN = (48, 36), (10, 6)  # a thumbnail, and how far it may have shifted
_UNCHANGED = 10.0  # mean grey levels
_LINED_UP = 0.4  # the correlation of detail; unrelated photographs seldom reach it
_SAME_COLOURS = 0.8  # the Bhattacharyya coefficient of the two histograms


def _detail(thumbnail: np.ndarray) -> np.ndarray:
    pixels = thumbnail.astype(np.float32)
    return pixels - cv2.GaussianBlur(pixels, (0, 0), 2.5)


def alignment(before: np.ndarray, after: np.ndarray) -> float:
    """The best correlation of two thumbnails' detail, over shifts. Light does not change it."""
    middle = _detail(before)[_MARGIN[1] : -_MARGIN[1], _MARGIN[0] : -_MARGIN[0]]
    return float(cv2.matchTemplate(_detail(after), middle, cv2.TM_CCOEFF_NORMED).max())


def colour_match(before: np.ndarray, after: np.ndarray) -> float:
    first, second = (
        cv2.calcHist([each], [0, 1, 2], None, [6, 6, 6], [0, 256] * 3) for each in (before, after)
    )
    return float(np.sqrt(first * second).sum() / first.sum())


def _unchanged(before: np.ndarray, after: np.ndarray) -> bool:
    return cv2.norm(before, after, cv2.NORM_L1) < _UNCHANGED * after.size


class Cuts:
    def __init__(self) -> None:
        self._last: np.ndarray | None = None

    def is_cut(self, small: np.ndarray, *, moved_as_one: bool, photographs: bool) -> bool:
        """A video whose colours stay has only moved fast; `photographs` must also line up."""
        before, self._last = self._last, small
        if before is None or moved_as_one:
            return False
        # Shrinking only evens out differences, so most frames need no thumbnails.
        if before.shape == small.shape and _unchanged(before, small):
            return False
        before, after = (
            cv2.resize(each, _SIZE, interpolation=cv2.INTER_AREA) for each in (before, small)
        )
        if _unchanged(before, after):
            return False
        if not photographs and colour_match(before, after) > _SAME_COLOURS:
            return False
        return alignment(before, after) < _LINED_UP
