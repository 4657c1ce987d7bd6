"""A kinematic prior on sticks joined in a tree, and its maximum-likelihood fit.

A stick runs from its near end to its far end. Its label is its middle, its direction, and its
length as one of a few scales. Positions are complex numbers, x + iy, so turning is multiplying.
The model is that of Felzenszwalb and Huttenlocher 2005.
"""

from typing import NamedTuple

import numpy as np

from posewire.pictorial.tree import Edge, Tree

SCALES = 3
_STRETCH_LIMIT = 9.0  # nats: a little over four standard deviations


def _wrapped(angles: np.ndarray) -> np.ndarray:
    return (angles + np.pi) % (2 * np.pi) - np.pi


class LimbPrior(NamedTuple):
    """Row i is about part i and its joint with `parents[i]`. The root's is with the origin."""

    parents: np.ndarray
    lengths: np.ndarray  # (parts, SCALES)
    anchors: np.ndarray  # (parts, 2): the joint, in lengths of the part and of its parent
    offset: np.ndarray  # the mean of the part's anchor less the parent's
    spread: np.ndarray  # (parts, 2): its standard deviation in x and y
    turn: np.ndarray  # the mean angle relative to the parent
    turn_spread: np.ndarray
    scale_spread: np.ndarray  # of the difference of the two scales' indices

    @classmethod
    def fit(cls, sticks: np.ndarray, parents: np.ndarray) -> "LimbPrior":
        """`sticks` is complex, of shape (poses, parts, 2 ends)."""
        middles, along = sticks.mean(2), sticks[..., 1] - sticks[..., 0]
        lengths = np.quantile(np.abs(along), (np.arange(SCALES) + 0.5) / SCALES, axis=0).T
        scales = np.abs(np.abs(along)[..., None] - lengths).argmin(2)
        rows = []
        for part, parent in enumerate(parents):
            anchors = np.zeros(2, complex)
            gap = middles[:, part]
            turn = np.angle(along[:, part])
            step = scales[:, part]
            if parent >= 0:
                # The joint is the point that stays closest to fixed in both parts' frames.
                frames = np.column_stack([along[:, part], -along[:, parent]])
                gap = gap - middles[:, parent]
                anchors = np.linalg.lstsq(frames, -gap, rcond=None)[0]
                gap = gap + frames @ anchors
                turn = turn - np.angle(along[:, parent])
                step = step - scales[:, parent]
            offset, mean_turn = gap.mean() * (parent < 0), np.angle(np.exp(1j * turn).mean())
            spread = np.sqrt([np.mean((gap - offset).real ** 2), np.mean((gap - offset).imag ** 2)])
            rows.append(
                (
                    anchors,
                    offset,
                    spread,
                    mean_turn,
                    np.sqrt(np.mean(_wrapped(turn - mean_turn) ** 2)),
                    np.sqrt(np.mean(step**2)),
                )
            )
        return cls(np.asarray(parents), lengths, *map(np.array, zip(*rows, strict=True)))

    def sample(self, count: int, rng: np.random.Generator | None = None) -> np.ndarray:
        """Sticks (count, parts, 2) drawn from the prior; without `rng`, the mean pose."""
        parts = len(self.parents)
        noise = np.zeros((4, count, parts)) if rng is None else rng.normal(size=(4, count, parts))
        middles, along = np.zeros((2, count, parts), complex)
        scales = np.full((count, parts), SCALES // 2)
        for part, parent in enumerate(self.parents):
            angle = self.turn[part] + self.turn_spread[part] * noise[0, :, part]
            joint = self.offset[part] + self.spread[part] @ (noise[1:3, :, part] * [[1], [1j]])
            if parent >= 0:
                angle = angle + np.angle(along[:, parent])
                joint = joint + middles[:, parent] + self.anchors[part, 1] * along[:, parent]
            step = np.rint(self.scale_spread[part] * noise[3, :, part]).astype(int)
            scales[:, part] = (scales[:, max(parent, 0)] + step).clip(0, SCALES - 1)
            along[:, part] = self.lengths[part, scales[:, part]] * np.exp(1j * angle)
            middles[:, part] = joint - self.anchors[part, 0] * along[:, part]
        return middles[..., None] + along[..., None] * [-0.5, 0.5]


class LimbGrid:
    """A prior made discrete: `shape` cells of side `cell`, centred on the origin."""

    def __init__(self, prior: LimbPrior, shape: tuple[int, int], cell: float, angles: int) -> None:
        self.prior, self.shape, self.cell = prior, shape, cell
        self.angles = 2 * np.pi * np.arange(angles) / angles
        rows, columns = np.indices(shape)
        self.centres = cell * (columns - (shape[1] - 1) / 2 + 1j * (rows - (shape[0] - 1) / 2))
        self.along = prior.lengths[..., None] * np.exp(1j * self.angles)  # (parts, scales, angles)
        step, edges = self.angles[1], []
        for part, parent in enumerate(prior.parents[1:], 1):
            ends = (
                self.along[each] * anchor / cell
                for each, anchor in zip((part, parent), prior.anchors[part], strict=True)
            )
            # Rounding to the grid adds its own variance to each spring's.
            variances = [
                prior.scale_spread[part] ** 2 + 0.1,
                (prior.turn_spread[part] / step) ** 2 + 1 / 6,
                *((prior.spread[part, ::-1] / cell) ** 2 + 1 / 4),
            ]
            child, own = (np.stack([end.imag, end.real], -1) for end in ends)
            edges.append(
                Edge(parent, child, own, tuple(0.5 / np.array(variances)), prior.turn[part] / step)
            )
        self.tree = Tree((SCALES, angles, *shape), edges, _STRETCH_LIMIT)
        gap = self.centres - prior.offset[0]
        place = (gap.real / prior.spread[0, 0]) ** 2 + (gap.imag / prior.spread[0, 1]) ** 2
        self.root_costs = 0.5 * (
            place
            + (_wrapped(self.angles - prior.turn[0]) / prior.turn_spread[0])[:, None, None] ** 2
        )

    def sticks(self, labels: np.ndarray) -> np.ndarray:
        """Labels (..., parts, 4 or more) as sticks (..., parts, 2)."""
        along = self.along[np.arange(labels.shape[-2]), labels[..., 0], labels[..., 1]]
        return self.centres[labels[..., 2], labels[..., 3]][..., None] + along[..., None] * [
            -0.5,
            0.5,
        ]
