"""Who is in front of whom. On level ground, the nearer person's feet are lower in the picture."""

import numpy as np

from posewire.association.entry import Entry
from posewire.core.boxes import overlap, overlaps, stacked
from posewire.core.compiled import kernel

_LEVEL = 0.02  # heights: of two whose feet are as level as this, either may be in front


@kernel
def distances(boxes: np.ndarray, frame_height: int) -> np.ndarray:
    """Only their order means anything. Where feet are out of view, the larger is the nearer."""
    found = np.empty(len(boxes))
    for i in range(len(boxes)):
        found[i] = -min(boxes[i, 1] + boxes[i, 3], 0.98 * frame_height) - 0.2 * boxes[i, 3]
    return found


@kernel
def covered(boxes: np.ndarray, solid: np.ndarray, frame_height: int) -> np.ndarray:
    """The share of each box that nearer, `solid` ones cover."""
    distance, shares = distances(boxes, frame_height), np.empty(len(boxes))
    for i in range(len(boxes)):
        clear = 1.0
        for j in range(len(boxes)):
            if j != i and solid[j] and distance[j] < distance[i] + _LEVEL * boxes[i, 3]:
                clear *= max(0.0, 1 - overlap(boxes[i], boxes[j])[1])
        shares[i] = 1 - clear
    return shares


def cover(entries: list[Entry], frame_height: int) -> None:
    """Sets each one's `covered` and `touching`. Only those who are published hide anybody."""
    if len(entries) == 1:
        entries[0].covered, entries[0].touching = 0.0, False
        return
    boxes = stacked([each.box for each in entries])
    shares = covered(boxes, np.array([each.published for each in entries], bool), frame_height)
    touched = (overlaps(boxes, boxes)[0] > 0).sum(1) > 1
    for entry, share, touching in zip(entries, shares.tolist(), touched.tolist(), strict=True):
        entry.covered, entry.touching = share, touching
