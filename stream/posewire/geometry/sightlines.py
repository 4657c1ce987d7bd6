"""People's boxes as three angles each: the bearing, and the elevations of the feet and the head."""

from typing import NamedTuple

import numpy as np

from posewire.core.boxes import cut_at_one_side
from posewire.core.camera import Calibration

BEARING, FEET, HEAD = range(3)

# The errors of a box, as shares of its height. Swinging limbs and the network each give about half.
_NOISE = np.array([0.02, 0.02, 0.015])
_FINEST_PX = 1.5  # however small the person is
_CUT_NOISE = np.array([0.1, 0.3, 0.3])  # where the frame's edge hides that side of the body
_HIDDEN_NOISE = np.array([0.06, 0.1, 0.02])  # when all of the box is behind other people
_LASTS_S, _CUT_LASTS_S = 0.2, 1.5  # how long an error stays much the same
_SLENDER = 3.0  # a whole body's height over its width
_LOPSIDED = 0.5
_MARGIN = 0.02  # of its height: a box that ends this near the frame's edge may be cut
_CLEAR = 0.3  # the most of such a box that is behind other people
_STEPS = np.array([[0, 0], [1, 0], [0, 1]])


class Sightlines(NamedTuple):
    """Each but the last is (n, 3)."""

    angles: np.ndarray  # radians, about and above the world's level
    sigmas: np.ndarray
    lasts_s: np.ndarray
    clear: np.ndarray  # (n,): the whole body is in plain view

    def of(self, rows: np.ndarray) -> "Sightlines":
        return Sightlines(*(each[rows] for each in self))


def _ends(
    calibration: Calibration, size: tuple[int, int], boxes: np.ndarray, up: np.ndarray
) -> np.ndarray:
    """(n, 3, 2) pixels: each box's middle, and where the vertical through it leaves the box."""
    middles = boxes[:, :2] + boxes[:, 2:] / 2
    near = (middles.clip(0, size)[:, None] + _STEPS).reshape(-1, 2)
    rays = calibration.rays(near, size).reshape(-1, 3, 2)
    (xx, xy), (yx, yy) = (rays[:, 1] - rays[:, 0]).T, (rays[:, 2] - rays[:, 0]).T
    x, y = (up[:2] - rays[:, 0] * up[2]).T
    rising = np.column_stack([yy * x - yx * y, xx * y - xy * x])
    reach = np.abs(2 * rising / np.maximum(boxes[:, 2:], 1)).max(1, keepdims=True)
    half = rising / np.maximum(reach, 1e-12)
    return np.stack([middles, middles - half, middles + half], 1)


def sightlines(
    calibration: Calibration,
    size: tuple[int, int],
    rotation: np.ndarray,
    boxes: np.ndarray,
    covered: np.ndarray,
) -> Sightlines:
    """`rotation` takes the camera's optical axes to the world's."""
    points = _ends(calibration, size, boxes, rotation[2])
    height_px = np.maximum(np.hypot(*(points[:, FEET] - points[:, HEAD]).T), 1)[:, None]
    margin = _MARGIN * height_px
    cut = (points[..., 1] < margin) | (points[..., 1] > size[1] - margin)
    cut[:, BEARING] = [cut_at_one_side(box, size[0]) for box in boxes]

    inside = points.clip(0, size)
    rays = calibration.rays(inside.reshape(-1, 2), size).clip(-10, 10)
    x, y, z = (rays @ rotation[:, :2].T + rotation[:, 2]).T.reshape(3, -1, 3)
    angles = np.arctan2(z, np.hypot(x, y))
    seen_px = np.maximum(np.hypot(*(inside[:, FEET] - inside[:, HEAD]).T), 1)[:, None]
    per_px = np.maximum(angles[:, HEAD, None] - angles[:, FEET, None], 0.01) / seen_px
    angles[:, BEARING] = np.arctan2(y[:, BEARING], x[:, BEARING])

    # What the frame cuts off is guessed from the body's width, which keeps the range in bounds.
    whole_px = np.where(
        cut[:, 1:].any(1, keepdims=True), np.maximum(height_px, _SLENDER * boxes[:, 2:3]), height_px
    )
    share = cut[:, 1:] * [-1, 1] / np.maximum(cut[:, 1:].sum(1, keepdims=True), 1)
    beyond = np.minimum((whole_px - seen_px) * per_px, 0.6)
    angles[:, 1:] = (angles[:, 1:] + share * beyond).clip(-1.5, 1.5)
    noise = np.where(cut, _CUT_NOISE * whole_px, _NOISE * height_px)
    # A box that is wider than a body has a limb out, perhaps to one side.
    noise[:, BEARING] += _LOPSIDED * np.maximum(boxes[:, 2] - whole_px[:, 0] / _SLENDER, 0)
    # Of someone who is half out at the side, the head or a foot may be out too.
    missing = cut[:, :1] * np.maximum(1 - _SLENDER * boxes[:, 2:3] / height_px, 0)
    noise[:, 1:] += missing * _CUT_NOISE[1:] * height_px
    noise = np.hypot(noise + covered[:, None] * _HIDDEN_NOISE * height_px, _FINEST_PX)
    sigmas = noise * per_px
    sigmas[:, BEARING] /= np.maximum(np.cos(angles[:, 1:].mean(1)), 0.1)
    clear = ~cut.any(1) & (covered < _CLEAR)
    return Sightlines(angles, sigmas, np.where(cut, _CUT_LASTS_S, _LASTS_S), clear)
