"""Stops two tracks from claiming one person, and the person in front from lending limbs."""

import numpy as np

from posewire.core.boxes import longer_side, overlaps, stacked
from posewire.core.compiled import kernel
from posewire.core.messages import Sighting, Track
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


def pose_of(sighting: Sighting) -> np.ndarray:
    return np.concatenate([sighting.modes[:, 0, :2], sighting.visibility[:, None]], 1)


def _standing(track: Track) -> float:
    return 0.5 * track.established - 0.15 * track.missed - 0.1 * track.covered + 0.05 * track.score


def settle(
    sightings: list[Sighting], people: list[Track], poses: dict[int, np.ndarray]
) -> set[int]:
    """Returns the ids whose crop held someone else: a body goes to the track that expected it
    there.

    `people` are nearest first. `poses` holds the last pose of those who had no crop.
    """
    poses = poses | {sighting.id: pose_of(sighting) for sighting in sightings}
    found, expected = (stacked([each.box for each in group]) for group in (sightings, people))
    union, inside = overlaps(found, expected)
    claims, losers = union + np.array([_standing(track) for track in people]), set[int]()
    row = {sighting.id: index for index, sighting in enumerate(sightings)}
    column = {track.id: index for index, track in enumerate(people)}
    for mine, theirs in np.argwhere(inside > 0.1).tolist():
        sighting, rival = sightings[mine], people[theirs]
        if rival.id == sighting.id or rival.id not in poses or losers & {rival.id, sighting.id}:
            continue
        size = max(longer_side(sighting.box), longer_side(rival.box))
        same = sameness(poses[sighting.id], poses[rival.id], size)
        within = inside[mine, theirs] > _WITHIN and union[mine, theirs] < _SAME_BOX
        if within and rival.shown and same > _SAME_PIECE:  # such as their head and arms
            losers.add(sighting.id)
        # With few joints in view, it is the box that gives a double away.
        elif same + max(0.0, union[mine, theirs] - _SAME_BOX) > _SAME_PERSON:
            if claims[mine, column[sighting.id]] <= claims[row.get(rival.id, mine), theirs]:
                losers.add(sighting.id)
        elif theirs < column[sighting.id] and rival.established:
            return_borrowed(sighting.modes, sighting.visibility, poses[rival.id], size)
    return losers
