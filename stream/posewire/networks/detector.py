"""The person detector, on one view of a frame at a time."""

import math
from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from posewire.core.errors import PosewireError
from posewire.core.fitted import MODELS
from posewire.core.pixels import shrunk
from posewire.networks.crops import OUTSIDE
from posewire.networks.session import session

STRIDE = 8
SHORTEST_PX = 22  # in the detector's input
_WHOLE_AREA, _TILE = 192 * 160, (256, 192)
_TILE_OVERLAP = (32, 64)
_LEAST_SCORE = 0.25


class View(NamedTuple):
    """A region of the frame, and the size that the detector sees it at."""

    region: tuple[int, int, int, int]
    size: tuple[int, int]


def smallest_person(frame_size: tuple[int, int], setting_px: int) -> float:
    return setting_px or max(40, min(frame_size) / 12)


@cache
def views(frame_size: tuple[int, int], smallest_person_px: int) -> tuple[View, ...]:
    """The whole frame for near people and, if that is too coarse for the smallest, tiles."""
    width, height = frame_size
    zoom = math.sqrt(_WHOLE_AREA / (width * height))
    found = [
        View(
            (0, 0, width, height),
            (max(1, round(width * zoom / 32)) * 32, max(1, round(height * zoom / 32)) * 32),
        )
    ]
    wanted = min(1.0, SHORTEST_PX / smallest_person(frame_size, smallest_person_px))
    if wanted > 1.2 * zoom:
        across, down = (
            _spans(side, wanted, *each)
            for side, *each in zip(frame_size, _TILE, _TILE_OVERLAP, strict=True)
        )
        found += [
            View((x, y, w, h), (seen_w, seen_h)) for y, h, seen_h in down for x, w, seen_w in across
        ]
    return tuple(found)


def _spans(side: int, zoom: float, longest: int, overlap: int) -> list[tuple[int, int, int]]:
    """Start, length and input length of the fewest tiles that cover one axis."""
    count = max(1, math.ceil((side * zoom - overlap) / (longest - overlap) - 0.1))
    seen = (side * zoom + overlap * (count - 1)) / count
    length = min(side, round(seen / zoom))
    return [
        (round(start), length, max(1, round(seen / 32)) * 32)
        for start in np.linspace(0, side - length, count)
    ]


class Detector:
    def __init__(self, path: str = "", provider: str = "cpu") -> None:
        self._run = session(Path(path) if path else MODELS / "detector.onnx", provider)
        if self._run.output_shapes((64, 32)) != [(1, 5, 4, 8)]:
            raise PosewireError(f"{path} is not a posewire detector")

    def __call__(
        self, image: np.ndarray, view: View, least_score: float = _LEAST_SCORE
    ) -> np.ndarray:
        """Rows of x, y, width, height and score."""
        x, y, width, height = view.region
        # Sides are multiples of 32, so stretch a little; a very long strip is padded instead.
        fit = min(view.size[0] / width, view.size[1] / height) * 1.25
        size = min(view.size[0], math.ceil(width * fit)), min(view.size[1], math.ceil(height * fit))
        seen = shrunk(image[y : y + height, x : x + width], size)
        seen = cv2.copyMakeBorder(
            seen,
            0,
            view.size[1] - size[1],
            0,
            view.size[0] - size[0],
            cv2.BORDER_CONSTANT,
            value=OUTSIDE,
        )
        cells = self._run.on_picture(seen)[0][0]
        rows, columns = np.nonzero(cells[0] > least_score)
        found = cells[:, rows, columns].T.astype(float)
        scale = np.divide((width, height), size)
        extent = found[:, 3:] * scale
        corner = (
            (np.column_stack([columns, rows]) + 0.5) * STRIDE + found[:, 1:3]
        ) * scale - extent / 2
        # Someone cut by a tile's inner edge is whole in another view.
        inner = np.array([x > 0, y > 0, x + width < image.shape[1], y + height < image.shape[0]])
        margins = np.column_stack([corner, (width, height) - corner - extent])
        whole = ~(inner & (margins < 0.06 * np.tile(extent, 2))).any(1)
        return np.column_stack([corner + np.array([x, y]), extent, found[:, 0]])[whole]
