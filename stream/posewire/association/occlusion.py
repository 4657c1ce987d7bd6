"""Who is in front of whom. On level ground, the nearer person's feet are lower in the picture."""

import numpy as np

from posewire.core.boxes import overlaps
from posewire.core.compiled import kernel
from posewire.core.messages import Track


@kernel
def depth_order(
    boxes: np.ndarray, solid: np.ndarray, frame_height: int
) -> tuple[np.ndarray, np.ndarray]:
    """Indices from nearest to furthest, and the share of each box that nearer, `solid` ones
    cover."""
    distance, covered = np.empty(len(boxes)), np.zeros(len(boxes))
    for i in range(len(boxes)):  # where feet are out of view, the larger person is the nearer
        distance[i] = -min(boxes[i, 1] + boxes[i, 3], 0.98 * frame_height) - 0.2 * boxes[i, 3]
    order = np.argsort(distance)
    for position in range(len(order)):
        i, clear = order[position], 1.0
        for j in order[:position]:
            across = min(boxes[i, 0] + boxes[i, 2], boxes[j, 0] + boxes[j, 2]) - max(
                boxes[i, 0], boxes[j, 0]
            )
            down = min(boxes[i, 1] + boxes[i, 3], boxes[j, 1] + boxes[j, 3]) - max(
                boxes[i, 1], boxes[j, 1]
            )
            if across > 0 and down > 0 and solid[j]:
                clear *= 1 - across * down / (boxes[i, 2] * boxes[i, 3])
        covered[i] = min(1.0, max(0.0, 1 - clear))
    return order, covered


def in_depth_order(people: list[Track], frame_height: int) -> list[Track]:
    """Nearest first, each with its `covered` set. Someone not yet verified hides nobody, and is
    taken to be behind anyone whose box they lie in."""
    if len(people) < 2:
        return people
    boxes = np.array([each.box for each in people])
    shown = np.array([each.shown for each in people])
    order, covered = depth_order(boxes, shown, frame_height)
    if unverified := [index for index, each in enumerate(people) if not each.established]:
        inside = overlaps(boxes[unverified], boxes[shown])[1].max(1, initial=0)
        covered[unverified] = np.maximum(covered[unverified], inside)
    for person, share in zip(people, covered.tolist(), strict=True):
        person.covered = share
    return [people[index] for index in order.tolist()]
