"""Connected regions of foreground."""

import cv2
import numpy as np

_JOIN = np.ones((5, 1), np.uint8)  # a belt or a neck often matches the background
_SURE = 160


def blobs(probability: np.ndarray, people: np.ndarray | None, shortest: float) -> np.ndarray:
    """Rows of x, y, width, height and filled share, in the map's pixels, outside `people`."""
    solid = cv2.threshold(probability, _SURE, 255, cv2.THRESH_BINARY)[1]
    if people is not None:
        solid = cv2.subtract(solid, people)
    solid = cv2.morphologyEx(solid, cv2.MORPH_CLOSE, _JOIN)
    found = []
    for outline in cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, width, height = cv2.boundingRect(outline)
        if height >= shortest and width >= 2:
            found.append(
                (
                    x,
                    y,
                    width,
                    height,
                    cv2.countNonZero(solid[y : y + height, x : x + width]) / (width * height),
                )
            )
    return np.array(found, float).reshape(-1, 5)


def person_shaped(found: np.ndarray) -> np.ndarray:
    _, _, width, height, filled = found.T
    return found[(height > 1.3 * width) & (height < 5.5 * width) & (filled > 0.3)]
