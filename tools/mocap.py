"""Reads BVH motion capture as COCO joints in metres: z up, for someone of the standard stature."""

import csv
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from posewire.core.skeleton import ANKLES, EARS, HIPS, KNEES, SHOULDERS
from posewire.demo.motion import walking

_LIMB_JOINTS = {
    "cmu": [
        side + name
        for name in ("Arm", "ForeArm", "Hand", "UpLeg", "Leg", "Foot")
        for side in ("Left", "Right")
    ],
    "daz": [
        side + name
        for name in ("Shldr", "ForeArm", "Hand", "Thigh", "Shin", "Foot")
        for side in "lr"
    ],
}
_STANDING = walking(0, vigour=0)


class Trial(NamedTuple):
    name: str
    subject: int
    activity: str
    rate_hz: float
    joints: np.ndarray  # (frames, 17, 3)


def read_bvh(path: Path) -> dict[str, tuple[np.ndarray, Rotation]]:
    """Each joint's position and orientation in every frame."""
    skeleton, motion = path.read_text(encoding="utf-8").split("MOTION")
    values, column = np.loadtxt(motion.strip().splitlines()[2:], ndmin=2), 0
    placed, stack = {"": (np.zeros((len(values), 3)), Rotation.identity(len(values)))}, [""]
    for word, *rest in filter(None, map(str.split, skeleton.splitlines())):
        if word in ("ROOT", "JOINT", "End"):
            stack.append(rest[0])
        elif word == "}":
            stack.pop()
        elif word == "OFFSET":
            offset = np.array(rest, float)
        elif word == "CHANNELS":
            own, column = values[:, column : column + int(rest[0])], column + int(rest[0])
            position, rotation = placed[stack[-2]]
            turn = Rotation.from_euler(
                "".join(name[0] for name in rest[-3:]), own[:, -3:], degrees=True
            )
            placed[stack[-1]] = (
                position + rotation.apply(own[:, :3] if own.shape[1] == 6 else offset),
                rotation * turn,
            )
    return placed


def _leg_length(joints: np.ndarray) -> float:
    return sum(
        np.linalg.norm(joints[a] - joints[b], axis=1).mean()
        for a, b in ((HIPS, KNEES), (KNEES, ANKLES))
    )


def read_trials(folder: Path) -> list[Trial]:
    """Every trial in the folder's index.csv, from after its last glitch near the start."""
    trials = []
    with (folder / "index.csv").open(encoding="utf-8", newline="") as index:
        for row in csv.DictReader(index):
            placed = read_bvh(folder / row["file"])
            limbs = np.stack([placed[name][0] for name in _LIMB_JOINTS[row["skeleton"]]], 1)[
                ..., [2, 0, 1]
            ]
            joints = np.concatenate([np.zeros((len(limbs), 5, 3)), limbs], 1)
            joints *= _leg_length(_STANDING) / _leg_length(joints[-1])
            # The skeletons have no face, so a standard one rides on the upper body.
            neck = joints[:, SHOULDERS].mean(1)
            left = joints[:, SHOULDERS[0]] - joints[:, SHOULDERS[1]]
            up = neck - joints[:, HIPS].mean(1)
            axes = np.stack([np.cross(left, up), left, up], 1)
            face = _STANDING[:5] - _STANDING[SHOULDERS].mean(0)
            joints[:, :5] = neck[:, None] + face @ (
                axes / np.linalg.norm(axes, axis=2, keepdims=True)
            )
            start = 1 + max(
                [
                    int(row["frame0_tpose"]),
                    *(int(frame) for frame in row["jump_frames"].split() if int(frame) < 60),
                ]
            )
            assert joints[:, EARS, 2].mean() > joints[:, ANKLES, 2].mean(), (
                f"{row['file']} is not Y up"
            )
            trials.append(
                Trial(
                    row["file"],
                    int(row["subject"]),
                    row["activity"],
                    float(row["fps"]),
                    joints[start:],
                )
            )
    return trials
