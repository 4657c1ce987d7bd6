"""A person's look: colour histograms of their head, torso and legs.

Each holds the square roots of its shares, so that the product of two looks is their
Bhattacharyya coefficient.
"""

import numpy as np

from posewire.core.compiled import kernel

LOOK_SIZE = 3 * 64
# Top, bottom and half-width as shares of the box, and the part's weight in the look.
_PARTS = np.array([[0.02, 0.16, 0.16, 0.15], [0.18, 0.50, 0.28, 0.5], [0.52, 0.92, 0.24, 0.35]])
_SAMPLES = 10
_CHROMA_STEP = 14.0


@kernel
def describe(image: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """(boxes, LOOK_SIZE). Bins are soft, so that a small change of light is a small change."""
    looks, place = np.zeros((len(boxes), 3, 4, 4, 4), np.float32), np.empty(3)
    for index, part in np.ndindex(len(boxes), 3):
        x, y, width, height = boxes[index]
        top, bottom, reach, weight = _PARTS[part]
        bins = looks[index, part]
        for row, column in np.ndindex(_SAMPLES, _SAMPLES):
            down = y + height * (top + (bottom - top) * (row + 0.5) / _SAMPLES)
            across = x + width * (0.5 + reach * (2 * (column + 0.5) / _SAMPLES - 1))
            v = int(min(max(down, 0), image.shape[0] - 1))
            u = int(min(max(across, 0), image.shape[1] - 1))
            blue, green, red = float(image[v, u, 0]), float(image[v, u, 1]), float(image[v, u, 2])
            light = 0.114 * blue + 0.587 * green + 0.299 * red
            gain = 160 / (light + 80) / _CHROMA_STEP  # dark clothes differ by little
            place[0] = 0.3 * np.sqrt(light) - 1.3
            place[1] = 1.5 + gain * (blue - light)
            place[2] = 1.5 + gain * (red - light)
            for axis in range(3):
                place[axis] = min(max(place[axis], 0.0), 2.999)
            i, j, k = int(place[0]), int(place[1]), int(place[2])
            for a, b, c in np.ndindex(2, 2, 2):
                share = (
                    abs(1 - a - (place[0] - i))
                    * abs(1 - b - (place[1] - j))
                    * abs(1 - c - (place[2] - k))
                )
                bins[i + a, j + b, k + c] += share * weight / _SAMPLES**2
    return np.sqrt(looks).reshape(len(boxes), LOOK_SIZE)
