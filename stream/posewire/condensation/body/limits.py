"""Joint limits: how far the two bones of a pair may fold, and which way a knee bends."""

import numpy as np

from posewire.condensation.body.bones import PAIRS, PELVIS, SPINE, THIGHS
from posewire.core.compiled import inlined, kernel

_FIRST_LEG = THIGHS[0] // 2
# The sine of how far a knee may seem to bend backwards. A raised thigh can turn further in its
# socket, as when sitting cross-legged, so it is allowed more.
_OVERSTRETCH, _RAISED_OVERSTRETCH = 0.02, 0.3


@inlined
def _dot(first: np.ndarray, at: int, second: np.ndarray, other: int) -> float:
    return (
        first[at] * second[other]
        + first[at + 1] * second[other + 1]
        + first[at + 2] * second[other + 2]
    )


@inlined
def _normalise(vectors: np.ndarray, at: int) -> None:
    scale = 1 / np.sqrt(_dot(vectors, at, vectors, at) + 1e-18)
    for axis in range(at, at + 3):
        vectors[axis] *= scale


@inlined
def _unbend(leg: np.ndarray, hips: np.ndarray) -> None:
    """The knee's hinge is the hips' left, carried along as the thigh swings from straight down.
    A shin that has gone forward of the thigh about that hinge is put back."""
    lowered = _dot(hips, 3, leg, 0)
    carried = _dot(hips, 0, leg, 0) / max(1 + lowered, 0.05)
    x = hips[0] - carried * (hips[3] + leg[0])
    y = hips[1] - carried * (hips[4] + leg[1])
    z = hips[2] - carried * (hips[5] + leg[2])
    x, y, z = y * leg[2] - z * leg[1], z * leg[0] - x * leg[2], x * leg[1] - y * leg[0]  # behind
    excess = x * leg[3] + y * leg[4] + z * leg[5]
    excess += _OVERSTRETCH + _RAISED_OVERSTRETCH * (1 - lowered)
    if excess < 0:
        leg[3], leg[4], leg[5] = leg[3] - excess * x, leg[4] - excess * y, leg[5] - excess * z
        _normalise(leg, 3)


@kernel
def constrain(states: np.ndarray, trunk: np.ndarray, cosines: np.ndarray) -> None:
    """Move each pair in `states` (pairs, n, 6) to unit bones within the limits.

    `trunk` (14, 3) holds the pelvis and spine that the legs hang from, and `cosines` (pairs, 2)
    the least and greatest cosine between each pair's bones.
    """
    hips = np.empty(6)  # left, then down
    for axis in range(3):
        hips[axis], hips[3 + axis] = trunk[PELVIS, axis], -trunk[SPINE, axis]
    lean = _dot(hips, 0, hips, 3)
    for axis in range(3):
        hips[3 + axis] -= lean * hips[axis]
    _normalise(hips, 3)
    for pair in range(PAIRS):
        for particle in range(states.shape[1]):
            state = states[pair, particle]
            _normalise(state, 0)
            _normalise(state, 3)
            if pair >= _FIRST_LEG:
                _unbend(state, hips)
            cosine = _dot(state, 0, state, 3)
            allowed = min(max(cosine, cosines[pair, 0]), cosines[pair, 1])
            if allowed != cosine:
                across = np.sqrt((1 - allowed**2) / max(1 - cosine**2, 1e-12))
                for axis in range(3):
                    aside = state[3 + axis] - cosine * state[axis]
                    state[3 + axis] = allowed * state[axis] + across * aside
                _normalise(state, 3)
