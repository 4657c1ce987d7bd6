"""Boxes as rows of x, y, width, height."""

import numpy as np

from posewire.core.compiled import kernel

NO_BOXES = np.zeros((0, 4))


def stacked(boxes: list[np.ndarray]) -> np.ndarray:
    return np.array(boxes) if boxes else NO_BOXES


@kernel
def overlaps(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each pair: intersection over union, and the share of the first that is in the second."""
    union, share = np.zeros((len(first), len(second))), np.zeros((len(first), len(second)))
    for i in range(len(first)):
        x, y, width, height = first[i, 0], first[i, 1], first[i, 2], first[i, 3]
        for j in range(len(second)):
            across = min(x + width, second[j, 0] + second[j, 2]) - max(x, second[j, 0])
            down = min(y + height, second[j, 1] + second[j, 3]) - max(y, second[j, 1])
            if across > 0 and down > 0:
                shared = across * down
                union[i, j] = shared / (width * height + second[j, 2] * second[j, 3] - shared)
                share[i, j] = shared / (width * height)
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


@kernel
def cut_at_one_side(boxes: np.ndarray, frame_width: int) -> np.ndarray:
    """Whether each is at the left or the right of the frame, and so may hold half a person."""
    near = 0.03 * boxes[:, 3]
    return (boxes[:, 0] < near) != (boxes[:, 0] + boxes[:, 2] > frame_width - near)


def share_in_view(box: np.ndarray, size: tuple[int, int]) -> float:
    x, y, width, height = box.tolist()
    across, down = min(x + width, size[0]) - max(x, 0), min(y + height, size[1]) - max(y, 0)
    return max(across, 0) * max(down, 0) / (width * height)


def leaving(box: np.ndarray, velocity: np.ndarray, frame_width: int) -> bool:
    """Whether someone upright is at a side of the frame, and moving out."""
    x, _, width, height = box.tolist()
    gap = frame_width - x - width if velocity[0] > 0 else x
    return gap < 0.05 * height and width < 0.6 * height


def centre(box: np.ndarray) -> np.ndarray:
    return box[:2] + box[2:] / 2


def shifted(box: np.ndarray, step: np.ndarray) -> np.ndarray:
    return np.concatenate([box[:2] + step, box[2:]])


def hull(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The smallest box that holds both."""
    (x1, y1, w1, h1), (x2, y2, w2, h2) = first.tolist(), second.tolist()
    x, y = min(x1, x2), min(y1, y2)
    return np.array([x, y, max(x1 + w1, x2 + w2) - x, max(y1 + h1, y2 + h2) - y])


def longer_side(box: np.ndarray) -> float:
    """What a person's size is taken to be, whether they stand, lie or are seen to the waist."""
    return max(box.tolist()[2:])
