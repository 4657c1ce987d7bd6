"""Turning what a source or a caller gives into the frames that the stages take."""

import cv2
import numpy as np

from posewire.core import limits
from posewire.core.errors import PosewireError


class FrameError(PosewireError, ValueError):
    """A frame is not a picture that can be tracked."""


def check_size(width: int, height: int) -> None:
    if (
        not limits.SMALLEST_FRAME_SIDE_PX
        <= min(width, height)
        <= max(width, height)
        <= limits.FRAME_SIDE_PX
    ):
        raise FrameError(
            f"a frame's sides must be from {limits.SMALLEST_FRAME_SIDE_PX} to "
            f"{limits.FRAME_SIDE_PX} pixels, not {width} x {height}"
        )


def as_bgr(image: np.ndarray) -> np.ndarray:
    """A grey, BGR or BGRA picture of bytes, as contiguous BGR."""
    if not isinstance(image, np.ndarray):
        raise FrameError(f"a frame must be a NumPy array, not {type(image).__name__}")
    if image.dtype != np.uint8 or image.ndim < 2 or image.shape[2:] not in ((), (1,), (3,), (4,)):
        raise FrameError(
            "a frame must be uint8, of shape (height, width, 3), "
            f"not {image.dtype} of shape {image.shape}"
        )
    check_size(image.shape[1], image.shape[0])
    if image.shape[2:] != (3,):
        return cv2.cvtColor(
            image, cv2.COLOR_BGRA2BGR if image.shape[2:] == (4,) else cv2.COLOR_GRAY2BGR
        )
    # Numba would compile again for any other layout.
    return np.require(image, requirements=["C", "W"])


def shrunk(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """The image at `size`, with little aliasing, at a cost set by `size` and not by the image."""
    doubled = 2 * size[0], 2 * size[1]
    if image.shape[1] > doubled[0]:
        image = cv2.resize(image, doubled)
    return cv2.resize(image, size)  # at exactly half, this averages each 2 x 2 block
