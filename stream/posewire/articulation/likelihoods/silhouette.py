"""Felzenszwalb and Huttenlocher 2005: a limb is foreground, and its border mostly is not."""

import numpy as np

from posewire.articulation.likelihoods import LimbLikelihood
from posewire.articulation.likelihoods.rectangles import limb_halves, rectangle_costs
from posewire.articulation.region import KINDS, Region
from posewire.networks.crops import cut


class Likelihood(LimbLikelihood):
    def costs(self, region: Region) -> np.ndarray:
        known = np.full((2, 2), 127, np.uint8) if region.probability is None else region.probability
        zoom = np.divide(known.shape[::-1], region.image.shape[1::-1])
        window = (region.window + np.array([0.5, 0.5, 0, 0])) * np.tile(zoom, 2) - (0.5, 0.5, 0, 0)
        probability = cut(known, window, region.size) / np.float32(255)
        return rectangle_costs(probability, region, limb_halves(region))[
            KINDS[: region.grid.tree.parts]
        ]
