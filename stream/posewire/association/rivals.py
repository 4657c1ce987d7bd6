"""Stops two tracks from claiming one person, and the person in front from lending limbs."""

from typing import NamedTuple

import numpy as np

from posewire.association.entry import Entry
from posewire.association.occlusion import distances
from posewire.core.boxes import longer_side, overlap, overlaps, stacked, travel
from posewire.core.compiled import kernel
from posewire.core.messages import Sighting
from posewire.core.skeleton import JOINTS, MIRRORED

_SAME_PLACE = 0.045  # of the larger person's size
_SAME_PERSON, _SAME_PIECE = 0.55, 0.25
_SAME_BOX, _WITHIN = 0.5, 0.85


@kernel
def sameness(first: np.ndarray, second: np.ndarray, size: float) -> float:
    """From 0 to 1: how far two poses, as rows of x, y and visibility, are of one body."""
    agreed, weight = 0.0, 0.3
    for joint in range(JOINTS):
        own, other = first[joint], MIRRORED[joint]
        squared = min(
            (own[0] - second[joint, 0]) ** 2 + (own[1] - second[joint, 1]) ** 2,
            (own[0] - second[other, 0]) ** 2 + (own[1] - second[other, 1]) ** 2,
        )
        share = own[2] * second[joint, 2] * (0.6 if joint < 5 else 1.0)
        agreed = agreed + share * np.exp(-0.5 * squared / (_SAME_PLACE * size) ** 2)
        weight = weight + share
    return agreed / weight


@kernel
def return_borrowed(
    modes: np.ndarray, visibility: np.ndarray, front: np.ndarray, size: float
) -> None:
    """Discount candidates that lie on the same joint of the person in `front`."""
    for joint, mode in np.ndindex(JOINTS, modes.shape[1]):
        for other in (joint, MIRRORED[joint]):
            apart = np.hypot(
                modes[joint, mode, 0] - front[other, 0], modes[joint, mode, 1] - front[other, 1]
            )
            if (
                apart < 0.5 * _SAME_PLACE * size
                and front[other, 2] > 0.6
                and modes[joint, mode, 3] > 0
            ):
                visibility[joint] *= 1 - 0.8 * min(1.0, modes[joint, mode, 3])
                modes[joint, mode, 3] *= 0.1
                break


def pose_of(sighting: Sighting, box: np.ndarray) -> np.ndarray:
    """Rows of x, y and visibility, moved to where the person's box now is."""
    pose = np.concatenate([sighting.modes[:, 0, :2], sighting.visibility[:, None]], 1)
    pose[:, :2] += travel(sighting.box, box)
    return pose


class Claim(NamedTuple):
    """A body that someone has in view."""

    box: np.ndarray
    sighting: Sighting
    holder: Entry | None  # None for a proposal
    fresh: bool  # seen now, and not at an earlier look


def _strength(holder: Entry | None, box: np.ndarray) -> float:
    """A body goes to whoever expected it there."""
    if holder is None:
        return 0.0
    expected = overlap(box, holder.box)[0]
    return expected + 0.5 * bool(holder.id) - 0.15 * holder.missed - 0.1 * holder.covered


def doubles(claims: list[Claim], frame_height: int) -> set[int]:
    """The indices of the fresh claims that hold someone else's body, or a piece of it. Of two
    proposals, the earlier wins."""
    boxes = stacked([each.box for each in claims])
    union, inside = overlaps(boxes, boxes)
    losers, depth = set[int](), distances(boxes, frame_height)
    for mine, theirs in np.argwhere(inside > 0.1).tolist()[::-1]:
        own, rival = claims[mine], claims[theirs]
        if mine == theirs or not own.fresh or losers & {mine, theirs}:
            continue
        size = max(longer_side(own.box), longer_side(rival.box))
        rivals_pose = pose_of(rival.sighting, rival.box)
        same = sameness(pose_of(own.sighting, own.box), rivals_pose, size)
        within = inside[mine, theirs] > _WITHIN and union[mine, theirs] < _SAME_BOX
        outranked = not (own.holder and own.holder.id) or bool(
            rival.holder and rival.holder.published
        )
        if within and outranked and same > _SAME_PIECE:  # such as their head and arms
            losers.add(mine)
        # With few joints in view, it is the box that gives a double away.
        elif same + max(0.0, union[mine, theirs] - _SAME_BOX) > _SAME_PERSON:
            if _strength(own.holder, own.box) <= _strength(rival.holder, own.box):
                losers.add(mine)
        elif depth[theirs] < depth[mine] and rival.holder:
            return_borrowed(own.sighting.modes, own.sighting.visibility, rivals_pose, size)
    return losers
