"""From the root down, after the messages have been collected: backtracking under (min, +), and
sampling under (+, x). No argmin is stored: each is found again, at the one cell that needs it."""

import numpy as np

from posewire.core.compiled import inlined, kernel
from posewire.pictorial.passing import Model


@inlined
def _times(a: float, b: float, summing: bool) -> float:
    return a * b if summing else a + b


@kernel
def _choose(scores: np.ndarray, uniform: float, summing: bool) -> int:
    """The cheapest of the scores, or one drawn in proportion to them."""
    if not summing:
        return int(np.argmin(scores))
    remaining, last = uniform * scores.sum(), 0
    for index in range(len(scores)):
        if scores[index] > 0:
            remaining, last = remaining - scores[index], index
            if remaining < 0:
                break
    return last


@kernel
def _stretch(
    table: np.ndarray,
    taps: np.ndarray,
    at: tuple[int, int],
    scores: np.ndarray,
    uniform: float,
    summing: bool,
) -> tuple[int, int]:
    """The far end of a spring over the two axes of `table`, whose near end is `at`."""
    (rows, columns), middle = table.shape, taps.shape[1] // 2
    reach = middle
    while reach and taps[0, middle + reach] == taps[0, middle - reach] == (
        0 if summing else np.inf
    ):
        reach -= 1
    first, last = max(0, at[0] - reach), min(rows, at[0] + reach + 1)
    for row in range(first, last):
        tap, across = taps[0, middle + row - at[0]], taps[1, middle - at[1] :]
        own = scores[(row - first) * columns :]
        for column in range(columns):
            own[column] = _times(_times(tap, across[column], summing), table[row, column], summing)
    row, column = divmod(_choose(scores[: (last - first) * columns], uniform, summing), columns)
    return first + row, column


@kernel
def trace(uniforms: np.ndarray, model: Model, tables: np.ndarray) -> np.ndarray:
    """One pose for each row of `uniforms` (poses, parts, 3), undoing the sweeps in reverse order.

    Returns (poses, parts, 5): scale, angle, y, x, and the link by which the part hangs.
    """
    parents, links, factors, taps, shape, summing = model
    scales, angles, height, width = shape
    grids = tables.reshape(len(tables), len(parents), scales, angles, height, width)
    beliefs, anchored, turned = grids[0], grids[1], grids[3]
    poses = np.zeros((len(uniforms), len(parents), 5), np.int64)
    scores = np.empty(max(tables.shape[2], links.shape[2]), tables.dtype)
    cumulative = np.cumsum(tables[0, 0].astype(np.float64))
    for pose in range(len(poses)):
        found, draws = poses[pose], uniforms[pose]
        cell = int(np.searchsorted(cumulative, draws[0, 0] * cumulative[-1], "right"))
        cell = cell if summing else _choose(tables[0, 0], 0.0, False)
        for axis in range(3, -1, -1):
            cell, found[0, axis] = divmod(cell, shape[axis])
        for part in range(1, len(parents)):
            scale, angle, row, column = found[parents[part], :4]
            _, down, across = links[part, 1, scale * angles + angle]
            anchor, own = (row + down, column + across), taps[part]
            row, column = _stretch(
                turned[part, scale, angle], own[2:], anchor, scores, draws[part, 0], summing
            )
            layers = anchored[part, :, :, row, column]
            scale, angle = _stretch(
                layers, own[:2], (scale, angle), scores, draws[part, 1], summing
            )
            for link in range(links.shape[2]):
                y, x = row - links[part, 0, link, 1], column - links[part, 0, link, 2]
                fits = links[part, 0, link, 0] == scale * angles + angle
                scores[link] = 0.0 if summing else np.inf
                if fits and 0 <= y < height and 0 <= x < width:
                    belief = beliefs[part, scale, angle, y, x]
                    scores[link] = _times(factors[part, 0, link], belief, summing)
            link = _choose(scores[: links.shape[2]], draws[part, 2], summing)
            _, down, across = links[part, 0, link]
            for axis, value in enumerate((scale, angle, row - down, column - across, link)):
                found[part, axis] = value
    return poses
