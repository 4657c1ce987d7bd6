"""From each joint's marginal to a few candidates, placed to below a cell."""

import numpy as np

from posewire.core.compiled import inlined, kernel
from posewire.core.messages import MODES
from posewire.core.skeleton import JOINTS, KNEES

_FIRST_LEG_JOINT = KNEES[0]
# The tree's parts, as COCO joints. Without legs it is the first 13.
ORDER = np.array([5, 6, 0, 1, 2, 3, 4, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16])
_STACKING = 0.25  # how much a stacked pair's weight overstates it
_REFINE_CELLS = 1.4


@inlined
def _refine(
    heat: np.ndarray, x: float, y: float, weights: np.ndarray
) -> tuple[float, float, float]:
    """Mean shift to below a cell. Returns the peak, and its spread in cells."""
    height, width = heat.shape
    variance = 1.0
    for _ in range(2):
        left, top = max(0, int(x + 0.5) - 3), max(0, int(y + 0.5) - 3)
        columns, rows = min(width, int(x + 0.5) + 4) - left, min(height, int(y + 0.5) + 4) - top
        for i in range(7):  # a biweight, which falls smoothly to nothing within the window
            weights[0, i] = max(0.0, 1 - ((left + i - x) / (2.5 * _REFINE_CELLS)) ** 2) ** 2
            weights[1, i] = max(0.0, 1 - ((top + i - y) / (2.5 * _REFINE_CELLS)) ** 2) ** 2
        total, sum_x, sum_y, sum_squares = 1e-12, 0.0, 0.0, 0.0
        for j in range(rows):
            for i in range(columns):
                mass = heat[top + j, left + i] * weights[0, i] * weights[1, j]
                dx = left + i - x
                dy = top + j - y
                total = total + mass
                sum_x = sum_x + mass * dx
                sum_y = sum_y + mass * dy
                sum_squares = sum_squares + mass * (dx * dx + dy * dy)
        x, y = x + sum_x / total, y + sum_y / total
        variance = (sum_squares / total - (sum_x**2 + sum_y**2) / total**2) / 2
    # Undo the window's narrowing of a Gaussian.
    return x, y, np.sqrt(max(variance, 0.05) / max(0.15, 1 - variance / (1.3 * _REFINE_CELLS**2)))


@kernel
def find_modes(
    heat: np.ndarray, marginals: np.ndarray, pool: int, to_frame: np.ndarray
) -> np.ndarray:
    """Coarse to fine: take each marginal's peaks, and refine them on the heatmap.

    A joint outside the tree has its heatmap as its marginal."""
    _, height, width = heat.shape
    rows, columns, span = height // pool, width // pool, 2 // pool
    modes = np.zeros((JOINTS, MODES, 4))
    left = np.empty((rows, columns), np.float32)
    weights = np.empty((2, 7))
    cell_px = np.sqrt(abs(to_frame[0, 0] * to_frame[1, 1] - to_frame[0, 1] * to_frame[1, 0]))
    for part in range(JOINTS):
        joint, remaining = ORDER[part], 1.0
        for y in range(rows):
            for x in range(columns):
                left[y, x] = (
                    marginals[part, y, x]
                    if part < len(marginals)
                    else pool**2 * heat[joint, y * pool + pool // 2, x * pool + pool // 2]
                )
        for mode in range(MODES):
            row, column = divmod(np.argmax(left), columns)
            mass = 0.0
            for y in range(max(0, row - span), min(rows, row + span + 1)):
                for x in range(max(0, column - span), min(columns, column + span + 1)):
                    mass, left[y, x] = mass + left[y, x], 0
            if mode and mass < 0.02:
                break
            peak_x, peak_y = column * pool, row * pool
            for y in range(row * pool, (row + 1) * pool):
                for x in range(column * pool, (column + 1) * pool):
                    if heat[joint, y, x] > heat[joint, peak_y, peak_x]:
                        peak_x, peak_y = x, y
            u, v, spread = _refine(heat[joint], float(peak_x), float(peak_y), weights)
            at_x = to_frame[0, 0] * u + to_frame[0, 1] * v + to_frame[0, 2]
            at_y = to_frame[1, 0] * u + to_frame[1, 1] * v + to_frame[1, 2]
            slot = mode
            for other in range(mode):  # a slope of a peak already found leads back to it
                apart = np.hypot(at_x - modes[joint, other, 0], at_y - modes[joint, other, 1])
                if modes[joint, other, 3] > 0 and apart < 2 * cell_px:
                    slot = min(slot, other)
            if slot == mode:
                modes[joint, mode, 0] = at_x
                modes[joint, mode, 1] = at_y
                modes[joint, mode, 2] = spread * cell_px
            modes[joint, slot, 3] += max(mass, 1e-3)
            remaining -= mass
            if remaining < 0.02:
                break
    return modes


@kernel
def unstack(modes: np.ndarray, apart_px: float) -> None:
    """A tree lets a left and a right leg claim the same evidence. Where one has another good
    candidate, the pair is likelier to be apart, so the stacked candidate is all but dropped."""
    for left in range(_FIRST_LEG_JOINT, JOINTS, 2):
        best, stacked, chosen = 0.0, 0.0, (0, 0)
        for one, other in np.ndindex(MODES, MODES):
            weight = modes[left, one, 3] * modes[left + 1, other, 3]
            gap = np.hypot(
                modes[left, one, 0] - modes[left + 1, other, 0],
                modes[left, one, 1] - modes[left + 1, other, 1],
            )
            if gap < apart_px:
                stacked = max(stacked, weight)
            elif weight > best:
                best, chosen = weight, (one, other)
        for side in range(2 if stacked > best > _STACKING * stacked else 0):
            own, kept = modes[left + side, :, 3], chosen[side]
            total = own.sum()
            own *= 0.05
            own[kept] += 0.95 * total
