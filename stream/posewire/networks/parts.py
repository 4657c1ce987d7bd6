"""What a part network sees in one person's crop."""

import math
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from posewire.core.errors import PosewireError
from posewire.core.fitted import MODELS
from posewire.core.skeleton import JOINTS, MIRRORED
from posewire.networks.crops import crop_window, cut, to_frame
from posewire.networks.heatmaps import Heatmaps, peaks_of
from posewire.networks.session import planes, session

LIGHT, FULL = MODELS / "parts.onnx", MODELS / "parts_full.onnx"
LIGHT_SIZE = (96, 128)  # width, height
_PRESENCE, _CORNERS, _FACING = JOINTS, slice(JOINTS + 1, JOINTS + 5), JOINTS + 5  # in `facts`


class Reading(NamedTuple):
    joints: Heatmaps
    peaks: np.ndarray  # as from `peaks_of`
    mask: np.ndarray  # logits over `joints.window`, as it lies in the frame
    visibility: np.ndarray  # (17,)
    presence: float  # log-odds that the crop holds a person
    facing: float | None  # log-odds that they face the camera, from a network that tells
    box: np.ndarray

    @property
    def sharpness(self) -> float:
        """The mean log-probability at the peaks of the eight surest heatmaps."""
        return sum(sorted(self.peaks[:, 2].tolist())[-8:]) / 8


class PartNetwork:
    """One from the training tools, of any size."""

    def __init__(self, path: Path) -> None:
        self._run = session(path)
        self.size = self._run.input_size or LIGHT_SIZE
        self.shape = self.size[1] // 4, self.size[0] // 4  # of a heatmap
        maps = (1, JOINTS + 1, *self.shape)
        if self._run.output_shapes(self.size) not in ([maps, (1, _FACING + n)] for n in (0, 1)):
            raise PosewireError(
                f"{path} is not a posewire part network; use articulation.model for other models"
            )

    def __call__(self, image: np.ndarray, box: np.ndarray, quarters: int = 0) -> Reading:
        window = crop_window(box, quarters=quarters)
        (maps,), (facts,) = self._run(planes(cut(image, window, self.size, quarters)))
        to_image = to_frame(window, self.size, quarters)
        (x1, y1), (x2, y2) = (
            facts[_CORNERS].reshape(2, 2) @ to_image.T[:2] + to_image.T[2]
        ).tolist()
        presence = min(max(float(facts[_PRESENCE]), 1e-4), 1 - 1e-4)
        return Reading(
            joints=Heatmaps(window, quarters, maps[:JOINTS]),
            peaks=peaks_of(maps[:JOINTS]),
            mask=np.rot90(maps[JOINTS], -quarters) if quarters else maps[JOINTS],
            visibility=facts[:JOINTS].astype(float),
            presence=math.log(presence / (1 - presence)),
            facing=float(facts[_FACING]) if len(facts) > _FACING else None,
            box=np.array([min(x1, x2), min(y1, y2), max(abs(x2 - x1), 2), max(abs(y2 - y1), 2)]),
        )

    def with_mirror(self, image: np.ndarray, reading: Reading) -> Reading:
        """The reading, with its joints and its facing averaged with those of the mirror image."""
        window, quarters, logits = reading.joints
        crop = cv2.flip(cut(image, window, self.size, quarters), 1)
        (maps,), (facts,) = self._run(planes(crop))
        # Probabilities, not logits: where the two disagree, both candidates should live on.
        both = np.array([logits, maps[MIRRORED, :, ::-1]])
        chances = np.exp(both - both.max((2, 3), keepdims=True))
        chances /= chances.sum((2, 3), keepdims=True)
        return reading._replace(
            joints=Heatmaps(window, quarters, np.log(chances.mean(0) + np.float32(1e-12))),
            visibility=(reading.visibility + facts[MIRRORED]) / 2,
            facing=None if reading.facing is None else (reading.facing + float(facts[_FACING])) / 2,
        )
