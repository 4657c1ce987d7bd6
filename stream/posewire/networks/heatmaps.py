"""What every network that places joints gives: a heatmap for each, over a window of the frame."""

import cv2
import numpy as np

from posewire.core.compiled import inlined, kernel
from posewire.networks.crops import to_frame

_NEGLIGIBLE = 30.0  # below a map's peak


@inlined
def _exp(x: np.float32) -> np.float32:
    """To a part in a thousand, for `x` from minus `_NEGLIGIBLE` to a few. Numba's own takes one
    number at a time; this one is vectorised."""
    one, small = np.float32(1), x * np.float32(1 / 64)
    power = one + small * np.float32(1 / 5)
    for order in (4, 3, 2, 1):
        power = one + small * np.float32(1 / order) * power
    for _ in range(6):
        power *= power
    return power


@kernel
def softmax(logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each map's probabilities; and its peak's column, its row, and the log of its probability."""
    count, height, width = logits.shape
    chances, peaks = np.empty(logits.shape, np.float32), np.empty((count, 3))
    highest = np.empty(width, np.float32)  # in each column
    for joint in range(count):
        for x in range(width):
            highest[x] = logits[joint, 0, x]
        for y in range(1, height):
            for x in range(width):
                highest[x] = logits[joint, y, x] if logits[joint, y, x] > highest[x] else highest[x]
        column = row = 0
        for x in range(width):
            column = x if highest[x] > highest[column] else column
        top, total, least = highest[column], np.float32(0), np.float32(-_NEGLIGIBLE)
        while logits[joint, row, column] < top:
            row += 1
        cells, out = logits[joint].ravel(), chances[joint].ravel()
        for i in range(len(cells)):
            out[i] = _exp(cells[i] - top if cells[i] - top > least else least)
            total += out[i]
        for i in range(len(cells)):
            out[i] *= np.float32(1) / total
        peaks[joint, 0], peaks[joint, 1], peaks[joint, 2] = column, row, -np.log(total)
    return chances, peaks


@kernel
def sigmoid_bytes(logits: np.ndarray) -> np.ndarray:
    """A map's probabilities, out of 255."""
    shares = np.empty(logits.shape, np.uint8)
    cells, out, most = logits.ravel(), shares.ravel(), np.float32(8)
    for i in range(len(cells)):
        odds = _exp(most if cells[i] > most else -most if cells[i] < -most else cells[i])
        out[i] = np.uint8(np.int32(np.float32(255) * odds / (np.float32(1) + odds)))
    return shares


class Heatmaps:
    def __init__(self, window: np.ndarray, quarters: int, logits: np.ndarray) -> None:
        self.window = window  # the box of the frame that they cover
        self.quarters = quarters  # how far the crop was turned, to set the person upright
        self.logits = logits  # (17, rows, columns): log-probabilities, each map up to a constant
        self.chances, self.peaks = softmax(logits)
        # The 2 x 3 map from a cell's column and row to the frame's pixels.
        self.to_frame = to_frame(window, (logits.shape[2], logits.shape[1]), quarters)

    def over(self, other: "Heatmaps", joints: list[int]) -> np.ndarray:
        """Those joints' maps on the other's cells, with their peaks at 0."""
        to_own = cv2.invertAffineTransform(self.to_frame) @ np.vstack([other.to_frame, (0, 0, 1)])
        size, flags = other.logits.shape[:0:-1], cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return np.array(
            [
                cv2.warpAffine(each - each.max(), to_own, size, None, flags, cv2.BORDER_REPLICATE)
                for each in self.logits[joints]
            ]
        )
