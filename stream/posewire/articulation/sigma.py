"""How far from the truth a joint's candidates are likely to be."""

import numpy as np

from posewire.core.candidates import heaviest
from posewire.core.compiled import kernel
from posewire.core.skeleton import JOINTS


@kernel
def error_features(modes: np.ndarray, visibility: np.ndarray, size: float) -> np.ndarray:
    """(17, 7): what predicts log(error / size), all from the marginal and the visibility."""
    features, best = np.zeros((JOINTS, 7)), heaviest(modes)
    for joint in range(JOINTS):
        total = scatter = most = 0.0
        for mode in range(modes.shape[1]):
            dx, dy = modes[joint, mode, 0] - best[joint, 0], modes[joint, mode, 1] - best[joint, 1]
            weight = modes[joint, mode, 3]
            total, most = total + weight, max(most, weight)
            scatter += weight * (modes[joint, mode, 2] ** 2 + (dx * dx + dy * dy) / 2)
        features[joint, 0] = np.log(best[joint, 2] / size)
        features[joint, 1] = 0.5 * np.log(scatter / total / (size * size))
        features[joint, 2] = 1 - min(1.0, most)
        features[joint, 3] = 1 - visibility[joint]
    for column in range(3):  # a doubtful pose is doubtful all over
        total = shares = 0.0
        for joint in range(5, JOINTS):
            total += features[joint, column] * (visibility[joint] + 0.05)
            shares += visibility[joint] + 0.05
        for joint in range(JOINTS):
            features[joint, 4 + column] = total / shares
    return features


@kernel
def calibrated_sigma(
    modes: np.ndarray, visibility: np.ndarray, size: float, slopes: np.ndarray, levels: np.ndarray
) -> np.ndarray:
    """Each joint's sigma, such that 95 % of errors on held-out stills lie within 2.45 of it."""
    features, sigma = error_features(modes, visibility, size), np.empty(JOINTS)
    for joint in range(JOINTS):
        level = levels[joint]
        for column in range(len(slopes)):
            level += features[joint, column] * slopes[column]
        sigma[joint] = max(size * np.exp(min(-0.7, level)), modes[joint, 0, 2])
    return sigma
