"""The layers that are pictures: translucent PNGs, each over a box of the frame."""

import base64
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from posewire.core.messages import Sighting

# Blue, green, red. The page's legend repeats them.
_FOREGROUND, _UNKNOWN, _MARGINAL = (255, 200, 60), (250, 130, 190), (40, 170, 255)
_EVEN_ODDS, _UNDECIDED = 127, 13  # of 255: where the background is unseen, and how near counts


def _picture(layer: str, bgra: np.ndarray, box: Sequence[float]) -> dict[str, Any]:
    png = base64.b64encode(cv2.imencode(".png", bgra)[1].tobytes()).decode()
    return {"layer": layer, "box": box, "url": f"data:image/png;base64,{png}"}


def foreground(probability: np.ndarray, size: Sequence[int]) -> dict[str, Any]:
    """Behind someone who has been there from the start, the background is unknown."""
    colours = np.zeros((256, 4), np.uint8)
    colours[_EVEN_ODDS - _UNDECIDED :] = *_UNKNOWN, 110
    colours[_EVEN_ODDS + _UNDECIDED + 1 :] = *_FOREGROUND, 150
    return _picture("foreground", colours[probability], [0, 0, *size])


def marginals(sightings: list[Sighting]) -> list[dict[str, Any]]:
    colours = np.column_stack([np.tile(_MARGINAL, (256, 1)), np.arange(256)]).astype(np.uint8)
    return [
        _picture("marginals", colours[each.marginals], each.window.tolist())
        for each in sightings
        if each.marginals is not None
    ]
