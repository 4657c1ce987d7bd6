"""Silhouettes in a standard frame, so that rendered and segmented ones can be compared."""

import cv2
import numpy as np

from posewire.networks.crops import cut

SIZE = (20, 28)
ELEVATION = np.radians(10)  # of the camera that the model assumes


def seen(joints: np.ndarray, heading: np.ndarray) -> np.ndarray:
    """Body-frame joints (..., 17, 3), turned to `heading`, as x + iy in the picture, in metres."""
    ground = (joints[..., 0] + 1j * joints[..., 1]) * np.exp(1j * heading)[..., None]
    return ground.real - 1j * (joints[..., 2] * np.cos(ELEVATION) + ground.imag * np.sin(ELEVATION))


def standardised(mask: np.ndarray, window: np.ndarray, box: np.ndarray) -> np.ndarray:
    """`mask` covers `window`. The result spans the box's height, centred on the mask's weight."""
    cell, moments = window[2:] / mask.shape[::-1], cv2.moments(mask)
    middle = (moments["m10"] + mask.shape[1] / 2) / (moments["m00"] + 1)
    height = 1.05 * box[3]
    width = height * SIZE[0] / SIZE[1]
    region = np.array(
        [
            middle - width / cell[0] / 2,
            (box[1] - 0.025 * box[3] - window[1]) / cell[1] - 0.5,
            width / cell[0],
            height / cell[1],
        ]
    )
    return cut(
        np.pad(mask, 1), region + np.array([1, 1, 0, 0]), SIZE, replicate=True
    ).ravel() / np.float32(255)
