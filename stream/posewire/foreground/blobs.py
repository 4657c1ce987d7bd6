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
        if max(width, height) >= shortest and min(width, height) >= 2:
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
    """Standing, or lying down."""
    _, _, width, height, filled = found.T
    slim = np.maximum(height / width, width / height)
    return found[(slim > 1.3) & (slim < 5.5) & (filled > 0.3)]


def moving_share(probability: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """The share of each box, in the map's pixels, that is surely foreground."""
    shares = []
    for x, y, width, height in boxes.round().astype(int).tolist():
        patch = probability[max(y, 0) : max(y + height, 0), max(x, 0) : max(x + width, 0)]
        shares.append(np.count_nonzero(patch > _SURE) / max(patch.size, 1))
    return np.array(shares)
