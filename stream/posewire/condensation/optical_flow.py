"""How a person's joints moved between two frames, by Lucas-Kanade on small crops."""

import cv2
import numpy as np

from posewire.networks.crops import cut

_PERSON_PX = 88  # a person's size in the crop
_CRITERIA = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 6, 0.02)
_ROOM = 0.2  # round the box, in the person's sizes


class JointFlow:
    """Keeps one crop, not the frame, so a frame's memory is free as soon as it is done."""

    def __init__(self) -> None:
        self.crop: np.ndarray | None = None  # grey
        self.origin, self.step, self._size = np.zeros(2), 1.0, (0, 0)

    def _cut(self, image: np.ndarray, origin: np.ndarray) -> np.ndarray:
        window = np.array([*origin.tolist(), self._size[0] * self.step, self._size[1] * self.step])
        return cv2.cvtColor(cut(image, window, self._size, replicate=True), cv2.COLOR_BGR2GRAY)

    def measure(
        self, image: np.ndarray, box: np.ndarray, joints: np.ndarray, guess: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each joint's displacement in pixels, and its patch's mismatch: infinite where it was
        lost."""
        x, y, width, height = box.tolist()
        size = max(width, height)
        moved, mismatch = guess, np.full(len(joints), np.inf)
        if self.crop is not None:
            # Whole steps keep the samples where they were, so a still scene has no flow at all.
            middle = np.array(
                [
                    x + width / 2 - self._size[0] * self.step / 2,
                    y + height / 2 - self._size[1] * self.step / 2,
                ]
            )
            origin = self.origin + np.rint((middle - self.origin) / (4 * self.step)) * (
                4 * self.step
            )
            crop = self._cut(image, origin)
            before = ((joints - self.origin) / self.step - 0.5).astype(np.float32)
            after = ((joints + guess - origin) / self.step - 0.5).astype(np.float32)
            after, found, errors = cv2.calcOpticalFlowPyrLK(
                self.crop,
                crop,
                before,
                after,
                winSize=(12, 12),
                maxLevel=1,
                criteria=_CRITERIA,
                flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
            )
            moved = (after - before) * self.step + (origin - self.origin)
            mismatch[found[:, 0] > 0] = errors[found > 0]
            self.crop, self.origin = crop, origin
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
            self.origin = np.array([x + width / 2, y + height / 2]) - np.multiply(
                self._size, self.step / 2
            )
            self.crop = self._cut(image, self.origin)
        return moved, mismatch
