"""How a person's box becomes a network's input. Training and tracking share this."""

import cv2
import numpy as np

CROP_SIZE = (96, 128)  # width, height
MARGIN = 1.25
ASPECTS = (0.6, 1.125)  # the narrowest and the widest window, whatever the input's own shape
OUTSIDE = (114, 114, 114)  # what a network sees beyond the frame's edge


def crop_window(box: np.ndarray, aspects: tuple[float, float] = ASPECTS) -> np.ndarray:
    """The region to crop round `box`; both are x, y, width, height."""
    x, y, width, height = box.tolist()
    narrowest, widest = aspects
    across = MARGIN * max(width, height * narrowest, 4.0)
    down = MARGIN * max(height, width / widest, 4.0)
    return np.array([x + (width - across) / 2, y + (height - down) / 2, across, down])


def cut(
    image: np.ndarray, window: np.ndarray, size: tuple[int, int], *, replicate: bool = False
) -> np.ndarray:
    """Resample `window` of the image to `size`, at a cost that does not grow with the window."""
    x, y, width, height = window.tolist()
    # Bilinear samples any sparser would alias, and the joints would shake.
    sampled = (2 * size[0], 2 * size[1]) if height > 2.5 * size[1] else size
    across, down = width / sampled[0], height / sampled[1]
    to_image = np.array([[across, 0, x + across / 2], [0, down, y + down / 2]])
    border = cv2.BORDER_REPLICATE if replicate else cv2.BORDER_CONSTANT
    crop = cv2.warpAffine(
        image, to_image, sampled, None, cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, border, OUTSIDE
    )
    return crop if sampled == size else cv2.resize(crop, size)
