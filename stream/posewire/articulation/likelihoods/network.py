"""The network's heatmaps as evidence for limbs, for use together with the other likelihoods."""

import cv2
import numpy as np

from posewire.articulation.likelihoods import LimbLikelihood
from posewire.articulation.region import ENDS, Region
from posewire.core.skeleton import NOSE, SHOULDERS

_FLOOR = -8.0


class Likelihood(LimbLikelihood):
    def costs(self, region: Region) -> np.ndarray:
        assert region.reading is not None
        maps = region.reading.joints
        grid, window, heatmaps = region.grid, maps.window, maps.logits
        heatmaps = np.maximum(heatmaps - heatmaps.max((1, 2), keepdims=True), np.float32(_FLOOR))
        cell = window[2:] / heatmaps.shape[:0:-1]

        def at(heatmap: np.ndarray, limb: int, along: float) -> np.ndarray:
            places = region.origin + region.unit * (
                grid.centres + along * grid.along[limb][..., None, None]
            )
            x, y = (
                ((axis - window[i]) / cell[i] - 0.5).astype(np.float32).reshape(-1, grid.shape[1])
                for i, axis in enumerate((places.real, places.imag))
            )
            return cv2.remap(heatmap, x, y, cv2.INTER_LINEAR, borderValue=(_FLOOR,)).reshape(
                places.shape
            )

        def between(pair: list[int]) -> np.ndarray:
            """Somewhere from one joint to the other."""
            return cv2.dilate(heatmaps[pair].max(0), np.ones((1, 5), np.uint8))

        found = [
            0.25 * (at(between(SHOULDERS), 0, -0.4) + at(between(list(ENDS[0, 1])), 0, 0.5)),
            0.5 * at(heatmaps[NOSE], 1, 0),
        ]
        for limb in range(2, grid.tree.parts):  # most joints end two limbs, so each counts half
            found.append(
                0.5
                * (
                    at(heatmaps[ENDS[limb, 0, 0]], limb, -0.5)
                    + at(heatmaps[ENDS[limb, 1, 0]], limb, 0.5)
                )
            )
        return -2 * np.array(found)
