"""How far from the truth a joint's candidates are likely to be."""

import numpy as np

from posewire.core.compiled import kernel
from posewire.core.skeleton import JOINTS


@kernel
def error_features(modes: np.ndarray, visibility: np.ndarray, size: float) -> np.ndarray:
    """(17, 7): what predicts log(error / size), all from the marginal and the visibility."""
    features = np.zeros((JOINTS, 7))
    for joint in range(JOINTS):
        top, total, scatter = np.argmax(modes[joint, :, 3]), 0.0, 0.0
        for x, y, sigma, weight in modes[joint]:
            total += weight
            scatter += weight * (
                sigma**2 + ((x - modes[joint, top, 0]) ** 2 + (y - modes[joint, top, 1]) ** 2) / 2
            )
        features[joint, 0] = np.log(modes[joint, top, 2] / size)
        features[joint, 1] = 0.5 * np.log(scatter / total / size**2)
        features[joint, 2] = 1 - min(1.0, modes[joint, top, 3])
        features[joint, 3] = 1 - visibility[joint]
    shares = visibility[5:] + 0.05
    for column in range(3):  # a doubtful pose is doubtful all over
        features[:, 4 + column] = (features[5:, column] * shares).sum() / shares.sum()
    return features


@kernel
def calibrated_sigma(
    modes: np.ndarray, visibility: np.ndarray, size: float, slopes: np.ndarray, levels: np.ndarray
) -> np.ndarray:
    """Each joint's sigma, such that 95 % of errors on held-out stills lie within 2.45 of it."""
    features, sigma = error_features(modes, visibility, size), np.empty(JOINTS)
    for joint in range(JOINTS):
        fitted = size * np.exp(min(-0.7, levels[joint] + (features[joint] * slopes).sum()))
        sigma[joint] = max(fitted, modes[joint, 0, 2])
    return sigma
