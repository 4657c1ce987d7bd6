"""Boxes as rows of x, y, width, height."""

import numpy as np

from posewire.core.compiled import kernel

NO_BOXES = np.zeros((0, 4))


def stacked(boxes: list[np.ndarray]) -> np.ndarray:
    return np.array(boxes) if boxes else NO_BOXES


@kernel
def overlap(first: np.ndarray, second: np.ndarray) -> tuple[float, float]:
    """Intersection over union, and the share of the first that is in the second."""
    across = min(first[0] + first[2], second[0] + second[2]) - max(first[0], second[0])
    down = min(first[1] + first[3], second[1] + second[3]) - max(first[1], second[1])
    if across <= 0 or down <= 0:
        return 0.0, 0.0
    shared, area = across * down, first[2] * first[3]
    return shared / (area + second[2] * second[3] - shared), shared / area


@kernel
def overlaps(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Both of `overlap`'s answers, for each pair."""
    union, share = np.empty((len(first), len(second))), np.empty((len(first), len(second)))
    for i in range(len(first)):
        for j in range(len(second)):
            union[i, j], share[i, j] = overlap(first[i], second[j])
    return union, share


def distinct(boxes: np.ndarray, scores: np.ndarray, most_overlap: float) -> list[int]:
    """Non-maximum suppression: the indices to keep, best first."""
    clashes: np.ndarray = overlaps(boxes, boxes)[0] > most_overlap
    kept: list[int] = []
    for index in np.argsort(-scores, kind="stable").tolist():
        if not clashes[index, kept].any():
            kept.append(index)
    return kept


def clipped(box: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """The part of the box inside a frame of `size`; at least a pixel each way."""
    x, y, width, height = box.tolist()
    left, top = min(max(x, 0.0), size[0] - 1.0), min(max(y, 0.0), size[1] - 1.0)
    right, bottom = min(x + width, size[0]), min(y + height, size[1])
    return np.array([left, top, max(right - left, 1.0), max(bottom - top, 1.0)])


def cut_at_one_side(box: np.ndarray, frame_width: int) -> bool:
    """Whether it is at the left or the right of the frame, and so may hold half a person."""
    x, _, width, height = box.tolist()
    return (x < 0.03 * height) != (x + width > frame_width - 0.03 * height)


def share_in_view(box: np.ndarray, size: tuple[int, int]) -> float:
    x, y, width, height = box.tolist()
    across, down = min(x + width, size[0]) - max(x, 0), min(y + height, size[1]) - max(y, 0)
    return max(across, 0) * max(down, 0) / (width * height)


def leaving(box: np.ndarray, velocity: np.ndarray, frame_width: int) -> bool:
    """Whether someone upright is at a side of the frame, and moving out."""
    x, _, width, height = box.tolist()
    gap = frame_width - x - width if velocity[0] > 0 else x
    return gap < 0.05 * height and width < 0.6 * height


def travel(before: np.ndarray, after: np.ndarray) -> tuple[float, float]:
    """From the one's centre to the other's."""
    (x1, y1, w1, h1), (x2, y2, w2, h2) = before.tolist(), after.tolist()
    return x2 - x1 + (w2 - w1) / 2, y2 - y1 + (h2 - h1) / 2


def shifted(box: np.ndarray, step: np.ndarray | tuple[float, float]) -> np.ndarray:
    x, y, width, height = box.tolist()
    return np.array([x + step[0], y + step[1], width, height])


def from_corners(corners: np.ndarray) -> np.ndarray:
    left, top, right, bottom = corners.tolist()
    return np.array([left, top, right - left, bottom - top])


@kernel
def hull(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The smallest box that holds both."""
    both = np.empty(4)
    for axis in range(2):
        end = max(first[axis] + first[axis + 2], second[axis] + second[axis + 2])
        both[axis] = min(first[axis], second[axis])
        both[axis + 2] = end - both[axis]
    return both


def longer_side(box: np.ndarray) -> float:
    """What a person's size is taken to be, whether they stand, lie or are seen to the waist."""
    return max(box.tolist()[2:])
