"""Andriluka, Roth and Schiele 2012: boosted stumps on dense local gradient descriptors.

A stump reads one channel at one place in the limb's own frame. Turning a limb moves that place
and shifts the orientation channels round, so one descriptor image serves every angle.
"""

import cv2
import numpy as np

from posewire.articulation.likelihoods import LimbLikelihood
from posewire.articulation.region import KINDS, UNIT_PX, Region
from posewire.core import fitted
from posewire.core.compiled import kernel

ORIENTATIONS = 12
CHANNELS = ORIENTATIONS + 4
STEP_PX = 2
PADDING = 24  # steps
EPSILON = 0.01
_WEIGHT = 10.0
_ALONG, _ACROSS = np.linspace(-0.72, 0.72, 9), np.linspace(-1.2, 1.2, 7)
# Each feature's channel, and its place in limb lengths and widths.
FEATURES = np.array(
    [
        (channel, along, across)
        for channel in range(CHANNELS)
        for along in _ALONG
        for across in _ACROSS
    ]
)


def descriptors(pixels: np.ndarray) -> np.ndarray:
    """(CHANNELS, rows, columns) bytes, padded: oriented gradients normalised by their
    surroundings, their sum, their raw strength, and two of colour."""
    lab = cv2.cvtColor(pixels, cv2.COLOR_BGR2Lab)
    dx, dy = (
        cv2.Sobel(lab, cv2.CV_32F, *order, ksize=1) * np.array([1, 2, 2], np.float32)
        for order in ((1, 0), (0, 1))
    )
    strongest = (dx * dx + dy * dy).argmax(2)[..., None]
    strength, angle = cv2.cartToPolar(
        np.take_along_axis(dx, strongest, 2), np.take_along_axis(dy, strongest, 2)
    )
    relative = strength / (cv2.blur(strength, (13, 13)) + 6)
    bins = np.arange(ORIENTATIONS, dtype=np.float32)[:, None, None]
    apart = np.abs(
        (angle * np.float32(ORIENTATIONS / np.pi) - bins + ORIENTATIONS / 2) % ORIENTATIONS
        - ORIENTATIONS / 2
    )
    planes: list[np.ndarray] = [
        *(160 * relative * np.maximum(0, 1 - apart / 2)),
        80 * relative,
        2 * strength,
        *(3 * (lab[..., 1:] - np.float32(100))).transpose(2, 0, 1),
    ]
    pooled = [
        cv2.GaussianBlur(cv2.resize(plane, None, fx=1 / STEP_PX, fy=1 / STEP_PX), (3, 3), 0)
        for plane in planes
    ]
    return np.pad(
        np.clip(pooled, 0, 255).astype(np.uint8), ((0, 0), (PADDING, PADDING), (PADDING, PADDING))
    )


def places(
    features: np.ndarray, length_px: np.ndarray, width_px: float, angle: np.ndarray
) -> np.ndarray:
    """(..., features, 3): the channel, rows down and columns across from a limb's middle."""
    channel, along, across = features.T
    offset = (
        (along * length_px[..., None] + 1j * across * width_px)
        * np.exp(1j * angle[..., None])
        / STEP_PX
    )
    turned = np.where(
        channel < ORIENTATIONS,
        (channel + np.rint(angle[..., None] * ORIENTATIONS / np.pi)) % ORIENTATIONS,
        channel,
    )
    steps = (np.rint(each).clip(-PADDING, PADDING) for each in (offset.imag, offset.real))
    return np.stack(np.broadcast_arrays(turned, *steps), -1).astype(np.int64)


@kernel
def _votes(
    planes: np.ndarray, starts: np.ndarray, thresholds: np.ndarray, votes: np.ndarray, count: int
) -> np.ndarray:
    """For each row of `starts`, the sum of the votes of the stumps that fire, at `count` cells."""
    totals = np.zeros((len(starts), count), np.int16)
    for row in range(len(starts)):
        total = totals[row]
        for stump in range(starts.shape[1]):
            start, threshold, vote = np.uint64(starts[row, stump]), thresholds[stump], votes[stump]
            for cell in range(np.uint64(count)):
                total[cell] += vote if planes[start + cell] > threshold else np.int16(0)
    return totals


def scores(
    channels: np.ndarray, region: Region, kind: int, stumps: dict[str, np.ndarray]
) -> np.ndarray:
    """(scales, angles, height, width): the sum of one kind of limb's votes at every label."""
    stride, (height, width) = round(region.grid.cell * UNIT_PX / STEP_PX), region.grid.shape
    # Split by phase, so that the cells that one stump reads lie in a single run.
    rows, columns = height + 2 * PADDING // stride + 1, width + 2 * PADDING // stride + 1
    padded = np.pad(channels, ((0, 0), (0, stride), (0, stride)))
    planes = (
        padded.reshape(CHANNELS, rows, stride, columns, stride).transpose(0, 2, 4, 1, 3).ravel()
    )
    found = places(
        FEATURES[stumps["features"]],
        region.lengths_px[kind][:, None],
        region.widths_px[kind],
        region.grid.angles,
    )
    (down, row_phase), (across, column_phase) = (
        np.divmod(found[..., axis] + PADDING + stride // 2, stride) for axis in (1, 2)
    )
    starts = (
        ((found[..., 0] * stride + row_phase) * stride + column_phase) * rows + down
    ) * columns + across
    totals = _votes(
        np.append(planes, planes[:columns]),
        starts.reshape(-1, starts.shape[-1]),
        stumps["thresholds"],
        stumps["votes"],
        height * columns,
    )
    return totals.reshape(*starts.shape[:2], height, columns)[..., :width]


class Likelihood(LimbLikelihood):
    def __init__(self) -> None:
        self._stumps = [
            fitted.section(fitted.load("boosted"), str(kind)) for kind in range(KINDS.max() + 1)
        ]

    def costs(self, region: Region) -> np.ndarray:
        channels, costs = descriptors(region.pixels), []
        for kind, stumps in enumerate(self._stumps[: len(region.lengths_px)]):
            margin = (scores(channels, region, kind, stumps) + stumps["bias"]) / np.float32(
                np.abs(stumps["votes"]).sum() / 2
            )
            costs.append(-_WEIGHT * np.log(np.maximum(margin, np.float32(EPSILON))))
        return np.array(costs)[KINDS[: region.grid.tree.parts]]
