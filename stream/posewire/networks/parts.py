"""What a part network sees in one person's crop."""

import math
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from posewire.core.errors import PosewireError
from posewire.core.fitted import MODELS
from posewire.core.skeleton import JOINTS, MIRRORED
from posewire.networks.crops import crop_window, cut
from posewire.networks.heatmaps import Heatmaps, sigmoid_bytes, softmax
from posewire.networks.session import session

LIGHT, FULL = MODELS / "parts.onnx", MODELS / "parts_full.onnx"
LIGHT_SIZE = (96, 128)  # width, height
_MIRRORED_MAPS = np.append(MIRRORED, JOINTS)  # the mask is its own twin
_STRIDE = 4  # pixels a cell
_PRESENCE, _CORNERS, _FACING = JOINTS, slice(JOINTS + 1, JOINTS + 5), JOINTS + 5  # in `facts`


class Reading(NamedTuple):
    joints: Heatmaps
    mask: np.ndarray  # probabilities out of 255, over `joints.window` as it lies in the frame
    visibility: np.ndarray  # (17,)
    presence: float  # log-odds that the crop holds a person
    facing: float | None  # log-odds that they face the camera, from a network that tells
    mirrored: bool  # whether the network was shown the mirror image
    box: np.ndarray
    sharpness: float  # the mean log-probability at the peaks of the eight surest heatmaps


def _box_in_frame(corners: list[float], cell_to_frame: np.ndarray) -> np.ndarray:
    left, top, right, bottom = ((pixel + 0.5) / _STRIDE - 0.5 for pixel in corners)
    (x1, x2), (y1, y2) = (
        sorted((a * left + b * top + c, a * right + b * bottom + c))
        for a, b, c in cell_to_frame.tolist()
    )
    return np.array([x1, y1, max(x2 - x1, 2), max(y2 - y1, 2)])


class PartNetwork:
    """One from the training tools, of any size."""

    def __init__(self, path: Path, provider: str = "cpu") -> None:
        self._run = session(path, provider)
        self.size = self._run.input_size or LIGHT_SIZE
        self.shape = self.size[1] // _STRIDE, self.size[0] // _STRIDE  # of a heatmap
        maps = (1, JOINTS + 1, *self.shape)
        if self._run.output_shapes(self.size) not in ([maps, (1, _FACING + n)] for n in (0, 1)):
            raise PosewireError(
                f"{path} is not a posewire part network; use articulation.model for other models"
            )

    def _outputs(self, crop: np.ndarray, *, mirrored: bool) -> tuple[np.ndarray, list[float]]:
        """The maps and the facts; if `mirrored`, as told by the mirror image, and turned back."""
        (maps,), (facts,) = self._run.on_picture(cv2.flip(crop, 1) if mirrored else crop)
        told = facts.tolist()
        if mirrored:
            (left, top, right, bottom), last = told[_CORNERS], self.size[0] - 1
            told[:JOINTS] = facts[MIRRORED].tolist()
            told[_CORNERS] = last - right, top, last - left, bottom
            maps = cv2.flip(maps[_MIRRORED_MAPS].reshape(-1, self.shape[1]), 1).reshape(maps.shape)
        return maps, told

    def __call__(
        self, image: np.ndarray, box: np.ndarray, quarters: int = 0, *, mirrored: bool = False
    ) -> Reading:
        window = crop_window(box, quarters=quarters)
        maps, told = self._outputs(cut(image, window, self.size, quarters), mirrored=mirrored)
        joints, mask = Heatmaps(window, quarters, maps[:JOINTS]), sigmoid_bytes(maps[JOINTS])
        presence = min(max(told[_PRESENCE], 1e-4), 1 - 1e-4)
        return Reading(
            joints=joints,
            mask=np.rot90(mask, -quarters).copy() if quarters else mask,
            visibility=np.array(told[:JOINTS]),
            presence=math.log(presence / (1 - presence)),
            facing=told[_FACING] if len(told) > _FACING else None,
            mirrored=mirrored,
            box=_box_in_frame(told[_CORNERS], joints.to_frame),
            sharpness=sum(sorted(joints.peaks[:, 2].tolist())[-8:]) / 8,
        )

    def with_mirror(self, image: np.ndarray, reading: Reading) -> Reading:
        """The reading, with its joints and its facing averaged with those of the mirror image."""
        window, quarters = reading.joints.window, reading.joints.quarters
        crop = cut(image, window, self.size, quarters)
        maps, told = self._outputs(crop, mirrored=not reading.mirrored)
        # Probabilities, not logits: where the two disagree, both candidates should live on.
        both = reading.joints.chances + softmax(maps[:JOINTS])[0]
        return reading._replace(
            joints=Heatmaps(window, quarters, np.log(both)),
            visibility=(reading.visibility + told[:JOINTS]) / 2,
            facing=None if reading.facing is None else (reading.facing + told[_FACING]) / 2,
        )
