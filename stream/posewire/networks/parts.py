"""What the part network sees in one person's crop."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from posewire.core.errors import PosewireError
from posewire.core.fitted import MODELS
from posewire.core.skeleton import JOINTS, KNEES
from posewire.networks.crops import CROP_SIZE, crop_window, cut
from posewire.networks.session import planes, session
from posewire.settings import Articulation, CustomModel

HEATMAP_SHAPE = (32, 24)


class Reading(NamedTuple):
    window: np.ndarray  # the box of the frame that the maps cover
    heatmaps: np.ndarray  # (17, 32, 24): log-probabilities, each up to a constant
    mask: np.ndarray  # (32, 24) logits
    visibility: np.ndarray  # (17,)
    presence: float
    box: np.ndarray

    @property
    def sharpness(self) -> float:
        """The mean log-probability at the peaks of the eight surest heatmaps."""
        cells = self.heatmaps.reshape(JOINTS, -1)
        totals = np.exp(cells - cells.max(1, keepdims=True)).sum(1)
        return -float(np.log(np.sort(totals)[:8]).mean())

    @property
    def has_legs(self) -> bool:
        return max(self.visibility[KNEES[0] :].tolist()) > 0.4


class PartNetwork:
    def __init__(self, settings: Articulation) -> None:
        self._run = session(
            Path(settings.parts_model) if settings.parts_model else MODELS / "parts.onnx"
        )
        if self._run.output_shapes(CROP_SIZE) != [(1, JOINTS + 1, *HEATMAP_SHAPE), (1, JOINTS + 5)]:
            raise PosewireError(
                f"{self._run.path} is not a posewire part network; "
                "use articulation.model for other models"
            )
        self._custom = _CustomHeatmaps(settings.model) if settings.model.path else None

    def __call__(self, image: np.ndarray, box: np.ndarray) -> Reading:
        window = crop_window(box)
        (maps,), (facts,) = self._run(planes(cut(image, window, CROP_SIZE)))
        x, y, width, height = window.tolist()
        across, down = width / CROP_SIZE[0], height / CROP_SIZE[1]
        presence, left, top, right, bottom = facts[JOINTS:].tolist()
        found = (
            x + (left + 0.5) * across,
            y + (top + 0.5) * down,
            max(right - left, 2) * across,
            max(bottom - top, 2) * down,
        )
        heatmaps = self._custom(image, box, window) if self._custom else maps[:JOINTS]
        return Reading(
            window, heatmaps, maps[JOINTS], facts[:JOINTS].astype(float), presence, np.array(found)
        )


class _CustomHeatmaps:
    """A user's model, which gives the usual Gaussian bumps of height up to 1."""

    def __init__(self, model: CustomModel) -> None:
        self._model, self._run = model, session(Path(model.path))
        self._mean, self._std = np.array([model.mean, model.std], np.float32)[:, :, None, None]
        shape = self._run.output_shapes(model.size)[0]
        if len(shape) != 4 or shape[1] < JOINTS:
            raise PosewireError(
                f"{model.path} must give heatmaps of shape (1, 17, height, width), not {shape}"
            )

    def __call__(self, image: np.ndarray, box: np.ndarray, window: np.ndarray) -> np.ndarray:
        own = crop_window(box, (self._model.size[0] / self._model.size[1],) * 2)
        batch = planes(cut(image, own, self._model.size))[
            :, :: -1 if self._model.channels == "rgb" else 1
        ]
        bumps = self._run((batch - self._mean) / self._std)[0][0, :JOINTS]
        cell, own_cell = window[2:] / HEATMAP_SHAPE[::-1], own[2:] / bumps.shape[:0:-1]
        to_own = np.column_stack(
            [np.diag(cell / own_cell), (window[:2] + cell / 2 - own[:2]) / own_cell - 0.5]
        )
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        resampled = np.array(
            [cv2.warpAffine(bump, to_own, HEATMAP_SHAPE[::-1], flags=flags) for bump in bumps]
        )
        # Bumps are wider than errors.
        return 2 * np.log(np.maximum(resampled, 0.005, dtype=np.float32))
