"""How a person's joints moved between two frames, by Lucas-Kanade on small crops."""

import cv2
import numpy as np

from posewire.core.compiled import kernel

_PERSON_PX = 88  # a person's size in the crop
_CRITERIA = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 6, 0.02)
_ROOM = 0.2  # round the box, in the person's sizes
_ALIASES = 2.5  # pixels between samples; any sparser are each the mean of four


@kernel
def _neighbours(start: float, step: float, count: int, side: int) -> np.ndarray:
    """For each sample along one axis: the pixel before it, and the next one's share of 256."""
    found = np.empty((count, 2), np.int64)
    for i in range(count):
        at = min(max(start + (i + 0.5) * step, 0.0), side - 1.001)
        found[i, 0], found[i, 1] = int(at), int(256 * (at - int(at)) + 0.5)
    return found


@kernel
def greens(
    image: np.ndarray, x: float, y: float, step: float, width: int, height: int
) -> np.ndarray:
    """Bilinear samples of the green, which stands for the brightness. A warp of all three colours
    would cost more than the flow itself."""
    columns = _neighbours(x, step, width, image.shape[1])
    rows, out = _neighbours(y, step, height, image.shape[0]), np.empty((height, width), np.uint8)
    for row in range(height):
        upper, lower = image[rows[row, 0]].ravel(), image[rows[row, 0] + 1].ravel()
        down = rows[row, 1]
        for column in range(width):
            at, across = np.uint64(3 * columns[column, 0] + 1), columns[column, 1]
            beside = at + np.uint64(3)
            left = upper[at] * (256 - down) + lower[at] * down
            right = upper[beside] * (256 - down) + lower[beside] * down
            out[row, column] = (left * (256 - across) + right * across + 32768) >> 16
    return out


@kernel
def _in_crop(points: np.ndarray, x: float, y: float, step: float) -> np.ndarray:
    cells = np.empty((len(points), 2), np.float32)
    for i in range(len(points)):
        cells[i, 0], cells[i, 1] = (points[i, 0] - x) / step - 0.5, (points[i, 1] - y) / step - 0.5
    return cells


@kernel
def _followed(
    joints: np.ndarray,
    cells: np.ndarray,
    found: np.ndarray,
    errors: np.ndarray,
    x: float,
    y: float,
    step: float,
) -> tuple[np.ndarray, np.ndarray]:
    moved, mismatch = np.empty((len(joints), 2)), np.empty(len(joints))
    for i in range(len(joints)):
        moved[i, 0] = x + (cells[i, 0] + 0.5) * step - joints[i, 0]
        moved[i, 1] = y + (cells[i, 1] + 0.5) * step - joints[i, 1]
        mismatch[i] = errors[i, 0] if found[i, 0] else np.inf
    return moved, mismatch


class JointFlow:
    """Keeps one crop, not the frame, so a frame's memory is free as soon as it is done."""

    def __init__(self) -> None:
        self.crop: np.ndarray | None = None
        self.origin, self.step, self._size = (0.0, 0.0), 1.0, (0, 0)

    def _cut(self, image: np.ndarray) -> np.ndarray:
        width, height = self._size
        if self.step <= _ALIASES:
            return greens(image, *self.origin, self.step, width, height)
        fine = greens(image, *self.origin, self.step / 2, 2 * width, 2 * height)
        return cv2.resize(fine, self._size)

    def _centred_on(self, box: np.ndarray) -> tuple[float, float]:
        x, y, width, height = box.tolist()
        across, down = self._size
        return x + (width - across * self.step) / 2, y + (height - down * self.step) / 2

    def measure(
        self, image: np.ndarray, box: np.ndarray, joints: np.ndarray, guess: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each joint's displacement in pixels, and its patch's mismatch: infinite where it was
        lost."""
        if self.crop is None:
            measured = guess, np.full(len(joints), np.inf)
        else:
            measured = self._follow(self.crop, image, box, joints, guess)
        _, _, width, height = box.tolist()
        size = max(width, height)
        fits = (
            width + _ROOM * size < self._size[0] * self.step
            and height + _ROOM * size < self._size[1] * self.step
        )
        if not fits or size < 0.75 * _PERSON_PX * self.step:
            self.step = size / _PERSON_PX
            self._size = (
                8 * round((width / self.step + 2 * _ROOM * _PERSON_PX) / 8),
                8 * round((height / self.step + 2 * _ROOM * _PERSON_PX) / 8),
            )
            self.origin = self._centred_on(box)
            self.crop = self._cut(image)
        return measured

    def _follow(
        self,
        last: np.ndarray,
        image: np.ndarray,
        box: np.ndarray,
        joints: np.ndarray,
        guess: np.ndarray,
    ) -> tuple[np.ndarray, np.ndarray]:
        before = _in_crop(joints, *self.origin, self.step)
        # Whole steps keep the samples where they were, so a still scene has no flow at all.
        (x, y), (to_x, to_y), hop = self.origin, self._centred_on(box), 4 * self.step
        self.origin = x + round((to_x - x) / hop) * hop, y + round((to_y - y) / hop) * hop
        self.crop = self._cut(image)
        after, found, errors = cv2.calcOpticalFlowPyrLK(
            last,
            self.crop,
            before,
            _in_crop(joints + guess, *self.origin, self.step),
            winSize=(12, 12),
            maxLevel=1,
            criteria=_CRITERIA,
            flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
        )
        return _followed(joints, after, found, errors, *self.origin, self.step)
