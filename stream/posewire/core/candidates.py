"""A joint's candidates are rows of x, y, sigma and weight."""

import numpy as np

from posewire.core.compiled import kernel


@kernel
def heaviest(modes: np.ndarray) -> np.ndarray:
    """(17, 3): x, y and sigma of each joint's likeliest candidate."""
    best = np.empty((len(modes), 3))
    for joint in range(len(modes)):
        top = 0
        for mode in range(1, modes.shape[1]):
            top = mode if modes[joint, mode, 3] > modes[joint, top, 3] else top
        for field in range(3):
            best[joint, field] = modes[joint, top, field]
    return best
