"""The body as a tree of joints, with a network's heatmaps as its unaries."""

from functools import cache
from typing import NamedTuple

import numpy as np

from posewire.articulation.peaks import ORDER, find_modes, unstack
from posewire.core import fitted
from posewire.core.compiled import kernel
from posewire.core.skeleton import JOINTS, KNEES, has_legs
from posewire.networks.heatmaps import Heatmaps
from posewire.networks.parts import LIGHT_SIZE
from posewire.pictorial import Posterior, Tree
from posewire.pictorial.joint_prior import JointPrior

PARENTS = np.array([-1, 0, 0, 2, 2, 3, 4, 0, 1, 7, 8, 0, 1, 11, 12, 13, 14])  # in ORDER

FRAMINGS = {"full": JOINTS, "upper": KNEES[0]}
RESOLUTIONS = ((2, 4, 16), (2, 2, 16), (4, 2, 8))  # heatmap cells a label, lengths, angles
_PRIOR_WEIGHT = 0.3  # heatmaps hold much of the prior already
_FLOOR = 2e-5


def labels_a_part(coarseness: int, shape: tuple[int, ...]) -> int:
    pool, lengths, angles = RESOLUTIONS[coarseness]
    return (shape[0] // pool) * (shape[1] // pool) * lengths * angles


class JointEstimate(NamedTuple):
    modes: np.ndarray  # (17, MODES, 4): x, y, sigma, weight
    marginals: np.ndarray  # (parts, height, width), in the tree's order


@cache
def _tree(priors: str, framing: str, coarseness: int, shape: tuple[int, ...]) -> Tree:
    pool, lengths, angles = RESOLUTIONS[coarseness]
    prior = JointPrior(**fitted.section(fitted.load("priors", priors), f"joints.{framing}"))
    # The prior is in pixels of the light network's crop, and other maps have other shapes.
    across, down = LIGHT_SIZE[0] / shape[1], LIGHT_SIZE[1] / shape[0]
    prior = prior._replace(offsets=prior.offsets.real / across + 1j * prior.offsets.imag / down)
    return prior.tree((shape[0] // pool, shape[1] // pool), pool, lengths, angles, _PRIOR_WEIGHT)


@kernel
def _pooled(heat: np.ndarray, visibility: np.ndarray, pool: int, parts: int) -> np.ndarray:
    """Sums `heat` over each label's cells. An unseen joint's map says less."""
    _, height, width = heat.shape
    pooled = np.empty((parts, height // pool, width // pool), np.float32)
    row = np.empty(width, np.float32)
    for part in range(parts):
        joint = ORDER[part]
        floor = np.float32(_FLOOR + 0.004 * (1 - visibility[joint]) ** 4)
        for y in range(height // pool):
            for x in range(width):
                row[x] = heat[joint, y * pool, x]
            for below in range(1, pool):
                for x in range(width):
                    row[x] += heat[joint, y * pool + below, x]
            for x in range(width // pool):
                total = floor
                for beside in range(pool):
                    total += row[np.uint64(x * pool + beside)]
                pooled[part, y, x] = total
    return pooled


class JointBody:
    def __init__(self, priors: str = "") -> None:
        self._priors = priors

    def prepare(self, shape: tuple[int, ...]) -> None:
        """Build the trees for heatmaps of this shape now, and not in mid-stream."""
        for framing in FRAMINGS:
            for coarseness in range(len(RESOLUTIONS)):
                _tree(self._priors, framing, coarseness, shape)

    def estimate(
        self, maps: Heatmaps, visibility: np.ndarray, coarseness: int = 0
    ) -> JointEstimate:
        framing = "full" if has_legs(visibility) else "upper"
        tree = _tree(self._priors, framing, coarseness, maps.logits.shape[1:])
        pool = RESOLUTIONS[coarseness][0]
        likelihoods = _pooled(maps.chances, visibility, pool, tree.parts)
        marginals = Posterior(tree, likelihoods.reshape(tree.parts, -1)).marginals[:, 0, 0]
        modes = find_modes(maps.chances, marginals, pool, maps.to_frame)
        unstack(modes, 0.05 * maps.window[3 - maps.quarters % 2])
        return JointEstimate(modes, marginals)
