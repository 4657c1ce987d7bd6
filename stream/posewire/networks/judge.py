"""A larger, slower network that tells people from pets, dolls and clutter."""

import cv2
import numpy as np

from posewire.core.fitted import MODELS
from posewire.networks.crops import crop_window, cut
from posewire.networks.session import session

JUDGE = MODELS / "judge.onnx"
CROP_SIZE, SIZE = (160, 224), (112, 154)  # width and height: as cut, and as shown


def as_shown(crop: np.ndarray) -> np.ndarray:
    """Smoothed, so that aliasing does not tell how large the thing was."""
    return cv2.resize(crop, SIZE, interpolation=cv2.INTER_AREA)


class Judge:
    def __init__(self, provider: str = "cpu") -> None:
        self._run = session(JUDGE, provider)
        self._run.output_shapes(SIZE)  # the first run is slow, and should not be a live one

    def __call__(self, image: np.ndarray, box: np.ndarray, quarters: int = 0) -> float:
        """The log-odds that the box holds a person."""
        crop = cut(image, crop_window(box, quarters=quarters), CROP_SIZE, quarters)
        return self._run.on_picture(as_shown(crop))[0].item()
