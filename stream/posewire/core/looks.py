"""A person's look: the colour of each cell of a standard body, and how well each was seen;
and the spread of colours over the head, the torso and the legs.

The cells hang on the joints, so a look changes little with pose, and holds little background.
Left and right share their cells, so that confusing them does no harm.
"""

import numpy as np

from posewire.core.compiled import inlined, kernel
from posewire.core.skeleton import JOINTS
from posewire.core.standing import standing_in

# Hair and face; the middle and the flanks of four rows of the torso; upper arms and forearms; and
# two rows each of thighs and shins.
CELLS = 16
PARTS, BINS = 3, 4  # of the histograms: each has this many bins along each axis of colour
LOOK_SIZE = 4 * CELLS + PARTS * BINS**3
NO_MASK = np.zeros((0, 0), np.uint8)

# A patch is a rectangle on the axis between two points, each the mean of two joints. Its row holds
# its cell; those four joints; its span along the axis; and its span across it, in torso lengths.
PATCHES = np.array(
    [
        (0, 5, 6, 3, 4, 1.15, 1.45, -0.08, 0.08),
        (1, 5, 6, 3, 4, 0.7, 1.1, -0.08, 0.08),
        *(
            (2 + 2 * row + flank, 5, 6, 11, 12, 0.24 * row, 0.24 * (row + 1), *across)
            for row in range(4)
            for flank, across in ((0, (-0.08, 0.08)), (1, (0.08, 0.2)), (1, (-0.2, -0.08)))
        ),
        *(
            (cell, near + side, near + side, far + side, far + side, *along, -half, half)
            for cell, near, far, along, half in (
                (10, 5, 7, (0.1, 0.9), 0.05),
                (11, 7, 9, (0.1, 0.9), 0.04),
                (12, 11, 13, (0.1, 0.5), 0.08),
                (13, 11, 13, (0.5, 0.95), 0.06),
                (14, 13, 15, (0.05, 0.5), 0.05),
                (15, 13, 15, (0.5, 0.95), 0.04),
            )
            for side in (0, 1)
        ),
    ]
)
_PART_OF_CELL = np.repeat([0, 1, -1, 2], [2, 9, 1, 4])  # forearms are as often bare as not
_CHROMA_STEP = 14.0
DARK = 24  # added to a brightness, to quieten the noise of dark clothes
_SAMPLES = 4  # each way, in a patch
_PART_SAMPLES = _SAMPLES**2 * np.bincount(_PART_OF_CELL[PATCHES[:, 0].astype(int)] + 1)[1:]
_OFF_MASK = 0.15  # what a pixel that the mask denies still counts for
_GUESSED = np.full(JOINTS, 0.5)  # the visibility of joints that are only assumed


def cells_of(look: np.ndarray) -> np.ndarray:
    """(CELLS, 4): the log of the brightness, two ratios of colours, and a weight from 0 to 1."""
    return look[: 4 * CELLS].reshape(CELLS, 4)


def histograms_of(look: np.ndarray) -> np.ndarray:
    """(PARTS, bins): each sums to how much of its part was seen, from 0 to 1."""
    return look[4 * CELLS :].reshape(PARTS, -1)


@inlined
def _count(bins: np.ndarray, blue: float, green: float, red: float, weight: float) -> None:
    """Bins are soft, so that a small change of light is a small change."""
    light = 0.114 * blue + 0.587 * green + 0.299 * red
    gain = 160 / (light + 80) / _CHROMA_STEP  # dark clothes differ by little
    x = min(max(0.3 * np.sqrt(light) - 1.3, 0.0), BINS - 1.001)
    y = min(max(1.5 + gain * (blue - light), 0.0), BINS - 1.001)
    z = min(max(1.5 + gain * (red - light), 0.0), BINS - 1.001)
    for corner in range(8):
        i, j, k = int(x) + corner // 4, int(y) + corner // 2 % 2, int(z) + corner % 2
        bins[(i * BINS + j) * BINS + k] += (
            weight * (1 - abs(x - i)) * (1 - abs(y - j)) * (1 - abs(z - k))
        )


@kernel
def describe(
    image: np.ndarray,
    joints: np.ndarray,
    visibility: np.ndarray,
    mask: np.ndarray,
    window: np.ndarray,
) -> np.ndarray:
    """`mask` is the person's probability out of 255, over the box `window`."""
    look, counts = np.zeros(LOOK_SIZE, np.float32), np.zeros(CELLS)
    sums, histograms = look[: 4 * CELLS].reshape(CELLS, 4), look[4 * CELLS :].reshape(PARTS, -1)
    torso = np.hypot(
        joints[5, 0] + joints[6, 0] - joints[11, 0] - joints[12, 0],
        joints[5, 1] + joints[6, 1] - joints[11, 1] - joints[12, 1],
    )
    unit = max(torso / 2, 1.4 * np.hypot(joints[5, 0] - joints[6, 0], joints[5, 1] - joints[6, 1]))
    for patch in PATCHES:
        cell, a, b, c, d = int(patch[0]), int(patch[1]), int(patch[2]), int(patch[3]), int(patch[4])
        x, y = (joints[a, 0] + joints[b, 0]) / 2, (joints[a, 1] + joints[b, 1]) / 2
        dx, dy = (joints[c, 0] + joints[d, 0]) / 2 - x, (joints[c, 1] + joints[d, 1]) / 2 - y
        sideways = unit / (np.hypot(dx, dy) + 1e-6)
        near, far = max(visibility[a], visibility[b]), max(visibility[c], visibility[d])
        for i in range(_SAMPLES):
            along = patch[5] + (patch[6] - patch[5]) * (i + 0.5) / _SAMPLES
            for j in range(_SAMPLES):
                across = sideways * (patch[7] + (patch[8] - patch[7]) * (j + 0.5) / _SAMPLES)
                u, v = x + along * dx - across * dy + 0.5, y + along * dy + across * dx + 0.5
                counts[cell] += 1
                if not (0 <= u < image.shape[1] and 0 <= v < image.shape[0]):
                    continue
                weight = near + min(along, 1.0) * (far - near)
                row = (v - window[1]) / window[3] * mask.shape[0]
                column = (u - window[0]) / window[2] * mask.shape[1]
                if 0 <= row < mask.shape[0] and 0 <= column < mask.shape[1]:
                    weight *= _OFF_MASK + (1 - _OFF_MASK) * mask[int(row), int(column)] / 255
                pixel, part = image[int(v), int(u)], _PART_OF_CELL[cell]
                for channel in range(3):
                    sums[cell, channel] += weight * pixel[channel]
                if part >= 0:
                    share = weight / _PART_SAMPLES[part]
                    _count(
                        histograms[part], float(pixel[0]), float(pixel[1]), float(pixel[2]), share
                    )
                sums[cell, 3] += weight
    for cell in range(CELLS):
        weight = sums[cell, 3] + 1e-6
        blue, green, red = sums[cell, 0] / weight, sums[cell, 1] / weight, sums[cell, 2] / weight
        light = (blue + green + red) / 3 + DARK
        sums[cell, 0], sums[cell, 1] = np.log(light), (red - green) / light
        sums[cell, 2], sums[cell, 3] = ((red + green) / 2 - blue) / light, weight / counts[cell]
    return look


def describe_boxes(image: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """The looks of people whose joints are not known: they are taken to stand in their boxes."""
    looks = np.empty((len(boxes), LOOK_SIZE), np.float32)
    for look, box in zip(looks, boxes, strict=True):
        look[:] = describe(image, standing_in(box), _GUESSED, NO_MASK, box)
    return looks
