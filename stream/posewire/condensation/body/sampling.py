"""The body filter's inner loops: drawing the particles, and weighing them by projection."""

import numpy as np

from posewire.condensation.body.bones import PAIRS
from posewire.core.compiled import kernel


@kernel
def advance(
    states: np.ndarray,
    drift: np.ndarray,
    diffusion: np.ndarray,
    means: np.ndarray,
    variances: np.ndarray,
    weights: np.ndarray,
    paces: np.ndarray,
    uniforms: np.ndarray,
    normals: np.ndarray,
    rows: np.ndarray,
) -> None:
    """Move `states` (pairs, n, 6) by a Gibbs step that leaves the regressor's mixture as it is.

    Each particle takes a Gaussian step, of mean `drift` (pairs, 6) and of the variance that
    `diffusion` (bones, paces) gives for its own pace. It is then drawn from the mixture, given
    that it lies such a step from there. So a slow particle stays in its own reading for as long
    as that has weight, and no reweighting is needed. Its twelve random numbers are the row of
    `normals` that `rows` gives it.
    """
    readings = means.shape[1]
    chances, heights = np.empty(readings), np.empty((diffusion.shape[1], readings))
    gains, steps = np.empty((diffusion.shape[1], readings, 6)), np.sqrt(diffusion)
    precisions, spreads = np.empty_like(gains), np.empty_like(gains)
    for pair in range(PAIRS):
        for pace in range(diffusion.shape[1]):
            for reading in range(readings):
                product = 1.0
                for axis in range(6):
                    own, step = (
                        variances[pair, reading, axis],
                        diffusion[2 * pair + axis // 3, pace],
                    )
                    precisions[pace, reading, axis] = 1 / (own + step)
                    gains[pace, reading, axis] = step / (own + step)
                    spreads[pace, reading, axis] = np.sqrt(own * step / (own + step))
                    product /= own + step
                heights[pace, reading] = np.log(weights[pair, reading] * np.sqrt(product) + 1e-300)
        for particle in range(states.shape[1]):
            pace, row, best = paces[pair, particle], rows[pair, particle], -np.inf
            for axis in range(6):
                wander = steps[2 * pair + axis // 3, pace] * normals[row, axis]
                states[pair, particle, axis] += drift[pair, axis] + wander
            for reading in range(readings):
                fit = heights[pace, reading]
                for axis in range(6):
                    apart = means[pair, reading, axis] - states[pair, particle, axis]
                    fit -= 0.5 * apart * apart * precisions[pace, reading, axis]
                chances[reading], best = fit, max(best, fit)
            total, chosen = 0.0, 0
            for reading in range(readings):
                total += np.exp(chances[reading] - best)
                chances[reading] = total
            while chosen < readings - 1 and chances[chosen] < uniforms[pair, particle] * total:
                chosen += 1
            for axis in range(6):
                apart = means[pair, chosen, axis] - states[pair, particle, axis]
                wander = spreads[pace, chosen, axis] * normals[row, 6 + axis]
                states[pair, particle, axis] += gains[pace, chosen, axis] * apart + wander


@kernel
def closeness(states: np.ndarray, targets: np.ndarray, precisions: np.ndarray) -> np.ndarray:
    """(pairs, n): the log of a Cauchy-like density of each bone round its target, for the two
    bones together. `targets` and `precisions` are (14, 3)."""
    fits = np.empty((PAIRS, states.shape[1]))
    for pair in range(PAIRS):
        for particle in range(states.shape[1]):
            product = 1.0
            for bone in range(2 * pair, 2 * pair + 2):
                squared = 0.0
                for axis in range(3):
                    apart = (
                        states[pair, particle, 3 * (bone - 2 * pair) + axis] - targets[bone, axis]
                    )
                    squared += apart * apart * precisions[bone, axis]
                product *= 1 + squared / 4
            fits[pair, particle] = -3 * np.log(product)
    return fits
