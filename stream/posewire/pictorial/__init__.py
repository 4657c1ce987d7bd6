"""Pictorial structures: exact inference on trees of parts, and the bodies built on it."""

from posewire.pictorial.transform import distance_transform
from posewire.pictorial.tree import Edge, Posterior, Solution, Tree

__all__ = ["Edge", "Posterior", "Solution", "Tree", "distance_transform"]
