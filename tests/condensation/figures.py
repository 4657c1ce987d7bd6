"""Poses with known 3D joints, and the people that a camera would see in them."""

import numpy as np

from posewire.condensation.body.bones import STANDARD_M, TO_BONES, joints_of, unit
from posewire.core.camera import Calibration
from posewire.core.poses import Person
from posewire.core.skeleton import ANKLES, HIPS, JOINTS, KNEES
from posewire.demo.motion import turned, walking

SIZE = (640, 480)
LENS = Calibration.of_view(65, SIZE)


def standard(joints, heading=-1.0, lengths=STANDARD_M):
    """The same directions on our own body, from the hips. At -pi / 2 it faces the camera."""
    return joints_of(lengths[:, None] * unit(TO_BONES @ turned(joints, heading)))


def squatting(depth):
    """At 1 the thighs are level, as on a chair."""
    joints, thigh, shin = walking(0, vigour=0), depth * np.pi / 2, -0.35 * depth
    joints[KNEES] = joints[HIPS] + 0.43 * np.array([np.sin(thigh), 0, -np.cos(thigh)])
    joints[ANKLES] = joints[KNEES] + 0.42 * np.array([np.sin(shin), 0, -np.cos(shin)])
    joints[:11, 0] += 0.5 * depth * (joints[:11, 2] - joints[HIPS[0], 2])
    return joints


def seen(joints, place=(0, 4, 0), lens=LENS, who=1):
    """`place` is where the hips are: right, away and up."""
    right, away, up = (joints + place).T
    pixels = lens.pixels(np.column_stack([right, -up]) / away[:, None], SIZE)
    inside = ((pixels >= 0) & (pixels < SIZE)).all(1)
    box = np.concatenate([pixels[inside].min(0), np.ptp(pixels[inside], axis=0)])
    return Person(
        who,
        0.9,
        box,
        np.column_stack([pixels, np.where(inside, 0.9, 0.05)]),
        np.full(JOINTS, 0.02 * box[2:].max()),
        ["seen" if each else "outside" for each in inside],
    )
