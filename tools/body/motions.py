"""CMU's motion capture as our body's bones, and more varied poses made from it."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from posewire.condensation.body.bones import (
    BROW,
    COLLAR,
    GAZE,
    NECK,
    PELVIS,
    SHINS,
    SPINE,
    STANDARD_M,
    THIGHS,
    TO_BONES,
    UPPER_ARMS,
    cross,
    unit,
)
from posewire.core.skeleton import JOINT_NAMES, JOINTS

RATE_HZ = 15
# Constants are chosen on the first, and figures measured on the second. One person may have
# several subject numbers, so the numbers of one recording session stay together.
TUNING_SUBJECTS = (2, 6, 56, 76, 115, 143)
TEST_SUBJECTS = (5, 8, 12, 13, 14, 15, 49, 86)

_ARMS = slice(UPPER_ARMS[0], THIGHS[0])
_OTHER_SIDE = np.array([*range(6), 8, 9, 6, 7, 12, 13, 10, 11])
_HEAD_TURN = (0.12, 0.12, 0.25)  # radians
_TIPPING = np.array([[0, 1, 0], [0, -1, 0], [1, 0, 0], [-1, 0, 0]])  # about forward, left and up
_HEIGHT = [SPINE, THIGHS[0], SHINS[0]]


class Motions(NamedTuple):
    # (frames, 14, 3), z up. A bone's length is 1, give or take what the real trunk stretches.
    bones: np.ndarray
    trial: np.ndarray
    subject: np.ndarray
    measured: np.ndarray  # at the full rate, and not interpolated

    def where(self, chosen: np.ndarray) -> "Motions":
        return Motions(*(field[chosen] for field in self))

    def of(self, subjects: tuple[int, ...]) -> "Motions":
        return self.where(np.isin(self.subject, subjects))

    def for_training(self) -> "Motions":
        return self.where(~np.isin(self.subject, TUNING_SUBJECTS + TEST_SUBJECTS))


def read_motions(path: Path) -> Motions:
    arrays = np.load(path)
    named = dict(zip(arrays["names"], arrays["joints_mm"].transpose(1, 0, 2) / 1000, strict=True))
    trial, gaze = arrays["trial"], unit(arrays["head_forward"].astype(float))
    ears = 0.3 * named["head"] + 0.7 * named["head_top"]
    crown = unit(named["head_top"] - named["head"])
    gaze = unit(gaze + 0.14 * crown)  # in COCO's labels, the nose is nearly level with the ears
    brow = unit(cross(crown, gaze))
    named |= {"nose": ears + gaze, "left_ear": ears + brow / 2, "right_ear": ears - brow / 2}
    joints = np.zeros((len(trial), JOINTS, 3), np.float32)
    for index, name in enumerate(JOINT_NAMES):
        joints[:, index] = named.get(name, 0)
    bones = TO_BONES.astype(np.float32) @ joints
    # COCO's hips are further apart than CMU's. The knees stay where they are.
    wider = STANDARD_M[PELVIS] * unit(bones[:, PELVIS]) - bones[:, PELVIS]
    bones[:, THIGHS] -= wider[:, None] * np.array([[0.5], [-0.5]])
    subject = np.array([int(name.split("_")[0]) for name in arrays["trials"]])[trial]
    for own in np.unique(subject):
        bones[subject == own] /= np.median(np.linalg.norm(bones[subject == own], axis=2), 0)[
            :, None
        ]
    return Motions(bones, trial, subject, arrays["source_fps"][trial] > RATE_HZ)


def mirrored(bones: np.ndarray) -> np.ndarray:
    """The other side does it, reflected in the plane y = 0."""
    bones = bones[:, _OTHER_SIDE] * np.array([1, -1, 1], np.float32)
    bones[:, [PELVIS, COLLAR, BROW]] *= -1
    return bones


def _axes(left: np.ndarray, up: np.ndarray) -> np.ndarray:
    """Forward, left and up, as rows."""
    forward = unit(cross(left, up))
    return np.stack([forward, cross(unit(up), forward), unit(up)], 1)


def _turned(bones: np.ndarray, turns: np.ndarray) -> np.ndarray:
    """Each shot of `bones` by its own rotation vector."""
    return bones @ Rotation.from_rotvec(-turns).as_matrix().astype(np.float32)[:, None]


def _straighter(bones: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """CMU's skeletons seldom have a limb quite straight, though people often do."""
    upper, lower = bones[:, :, UPPER_ARMS[0] :: 2], bones[:, :, UPPER_ARMS[0] + 1 :: 2]
    nearly = (4 * (upper * lower).sum(3, keepdims=True) - 2.4).clip(0, 1)
    gap = (lower - upper) * nearly * shares[:, None, None, None]
    upper[:], lower[:] = unit(upper + gap), unit(lower - gap)
    return bones


class Poses:
    """Endless poses for training. The capture has little sitting or lying, and few people, so
    the rare poses are drawn more often, and all are recombined."""

    def __init__(self, motions: Motions) -> None:
        self._bones = bones = np.concatenate([motions.bones, mirrored(motions.bones)])
        self._chests = _axes(bones[:, COLLAR], bones[:, SPINE])
        self._arms = bones[:, _ARMS] @ self._chests.transpose(0, 2, 1)
        ends = np.searchsorted(motions.trial, motions.trial, "right") - 1
        self._ends = np.concatenate([ends, ends + len(ends)])
        upright = bones[:, SPINE, 2] > 0.6
        sitting = bones[:, THIGHS, 2].min(1) > -0.5
        lying = np.abs(bones[:, _HEIGHT, 2]).max(1) < 0.6
        weights = 1.0 + 2 * (sitting & upright) + 0.5 * lying
        self._shares = np.cumsum(weights) / weights.sum()

    def _stretches(self, starts: np.ndarray, frames: int, stride: int) -> np.ndarray:
        """Indices (shots, frames). One that outruns its trial holds the last pose."""
        return np.minimum(starts[:, None] + stride * np.arange(frames), self._ends[starts, None])

    def draw(self, shots: int, frames: int, stride: int, rng: np.random.Generator) -> np.ndarray:
        """(shots, frames, 14, 3), with frames `stride` of the capture's apart."""

        def some(share: float) -> np.ndarray:
            return np.flatnonzero(rng.random(shots) < share)

        starts = np.searchsorted(self._shares, rng.random(shots))
        chosen = self._stretches(starts, frames, stride)
        calm = some(0.2)  # people in front of a camera move less than actors do
        chosen[calm] = self._stretches(starts[calm], frames, 1)
        bones, chests = self._bones[chosen], self._chests[chosen]
        tipped = some(0.09)
        lent = np.union1d(some(0.25), tipped[::2])
        lenders = self._stretches(rng.integers(len(self._arms), size=len(lent)), frames, stride)
        bones[lent, :, _ARMS] = self._arms[lenders] @ chests[lent]
        # Most of the heads were regressed from the body, and so follow it too closely.
        head = slice(GAZE, BROW + 1)
        bones[:, :, head] = _turned(bones[:, :, head], rng.normal(0, _HEAD_TURN, (shots, 3)))
        bones[:, :, NECK] += rng.normal(0, 0.08, (shots, 1, 3))
        eased = some(0.4)
        bones[eased] = _straighter(bones[eased], rng.uniform(0, 0.4, len(eased)))
        # Planks, and lying on the front, the back or a side.
        ways = _TIPPING[rng.choice(len(_TIPPING), len(tipped), p=(0.5, 0.3, 0.1, 0.1))]
        about = unit((ways[:, None] @ chests[tipped, frames // 2])[:, 0] * (1, 1, 0))
        bones[tipped] = _turned(bones[tipped], about * rng.uniform(1, 1.65, (len(tipped), 1)))
        return bones + 0.025 * rng.standard_normal((shots, 1, *bones.shape[2:]), np.float32)
