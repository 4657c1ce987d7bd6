"""The body as ten limb rectangles, for the classical likelihoods. It takes people to face the
camera."""

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from posewire.articulation import likelihoods
from posewire.articulation.region import ENDS, UNIT_PX, Region
from posewire.core import fitted
from posewire.core.compiled import kernel
from posewire.core.messages import MODES
from posewire.core.skeleton import JOINTS
from posewire.pictorial import Posterior
from posewire.pictorial.limb_prior import SCALES, LimbGrid, LimbPrior

FRAMINGS = {"full": 10, "upper": 6}
RESOLUTIONS = ((4, 24), (6, 12), (8, 12))  # pixels a cell, angles
_SAMPLES = 200
_TWINS = np.array([[2, 4], [3, 5], [6, 8], [7, 9]])
_NEAR = 0.05  # ends this close are the same mode


def _grid_shape(box: np.ndarray, cell_px: int) -> tuple[int, int]:
    """The box and a margin, in whole multiples of 24 pixels so that few grids are ever built."""
    width, height = (
        24 * int(np.ceil((side / box[2:].max() * UNIT_PX + 14) / 24)) // cell_px
        for side in np.maximum(box[2:], 0.4 * box[2:].max())
    )
    return height, width


def labels_a_part(coarseness: int) -> int:
    """For someone who fills a square box; a narrower box has fewer."""
    cell_px, angles = RESOLUTIONS[coarseness]
    return int(np.prod(_grid_shape(np.ones(4), cell_px))) * angles * SCALES


@lru_cache(maxsize=64)
def _grid(priors: str, framing: str, shape: tuple[int, int], coarseness: int) -> LimbGrid:
    prior = LimbPrior(**fitted.section(fitted.load("priors", priors), f"limbs.{framing}"))
    return LimbGrid(prior, shape, RESOLUTIONS[coarseness][0] / UNIT_PX, RESOLUTIONS[coarseness][1])


class LimbEstimate(NamedTuple):
    sticks: np.ndarray  # (limbs, 2), in the region's units
    samples: np.ndarray  # (samples, limbs, 2) from the posterior
    costs: np.ndarray
    posterior: Posterior


class LimbBody:
    def __init__(self, weights: dict[str, float], priors: str = "") -> None:
        self._priors = priors
        self._likelihoods = [
            (likelihoods.load(name), weight) for name, weight in weights.items() if name != "none"
        ]
        self._face = fitted.load("priors", priors)["face_from_head"]

    def grid(self, box: np.ndarray, coarseness: int, *, legs: bool = True) -> LimbGrid:
        return _grid(
            self._priors,
            "full" if legs else "upper",
            _grid_shape(box, RESOLUTIONS[coarseness][0]),
            coarseness,
        )

    def keep_only(self, people: set[int]) -> None:
        for likelihood, _ in self._likelihoods:
            likelihood.keep_only(people)

    def costs(self, region: Region) -> np.ndarray:
        costs = np.zeros((region.grid.tree.parts, *region.grid.tree.shape), np.float32)
        for likelihood, weight in self._likelihoods:
            costs += np.float32(weight) * likelihood.costs(region)
        return costs

    def estimate(self, region: Region) -> LimbEstimate:
        grid, costs = region.grid, self.costs(region)
        unaries = costs.copy()
        unaries[0] += grid.root_costs
        unaries += _search_limits(region, by_foreground=bool(self._likelihoods))
        posterior = grid.tree.posterior(unaries)
        drawn = posterior.sample(_SAMPLES, np.random.default_rng(region.person))
        labels = np.concatenate([grid.tree.best(unaries).labels[None], drawn])
        sticks = grid.sticks(labels)
        chosen = _consensus(
            sticks, _double_counting(costs, labels, sticks), grid.tree.energy(unaries, labels)
        )
        if [likelihood for likelihood, _ in self._likelihoods if likelihood.learn(region, chosen)]:
            return self.estimate(region)
        return LimbEstimate(chosen, sticks[1:], costs, posterior)

    def modes(self, region: Region, estimate: LimbEstimate) -> tuple[np.ndarray, np.ndarray]:
        """Candidates for COCO's joints, as the joint body gives them, and which were looked for."""
        joints = region.origin + region.unit * self._joints(
            np.concatenate([estimate.sticks[None], estimate.samples])
        )
        modes, left = np.zeros((JOINTS, MODES, 4)), np.ones(joints[1:].shape, bool)
        for mode in range(MODES):
            # After the chosen pose, a sample from what is left stands for its neighbours.
            centre = joints[0] if mode == 0 else joints[1:][left.argmax(0), np.arange(JOINTS)]
            near = left & (np.abs(joints[1:] - centre) < 2 * _NEAR * region.unit)
            spread = (
                np.sqrt((np.abs(joints[1:] - centre) ** 2 * near).sum(0) / (2 * near.sum(0) + 1))
                + 0.01 * region.unit
            )
            modes[:, mode] = np.column_stack(
                [centre.real, centre.imag, spread, 0.5 * near.mean(0) + 0.5 * (mode == 0)]
            )
            left = left & ~near
        return modes, np.arange(JOINTS) < (
            JOINTS if len(estimate.sticks) == FRAMINGS["full"] else 11
        )

    def _joints(self, sticks: np.ndarray) -> np.ndarray:
        totals, counts = np.zeros((len(sticks), JOINTS), complex), np.zeros(JOINTS)
        for limb, end in np.ndindex(sticks.shape[1] - 2, 2):
            totals[:, ENDS[limb + 2, end, 0]] += sticks[:, limb + 2, end]
            counts[ENDS[limb + 2, end, 0]] += 1
        joints = np.where(counts > 0, totals / np.maximum(counts, 1), sticks[:, 0, 1, None])
        joints[:, :5] = sticks[:, 1, :1] + self._face * (sticks[:, 1, 1:] - sticks[:, 1, :1])
        return joints


def _search_limits(region: Region, *, by_foreground: bool) -> np.ndarray:
    """A cost for each cell: no limb's middle lies outside the person's box, nor on sure
    background."""
    centres, (half_width, half_height) = region.grid.centres, region.box[2:] / region.unit / 2
    outside = np.maximum(np.abs(centres.real) - half_width, np.abs(centres.imag) - half_height)
    costs = np.clip(60 * outside + 1, 0, 6, dtype=np.float32)
    if by_foreground and region.probability is not None:
        cells = cv2.resize(region.foreground, region.grid.shape[::-1], interpolation=cv2.INTER_AREA)
        if (cells[outside < 0] > 0.8).mean() > 0.3:  # otherwise the background has absorbed them
            costs += 3 * (cv2.dilate(cells, np.ones((3, 3), np.uint8)) < 0.1)
    return costs


def _double_counting(costs: np.ndarray, labels: np.ndarray, sticks: np.ndarray) -> np.ndarray:
    """The evidence that each pose claims twice, by laying a limb over its twin."""
    limbs = np.arange(len(costs))
    gains = np.maximum(
        0,
        costs.reshape(len(costs), -1).mean(1)
        - costs[(limbs, *np.moveaxis(labels[..., :4], -1, 0))],
    )
    first, second = _TWINS[_TWINS[:, 1] < len(costs)].T
    overlap = np.exp(
        -0.5 * (np.abs(sticks[:, first] - sticks[:, second]) ** 2).mean(2) / (0.7 * _NEAR) ** 2
    )
    return 1.0 * (overlap * np.minimum(gains[:, first], gains[:, second])).sum(1)


@kernel
def _likeness(sticks: np.ndarray, pose: np.ndarray, near: float) -> np.ndarray:
    """(poses, limbs), from 0 to 1, by the end of each limb that lies further from `pose`'s."""
    likeness = np.zeros(sticks.shape[:2])
    for index, limb in np.ndindex(likeness.shape):
        one, other = sticks[index, limb, 0] - pose[limb, 0], sticks[index, limb, 1] - pose[limb, 1]
        squared = max(one.real**2 + one.imag**2, other.real**2 + other.imag**2) / near**2
        if squared < 25:
            likeness[index, limb] = np.exp(-0.5 * squared)
    return likeness


def _consensus(sticks: np.ndarray, penalties: np.ndarray, energies: np.ndarray) -> np.ndarray:
    """Choose a pose by its whole-body score, then move each limb to the mean of its like."""
    weights = np.exp(penalties.min() - penalties)
    support = sum(
        weight * _likeness(sticks, pose, _NEAR)
        for weight, pose in zip(weights[::2], sticks[::2], strict=True)
    )
    best = (np.log(support + 1e-9).sum(1) - penalties - 0.1 * energies).argmax()
    chosen = sticks[best]
    for _ in range(3):
        shares = _likeness(sticks, chosen, 1.3 * _NEAR) * weights[:, None] + 1e-12
        chosen = (sticks * shares[..., None]).sum(0) / shares.sum(0)[:, None]
    return chosen
