"""Ramanan, Forsyth and Zisserman 2007: find limbs by their edges, learn this person's own
colours from them, and then track by those colours."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from posewire.articulation.likelihoods import LimbLikelihood
from posewire.articulation.likelihoods.rectangles import (
    limb_halves,
    rectangle_costs,
    rectangle_sums,
)
from posewire.articulation.region import KINDS, Region

_LESSONS = 6  # unoccluded frames
_CLUSTERS = 20
_LEVELS = 16  # of each channel, in the table from colour to cluster
_SAMPLES = 900  # a lesson
_EDGE_WEIGHT, _COLOUR_WEIGHT = 4.0, 0.5
_BACKGROUND = 6
_PALETTE = (np.indices((_LEVELS,) * 3).reshape(3, -1).T * (256 // _LEVELS) + 128 // _LEVELS).astype(
    np.uint8
)


def _perceptual(colours: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(colours[None], cv2.COLOR_BGR2Lab)[0] * np.array([0.6, 1.5, 1.5], np.float32)


@dataclass
class _Wardrobe:
    colours: list[np.ndarray] = field(default_factory=list)
    kinds: list[np.ndarray] = field(default_factory=list)
    chances: np.ndarray | None = None  # (kinds, palette): that a colour is that kind of limb

    def fit(self) -> None:
        """Cluster the colours, and see how much more each cluster is of a limb than of the rest."""
        colours, kinds = _perceptual(np.concatenate(self.colours)), np.concatenate(self.kinds)
        start = (np.argsort(np.argsort(colours[:, 0])) * _CLUSTERS // len(colours)).astype(np.int32)
        _, clusters, centres = cv2.kmeans(
            colours,
            _CLUSTERS,
            start,
            (cv2.TERM_CRITERIA_MAX_ITER, 8, 0),
            1,
            cv2.KMEANS_USE_INITIAL_LABELS,
        )
        counts = np.full((_BACKGROUND + 1, _CLUSTERS), 0.05)
        np.add.at(counts, (kinds, clusters.ravel().astype(int)), 1)
        shares = counts / counts.sum(1, keepdims=True)
        rest = 0.85 * shares[_BACKGROUND] + 0.15 * shares[:_BACKGROUND].mean(0)
        nearest = ((centres**2).sum(1) - 2 * _perceptual(_PALETTE) @ centres.T).argmin(1)
        self.chances = (shares / (shares + rest))[:_BACKGROUND, nearest].astype(np.float32)


def _across(turned: np.ndarray) -> np.ndarray:
    """How much more an edge runs along the limb than across it, from 0 to 1."""
    along, across = (
        cv2.transform(np.abs(cv2.Sobel(turned, cv2.CV_32F, *order)), np.full((1, 3), 1 / 3))
        for order in ((1, 0), (0, 1))
    )
    return np.maximum(across - along, 0) / (across + 40)


def edge_costs(region: Region) -> np.ndarray:
    """A limb is a bar with an edge down each side."""
    halves = limb_halves(region)
    slack = np.stack([0 * halves[..., 1], np.maximum(1, np.rint(0.35 * halves[..., 1]))], -1)
    outer, inner = rectangle_sums(
        region.pixels, region, np.stack([halves + slack, halves - slack]), _across
    )
    areas = 4 * halves[..., 0] * slack[..., 1]
    return (inner - outer) * (_EDGE_WEIGHT / areas).astype(np.float32)[..., None, None, None]


class Likelihood(LimbLikelihood):
    def __init__(self) -> None:
        self._wardrobes: dict[int, _Wardrobe] = {}

    def costs(self, region: Region) -> np.ndarray:
        costs = edge_costs(region)
        chances = self._wardrobes.setdefault(region.person, _Wardrobe()).chances
        if chances is not None:
            entries = (region.pixels // (256 // _LEVELS)) @ np.array([_LEVELS**2, _LEVELS, 1])
            for kind, halves in enumerate(limb_halves(region)):
                costs[kind] += _COLOUR_WEIGHT * rectangle_costs(
                    chances[kind][entries], region, halves
                )
        return costs[KINDS[: region.grid.tree.parts]]

    def learn(self, region: Region, sticks: np.ndarray) -> bool:
        wardrobe = self._wardrobes[region.person]
        if not region.clear or len(wardrobe.colours) >= _LESSONS:
            return False
        kinds, ends = np.full(region.size[::-1], _BACKGROUND, np.uint8), region.to_pixels(sticks)
        ends += 0.15 * (ends[:, ::-1] - ends)
        # Pixels just beside a limb may be either, so they are left out.
        for widen, paint in ((1.5, np.full_like(KINDS, 255)), (0.55, KINDS)):
            for (near, far), kind, value in zip(ends, KINDS, paint.tolist(), strict=False):
                cv2.line(
                    kinds,
                    (round(near.real), round(near.imag)),
                    (round(far.real), round(far.imag)),
                    (value,),
                    max(1, round(widen * region.widths_px[kind])),
                )
        kinds, rng = kinds.ravel(), np.random.default_rng(len(wardrobe.colours))
        limbs, rest = np.flatnonzero(kinds < _BACKGROUND), np.flatnonzero(kinds == _BACKGROUND)
        chosen = np.concatenate(
            [rng.choice(pixels, _SAMPLES // 2) for pixels in (limbs, rest) if len(pixels)]
        )
        wardrobe.colours.append(region.pixels.reshape(-1, 3)[chosen])
        wardrobe.kinds.append(kinds[chosen])
        wardrobe.fit()
        return len(wardrobe.colours) == 1

    def keep_only(self, people: set[int]) -> None:
        self._wardrobes = {
            person: each for person, each in self._wardrobes.items() if person in people
        }
