"""Sums of a map over every limb's rectangle, from one integral image for each angle."""

from collections.abc import Callable

import cv2
import numpy as np

from posewire.articulation.region import Region
from posewire.core.compiled import kernel

_INSIDE, _BORDER = 0.9, 0.4  # q1 and q2: how often a pixel there is the person's
_BORDER_PX = 3.0


@kernel
def _read_sums(
    integral: np.ndarray, centres: np.ndarray, halves: np.ndarray, out: np.ndarray
) -> None:
    last_row, last_column = integral.shape[0] - 1, integral.shape[1] - 1
    for size, cell in np.ndindex(len(halves), len(centres)):
        x, y = int(centres[cell].real + 1), int(centres[cell].imag + 1)
        left, right = max(x - halves[size, 0], 0), min(x + halves[size, 0], last_column)
        top, bottom = max(y - halves[size, 1], 0), min(y + halves[size, 1], last_row)
        out[size, cell] = (
            integral[bottom, right]
            - integral[top, right]
            - integral[bottom, left]
            + integral[top, left]
        )


def rectangle_sums(
    values: np.ndarray,
    region: Region,
    halves: np.ndarray,
    prepare: Callable[[np.ndarray], np.ndarray] | None = None,
) -> np.ndarray:
    """(..., angles, height, width), for whole half-lengths and half-widths `halves` (..., 2).

    `prepare` may change the map once it is turned so that the limb lies along x.
    """
    grid, side = region.grid, int(np.hypot(*region.size)) + 2
    middle, turned_middle = region.to_pixels(np.zeros(())), complex(side - 1, side - 1) / 2
    centres = region.to_pixels(grid.centres).ravel() - middle
    sizes = halves.reshape(-1, 2).astype(np.int64)
    sums = np.empty((len(grid.angles) // 2, len(sizes), len(centres)), np.float32)
    for index, turn in enumerate(np.exp(-1j * grid.angles[: len(sums)])):
        shift = turned_middle - turn * middle
        matrix = np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])
        turned = cv2.warpAffine(
            values,
            matrix,
            (side, side),
            borderMode=cv2.BORDER_REPLICATE if prepare else cv2.BORDER_CONSTANT,
        )
        integral = cv2.integral(prepare(turned) if prepare else turned, sdepth=cv2.CV_32F)
        _read_sums(integral, centres * turn + turned_middle, sizes, sums[index])
    both_ways = np.concatenate([sums, sums]).swapaxes(0, 1)  # a rectangle has no direction
    return both_ways.reshape(*halves.shape[:-1], len(grid.angles), *grid.shape)


def limb_halves(region: Region) -> np.ndarray:
    """(kinds, scales, 2)."""
    return np.maximum(
        1,
        np.rint(
            np.stack(np.broadcast_arrays(region.lengths_px, region.widths_px[:, None]), -1) / 2
        ),
    )


def rectangle_log_ratio(probability: np.ndarray, region: Region, halves: np.ndarray) -> np.ndarray:
    """log of q1^N1 (1-q1)^(A1-N1) q2^N2 (1-q2)^(A2-N2) 0.5^(t-A1-A2), over 0.5^t.

    N1 of the A1 pixels in the rectangle are foreground, and N2 of the A2 in its border.
    """
    sizes = np.stack([halves, halves + _BORDER_PX])
    counts = rectangle_sums(probability, region, sizes)
    areas = 4 * sizes.prod(-1, dtype=np.float32)[..., None, None, None]
    ratio = np.zeros_like(counts[0])
    for count, area, q in (
        (counts[0], areas[0], _INSIDE),
        (counts[1] - counts[0], areas[1] - areas[0], _BORDER),
    ):
        ratio += count * np.float32(np.log(q / (1 - q))) + area * np.float32(np.log(2 - 2 * q))
    return ratio


def rectangle_costs(probability: np.ndarray, region: Region, halves: np.ndarray) -> np.ndarray:
    """Neighbouring pixels are far from independent, so each limb counts as a few of them."""
    areas = 4 * halves.prod(-1, dtype=np.float32).mean(-1)[..., None, None, None, None]
    return np.minimum(rectangle_log_ratio(probability, region, halves) * (-7 / areas), 4)
