"""A prior on joints: each lies at one of a mixture of offsets from its parent, as in Yang and
Ramanan 2011. A label's angle and scale choose the offset. Positions are complex, x + iy."""

from typing import NamedTuple

import numpy as np

from posewire.pictorial.tree import Edge, Tree

LENGTHS, ANGLES = 8, 32
_STRETCH_LIMIT = 6.0
_RAREST = 4e-4  # offsets seen less often are left out


class JointPrior(NamedTuple):
    parents: np.ndarray
    offsets: np.ndarray  # (parts, LENGTHS, ANGLES): the mean step to the parent in each bin
    shares: np.ndarray  # and the share of poses in it

    @classmethod
    def fit(cls, joints: np.ndarray, parents: np.ndarray) -> "JointPrior":
        """`joints` is complex, of shape (poses, parts), and NaN where a joint is unlabelled."""
        offsets = np.zeros((len(parents), LENGTHS, ANGLES), complex)
        shares = np.zeros((len(parents), LENGTHS, ANGLES))
        for part, parent in enumerate(parents[1:], 1):
            steps = joints[:, parent] - joints[:, part]
            steps = steps[np.isfinite(steps)]
            length = np.minimum(
                np.abs(steps) / np.quantile(np.abs(steps), 0.995) * LENGTHS, LENGTHS - 1
            ).astype(int)
            bins = (
                length,
                np.rint(np.angle(steps) / (2 * np.pi) * ANGLES + 0.5).astype(int) % ANGLES,
            )
            np.add.at(shares[part], bins, 1 / len(steps))
            np.add.at(offsets[part], bins, steps / len(steps))
        return cls(np.asarray(parents), offsets / np.maximum(shares, 1e-12), shares)

    def tree(
        self, shape: tuple[int, int], cell: float, lengths: int, angles: int, weight: float
    ) -> Tree:
        """The prior on a grid, raised to the power `weight`, with its bins pooled."""
        pools, edges = (lengths, LENGTHS // lengths, angles, ANGLES // angles), []
        for part, parent in enumerate(self.parents[1:], 1):
            offsets = self.offsets[part].reshape(pools) / cell
            shares = self.shares[part].reshape(pools)
            pooled = shares.sum((1, 3), keepdims=True)
            centres = np.round(
                (offsets * shares).sum((1, 3), keepdims=True) / np.maximum(pooled, 1e-12)
            )
            # The spring's slack takes up what pooling and rounding lose.
            variance = (shares * np.abs(offsets - centres) ** 2).sum() / 2 + 1 / 6
            steps, which = np.unique(centres.ravel(), return_inverse=True)
            totals = np.bincount(which, pooled.ravel())
            steps = steps[totals > _RAREST]
            totals = totals[totals > _RAREST]
            stiffness = 0.5 / variance
            edges.append(
                Edge(
                    parent,
                    np.column_stack([steps.imag, steps.real]),
                    [[0, 0]],
                    (0, 0, stiffness, stiffness),
                    0,
                    -weight * np.log(totals),
                )
            )
        return Tree((1, 1, *shape), edges, _STRETCH_LIMIT)
