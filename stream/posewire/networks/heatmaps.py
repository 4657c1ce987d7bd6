"""What every network that places joints gives: a heatmap for each, over a window of the frame."""

from typing import NamedTuple

import cv2
import numpy as np

from posewire.core.compiled import kernel
from posewire.networks.crops import to_frame

_NEGLIGIBLE = 9.0  # below a map's peak


@kernel
def peaks_of(logits: np.ndarray) -> np.ndarray:
    """For each map: its peak's column, its row, and the log of its probability."""
    peaks = np.empty((len(logits), 3))
    for joint in range(len(logits)):
        cells, best, total = logits[joint].reshape(-1), 0, 0.0
        top = cells[0]
        for i in range(len(cells)):
            if cells[i] > top:
                top, best = cells[i], i
        for i in range(len(cells)):
            if cells[i] > top - _NEGLIGIBLE:
                total += np.exp(cells[i] - top)
        peaks[joint, 1], peaks[joint, 0] = divmod(best, logits.shape[2])
        peaks[joint, 2] = -np.log(total)
    return peaks


class Heatmaps(NamedTuple):
    window: np.ndarray  # the box of the frame that they cover
    quarters: int  # how far the crop was turned, to set the person upright
    logits: np.ndarray  # (17, rows, columns): log-probabilities, each map up to a constant

    @property
    def to_frame(self) -> np.ndarray:
        """The 2 x 3 map from a cell's column and row to the frame's pixels."""
        return to_frame(self.window, (self.logits.shape[2], self.logits.shape[1]), self.quarters)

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
