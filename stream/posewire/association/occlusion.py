"""Who is in front of whom. On level ground, the nearer person's feet are lower in the picture."""

import numpy as np

from posewire.association.entry import Entry
from posewire.core.boxes import overlaps, stacked

_LEVEL = 0.02  # heights: of two whose feet are as level as this, either may be in front


def distances(boxes: np.ndarray, frame_height: int) -> np.ndarray:
    """Only their order means anything. Where feet are out of view, the larger is the nearer."""
    return -np.minimum(boxes[:, 1] + boxes[:, 3], 0.98 * frame_height) - 0.2 * boxes[:, 3]


def covered(boxes: np.ndarray, solid: np.ndarray, frame_height: int) -> np.ndarray:
    """The share of each box that nearer, `solid` ones cover."""
    if len(boxes) < 2:
        return np.zeros(len(boxes))
    distance = distances(boxes, frame_height)
    hides = solid & (distance < (distance + _LEVEL * boxes[:, 3])[:, None])
    np.fill_diagonal(hides, False)
    return (1 - (1 - overlaps(boxes, boxes)[1] * hides).prod(1)).clip(0, 1)


def cover(entries: list[Entry], frame_height: int) -> None:
    """Sets each one's `covered`. Only those who are published hide anybody."""
    solid = np.array([each.published for each in entries], bool)
    shares = covered(stacked([each.box for each in entries]), solid, frame_height)
    for entry, share in zip(entries, shares.tolist(), strict=True):
        entry.covered = share
