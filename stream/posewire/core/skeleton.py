"""The 17 COCO joints. Left and right are the person's own."""

import numpy as np

JOINT_NAMES = (
    "nose",
    *(
        f"{side}_{joint}"
        for joint in ("eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle")
        for side in ("left", "right")
    ),
)
JOINTS = len(JOINT_NAMES)
NOSE = 0
EYES, EARS, SHOULDERS, ELBOWS, WRISTS, HIPS, KNEES, ANKLES = ([j, j + 1] for j in range(1, 17, 2))
MIRRORED = np.array([0, 2, 1, 4, 3, 6, 5, 8, 7, 10, 9, 12, 11, 14, 13, 16, 15])

LEFT_BONES = ((5, 7), (7, 9), (5, 11), (11, 13), (13, 15))
RIGHT_BONES = ((6, 8), (8, 10), (6, 12), (12, 14), (14, 16))
MIDDLE_BONES = ((5, 6), (11, 12), (0, 1), (0, 2), (1, 3), (2, 4))
BONES = LEFT_BONES + RIGHT_BONES + MIDDLE_BONES

# How far flesh, hair and shoes reach beyond each joint, as a share of the person's stature.
JOINT_RADII = np.repeat([0.03, 0.06, 0.06, 0.04, 0.035, 0.045, 0.055, 0.04, 0.05], [1] + [2] * 8)

# Joint pairs, and their distance as a share of stature when seen square on.
SPANS = np.array(
    [
        [5, 11],
        [6, 12],
        [5, 7],
        [6, 8],
        [11, 13],
        [12, 14],
        [13, 15],
        [14, 16],
        [5, 6],
        [0, 3],
        [0, 4],
    ]
)
SPAN_LENGTHS = np.repeat([0.30, 0.17, 0.24, 0.23, 0.21, 0.07], [2, 2, 2, 2, 1, 2])


def has_legs(visibility: np.ndarray) -> bool:
    return max(visibility[KNEES[0] :].tolist()) > 0.4
