"""What every network that places joints gives: a heatmap for each, over a window of the frame."""

from typing import NamedTuple

import cv2
import numpy as np

from posewire.networks.crops import to_frame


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
