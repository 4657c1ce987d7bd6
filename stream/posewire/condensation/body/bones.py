"""The kinematic body: fourteen bones, each a length and a direction, in seven pairs."""

import numpy as np

from posewire.core.skeleton import (
    ANKLES,
    EARS,
    ELBOWS,
    EYES,
    HIPS,
    JOINTS,
    KNEES,
    NOSE,
    SHOULDERS,
    WRISTS,
)

BONES, PAIRS = 14, 7
# The three that lie across the body point to its left. Limbs are left, then right.
PELVIS, COLLAR, SPINE, NECK, GAZE, BROW = range(6)
UPPER_ARMS, FOREARMS, THIGHS, SHINS = [6, 8], [7, 9], [10, 12], [11, 13]

# Between COCO's joints, for a stature of 1.75 m.
STANDARD_M = np.array([0.225, 0.36, 0.525, 0.2, 0.115, 0.17, *[0.29, 0.25] * 2, *[0.41, 0.4] * 2])
# A build is the logarithm of nine lengths over the standard's: the two sides are alike.
BUILD_OF_BONE = np.array([0, 1, 2, 3, 4, 4, 5, 6, 5, 6, 7, 8, 7, 8])
BUILD_SIGMA = np.array([0.11, 0.07, 0.06, 0.14, 0.08, 0.06, 0.07, 0.06, 0.06])  # among people
_HEIGHT = np.isin(np.arange(BONES), [SPINE, THIGHS[0], SHINS[0]]) * STANDARD_M


def _joints_to_bones() -> np.ndarray:
    at = np.eye(JOINTS)
    hips, shoulders, ears = (at[pair].mean(0) for pair in (HIPS, SHOULDERS, EARS))
    across = [at[left] - at[right] for left, right in (HIPS, SHOULDERS, EARS)]
    limbs = [
        at[chain[link + 1][side]] - at[chain[link][side]]
        for chain in ((SHOULDERS, ELBOWS, WRISTS), (HIPS, KNEES, ANKLES))
        for side in range(2)
        for link in range(2)
    ]
    return np.array(
        [*across[:2], shoulders - hips, ears - shoulders, at[NOSE] - ears, across[2], *limbs]
    )


def _bones_to_joints() -> np.ndarray:
    """The inverse, given that the hips' midpoint is the origin and the eyes ride on the head."""
    at = np.eye(JOINTS)
    eyes = at[EYES] - at[EARS].mean(0)
    eyes -= 0.8 * TO_BONES[GAZE] + np.outer([0.2, -0.2], TO_BONES[BROW])
    return np.linalg.inv(np.vstack([TO_BONES, eyes, at[HIPS].mean(0)]))[:, :BONES].round(9)


TO_BONES = _joints_to_bones()  # (14, 17)
TO_JOINTS = _bones_to_joints()  # (17, 14)
_EYES_ABOVE_GAZE = 1.8  # times the cross product of gaze and brow, which is in square metres
_NEXT, _LAST = np.array([1, 2, 0]), np.array([2, 0, 1])

# Each of ANGLE_NAMES lies between two bones, and is 0 for someone who stands straight.
_ABOVE = np.array([SPINE, SPINE, *UPPER_ARMS, SPINE, SPINE, *THIGHS])
_BELOW = np.array([*UPPER_ARMS, *FOREARMS, *THIGHS, *SHINS])
_SIGNS = np.where(_ABOVE == SPINE, -1, 1)  # the spine points up, and the limbs down


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.sqrt((vectors * vectors).sum(-1, keepdims=True) + 1e-18)


def cross(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """As `np.cross`, which takes five times as long on a few vectors."""
    return first[..., _NEXT] * second[..., _LAST] - first[..., _LAST] * second[..., _NEXT]


def lengths_of(build: np.ndarray) -> np.ndarray:
    """(..., 9) to (..., 14) metres."""
    return STANDARD_M * np.exp(build)[..., BUILD_OF_BONE]


def equally_tall(build: np.ndarray) -> np.ndarray:
    """The same proportions at the standard stature, since one camera cannot tell size."""
    return build - np.log(np.exp(build)[..., BUILD_OF_BONE] @ _HEIGHT / _HEIGHT.sum())[..., None]


def joints_of(bones: np.ndarray) -> np.ndarray:
    """Bones (..., 14, 3), in metres, as joints (..., 17, 3) from the hips' midpoint."""
    joints = TO_JOINTS @ bones
    rise = _EYES_ABOVE_GAZE * cross(bones[..., GAZE, :], bones[..., BROW, :])
    joints[..., EYES[0] : EYES[1] + 1, :] += rise[..., None, :]
    return joints


def angles_deg(directions: np.ndarray) -> np.ndarray:
    """Unit bones (..., 14, 3) as the angles of ANGLE_NAMES."""
    cosines = _SIGNS * (directions[..., _ABOVE, :] * directions[..., _BELOW, :]).sum(-1)
    return np.degrees(np.arccos(np.clip(cosines, -1, 1)))
