"""The body as a tree of joints, with the network's heatmaps as its unaries."""

from functools import cache
from typing import NamedTuple

import numpy as np

from posewire.articulation.peaks import ORDER, find_modes, unstack
from posewire.core import fitted
from posewire.core.compiled import kernel
from posewire.core.skeleton import JOINTS, KNEES
from posewire.networks.crops import CROP_SIZE
from posewire.networks.parts import HEATMAP_SHAPE, Reading
from posewire.pictorial import Tree
from posewire.pictorial.joint_prior import JointPrior

PARENTS = np.array(
    [-1, 0, 0, 2, 2, 3, 4, 0, 1, 7, 8, 0, 1, 11, 12, 13, 14]
)  # of the parts, in ORDER

FRAMINGS = {"full": JOINTS, "upper": KNEES[0]}
RESOLUTIONS = ((2, 4, 16), (2, 2, 16), (4, 2, 8))  # heatmap cells a label, lengths, angles
_PRIOR_WEIGHT = 0.3  # heatmaps hold much of the prior already
_FLOOR = 2e-5


def labels_a_part(coarseness: int) -> int:
    pool, lengths, angles = RESOLUTIONS[coarseness]
    return HEATMAP_SHAPE[0] * HEATMAP_SHAPE[1] // pool**2 * lengths * angles


class JointEstimate(NamedTuple):
    modes: np.ndarray  # (17, MODES, 4): x, y, sigma, weight; the first is in the best pose
    likelihoods: np.ndarray  # (17, 32, 24)
    marginals: np.ndarray  # (parts, height, width), in the tree's order


@cache
def _tree(priors: str, framing: str, coarseness: int) -> Tree:
    pool, lengths, angles = RESOLUTIONS[coarseness]
    prior = JointPrior(**fitted.section(fitted.load("priors", priors), f"joints.{framing}"))
    shape = HEATMAP_SHAPE[0] // pool, HEATMAP_SHAPE[1] // pool
    return prior.tree(shape, CROP_SIZE[0] / shape[1], lengths, angles, _PRIOR_WEIGHT)


@kernel
def _pooled(heat: np.ndarray, visibility: np.ndarray, pool: int, parts: int) -> np.ndarray:
    """Normalises `heat`, and sums it over each label's cells. An unseen joint's map says less."""
    _, height, width = heat.shape
    pooled = np.zeros((parts, 1, 1, height // pool, width // pool), np.float32)
    row = np.empty(width, np.float32)
    for joint in range(len(heat)):
        cells, total = heat[joint].reshape(-1), np.float32(0)
        for i in range(len(cells)):
            total += cells[i]
        for i in range(len(cells)):
            cells[i] *= np.float32(1) / total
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
                pooled[part, 0, 0, y, x] = total
    return pooled


class JointBody:
    def __init__(self, priors: str = "") -> None:
        self._trees = {
            (framing, level): _tree(priors, framing, level)
            for framing in FRAMINGS
            for level in range(len(RESOLUTIONS))
        }

    def estimate(self, reading: Reading, coarseness: int = 0) -> JointEstimate:
        framing = "full" if reading.has_legs else "upper"
        tree, pool = self._trees[framing, coarseness], RESOLUTIONS[coarseness][0]
        heat = np.exp(reading.heatmaps - reading.heatmaps.max((1, 2), keepdims=True))
        costs = -np.log(_pooled(heat, reading.visibility, pool, tree.parts))
        marginals = tree.posterior(costs).marginals[:, 0, 0]
        modes = find_modes(heat, marginals, tree.best(costs).labels, pool, reading.window)
        unstack(modes, 0.05 * reading.window[3])
        return JointEstimate(modes, heat, marginals)
