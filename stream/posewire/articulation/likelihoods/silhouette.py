"""Felzenszwalb and Huttenlocher 2005: a limb is foreground, and its border mostly is not."""

import numpy as np

from posewire.articulation.likelihoods import LimbLikelihood
from posewire.articulation.likelihoods.rectangles import limb_halves, rectangle_costs
from posewire.articulation.region import KINDS, Region


class Likelihood(LimbLikelihood):
    def costs(self, region: Region) -> np.ndarray:
        by_kind = rectangle_costs(region.foreground, region, limb_halves(region))
        return by_kind[KINDS[: region.grid.tree.parts]]
