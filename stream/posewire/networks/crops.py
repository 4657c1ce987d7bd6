"""How a person's box becomes a network's input. Training and tracking share this."""

import cv2
import numpy as np

MARGIN = 1.25
ASPECTS = (0.6, 1.125)  # the narrowest and the widest window, whatever the input's own shape
OUTSIDE = (114, 114, 114)  # what a network sees beyond the frame's edge
# From an upright person's axes to the frame's, when they lean so many quarter turns clockwise.
TURNS = np.array([[[1.0, 0], [0, 1]], [[0, -1], [1, 0]], [[-1, 0], [0, -1]], [[0, 1], [-1, 0]]])


def crop_window(
    box: np.ndarray, aspects: tuple[float, float] = ASPECTS, quarters: int = 0
) -> np.ndarray:
    """The region to crop round `box`; both are x, y, width, height in the frame."""
    x, y, width, height = box.tolist()
    narrowest, widest = (1 / aspects[1], 1 / aspects[0]) if quarters % 2 else aspects
    across = MARGIN * max(width, height * narrowest, 4.0)
    down = MARGIN * max(height, width / widest, 4.0)
    return np.array([x + (width - across) / 2, y + (height - down) / 2, across, down])


def to_frame(window: np.ndarray, size: tuple[int, int], quarters: int = 0) -> np.ndarray:
    """The 2 x 3 map from the pixels of a crop of `size` to the frame's."""
    x, y, width, height = window.tolist()
    (a, b), (c, d) = TURNS[quarters].tolist()
    a, b, c, d = (
        a * width / size[0],
        b * width / size[1],
        c * height / size[0],
        d * height / size[1],
    )
    middle_x, middle_y = (size[0] - 1) / 2, (size[1] - 1) / 2
    return np.array(
        [
            [a, b, x + width / 2 - a * middle_x - b * middle_y],
            [c, d, y + height / 2 - c * middle_x - d * middle_y],
        ]
    )


def cut(
    image: np.ndarray,
    window: np.ndarray,
    size: tuple[int, int],
    quarters: int = 0,
    *,
    replicate: bool = False,
) -> np.ndarray:
    """Resample `window` of the image to `size`, at a cost that does not grow with the window."""
    # Bilinear samples any sparser would alias, and the joints would shake.
    sampled = (2 * size[0], 2 * size[1]) if window[3 - quarters % 2] > 2.5 * size[1] else size
    border = cv2.BORDER_REPLICATE if replicate else cv2.BORDER_CONSTANT
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    to_image = to_frame(window, sampled, quarters)
    crop = cv2.warpAffine(image, to_image, sampled, None, flags, border, OUTSIDE)
    return crop if sampled == size else cv2.resize(crop, size)
