"""A tree of parts on a grid of labels (scale, angle, y, x), and exact inference on it.

A part hangs on its parent by a spring between two anchors, one fixed to each:

    energy = sum over parts of unary(label)
           + sum over edges of cost(link) + sum over axes of weight (child - parent - rest)^2

where x and y are the anchors' and the angle wraps. Both anchors must lie on the grid.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from posewire.pictorial import passing
from posewire.pictorial.tracing import trace
from posewire.pictorial.transform import spring_costs


@dataclass(frozen=True)
class Edge:
    """How a part hangs on `parent`, an earlier part. Lengths are in cells.

    Where appearance depends on angle and scale, unaries have those axes and each anchor array
    gives one (dy, dx) for every (scale, angle). Where it does not, as for joints, the axes have
    length 1, and `child_anchors` may list many: a mixture, whose label chooses among them.
    """

    parent: int
    child_anchors: ArrayLike
    parent_anchors: ArrayLike
    weights: tuple[float, float, float, float]  # scale, angle, y, x
    rest_angle: float = 0.0
    anchor_costs: ArrayLike = 0.0


class Solution(NamedTuple):
    labels: np.ndarray  # (parts, 5): scale, angle, y, x, and the index of the child anchor
    energy: float


class Tree:
    """Part 0 is the root, and `edges[i]` attaches part i + 1.

    A spring breaks where one axis costs more than `limit`. A finite limit keeps the sweeps short;
    inference is exact for the model with that limit.
    """

    def __init__(
        self, shape: tuple[int, int, int, int], edges: Sequence[Edge], limit: float = np.inf
    ) -> None:
        self.shape, self.parts, layers = shape, len(edges) + 1, shape[0] * shape[1]
        most = max((np.size(edge.child_anchors) // 2 for edge in edges), default=layers)
        self._parents = np.array([-1] + [edge.parent for edge in edges])
        self._links = np.zeros((self.parts, 2, most, 3), np.int64)
        self._link_costs = np.full((self.parts, 2, most), np.inf, np.float32)
        self._springs = np.full((self.parts, 4, 2 * max(shape) - 1), np.inf, np.float32)
        for part, edge in enumerate(edges, 1):
            if not 0 <= edge.parent < part:
                raise ValueError(
                    f"the parent of part {part} must be from 0 to {part - 1}, not {edge.parent}"
                )
            for side, (anchors, costs) in enumerate(
                [(edge.child_anchors, edge.anchor_costs), (edge.parent_anchors, 0.0)]
            ):
                cells = np.rint(anchors).reshape(-1, 2)
                if len(cells) != layers and (side or layers > 1):
                    raise ValueError(f"part {part} needs {layers} anchors, not {len(cells)}")
                self._links[part, side, : len(cells)] = np.column_stack(
                    [np.arange(len(cells)) % layers, cells]
                )
                self._link_costs[part, side, : len(cells)] = np.minimum(np.ravel(costs), 80)
            for axis, (length, weight) in enumerate(zip(shape, edge.weights, strict=True)):
                costs = spring_costs(length, weight, axis == 1, edge.rest_angle * (axis == 1))
                taps = (
                    np.where(costs <= max(limit, costs.min()), costs, np.inf) if length > 1 else 0
                )
                self._springs[part, axis, max(shape) - length : max(shape) + length - 1] = taps
        self._minimising = passing.Model(
            self._parents, self._links, self._link_costs, self._springs, np.array(shape), False
        )
        self._summing = self._minimising._replace(
            factors=np.exp(-self._link_costs), taps=np.exp(-self._springs), summing=True
        )

    def _flat(self, unaries: np.ndarray) -> np.ndarray:
        if unaries.shape != (self.parts, *self.shape):
            raise ValueError(
                f"unaries must have shape {(self.parts, *self.shape)}, not {unaries.shape}"
            )
        return np.ascontiguousarray(unaries, np.float32).reshape(self.parts, -1)

    def _collect(self, tables: np.ndarray, model: passing.Model) -> np.ndarray:
        collected = np.empty((4, *tables.shape), np.float32)
        passing.collect(tables, model, collected)
        return collected

    def best(self, unaries: np.ndarray) -> Solution:
        """Max-sum: the pose of least energy, given costs (parts, scales, angles, height, width)."""
        collected = self._collect(self._flat(unaries), self._minimising)
        energy = float(collected[0, 0].min())
        if not energy < np.inf:
            raise ValueError("no pose of finite energy fits the grid")
        return Solution(trace(np.zeros((1, self.parts, 3)), self._minimising, collected)[0], energy)

    def posterior(self, unaries: np.ndarray) -> "Posterior":
        """Sum-product: the distribution in proportion to exp(-energy)."""
        costs = self._flat(unaries)
        return Posterior(self, np.exp(costs.min(1, keepdims=True) - costs))

    def energy(self, unaries: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """The energy of each pose in `labels` (..., parts, 5)."""
        scale, angle, y, x, link = np.moveaxis(labels, -1, 0)
        parts, layer = np.arange(1, self.parts), scale * self.shape[1] + angle
        child, parent = labels[..., 1:, :4].copy(), labels[..., self._parents[1:], :4]
        child[..., 2:] += self._links[parts, 0, link[..., 1:], 1:]
        parent[..., 2:] += self._links[parts, 1, layer[..., self._parents[1:]], 1:]
        on_grid = ((np.minimum(child, parent) >= 0) & (np.maximum(child, parent) < self.shape)).all(
            -1
        )
        steps = (child - parent) * on_grid[..., None] + max(self.shape) - 1
        edges = (
            self._springs[parts[:, None], np.arange(4), steps].sum(-1)
            + self._link_costs[parts, 0, link[..., 1:]]
        )
        return unaries[np.arange(self.parts), scale, angle, y, x].sum(-1) + np.where(
            on_grid, edges, np.inf
        ).sum(-1)


class Posterior:
    def __init__(self, tree: Tree, likelihoods: np.ndarray) -> None:
        self._tree, self._likelihoods = tree, likelihoods
        self._collected = tree._collect(likelihoods, tree._summing)
        if not self._collected[0, 0].sum() > 0:
            raise ValueError("no pose of finite energy fits the grid")

    @cached_property
    def marginals(self) -> np.ndarray:
        """(parts, scales, angles, height, width); each part's sums to 1."""
        tables = passing.distribute(self._likelihoods, self._tree._summing, self._collected)
        return tables.reshape(-1, *self._tree.shape)

    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Exact, independent draws: (count, parts, 5), as in `Solution.labels`."""
        return trace(rng.random((count, self._tree.parts, 3)), self._tree._summing, self._collected)
