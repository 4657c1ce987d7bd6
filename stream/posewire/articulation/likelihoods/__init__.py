"""Evidence for where limbs are. Each module here is named after its setting."""

from importlib import import_module

import numpy as np

from posewire.articulation.region import Region


class LimbLikelihood:
    def costs(self, region: Region) -> np.ndarray:
        """Minus log-likelihoods (limbs, scales, angles, height, width), on `region.grid`."""
        raise NotImplementedError

    def learn(self, region: Region, sticks: np.ndarray) -> bool:
        """Told the pose that was chosen. Returns True to have it chosen again."""
        return False

    def keep_only(self, people: set[int]) -> None:
        """Forget what was learned of anybody else."""


def load(name: str) -> LimbLikelihood:
    return import_module(f"{__name__}.{name}").Likelihood()
