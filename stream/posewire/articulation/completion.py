"""Where the joints that lie beyond the picture must be, given those within it."""

import numpy as np

from posewire.core import fitted
from posewire.core.compiled import kernel
from posewire.core.posture import stature
from posewire.core.skeleton import JOINTS

_UNSEEN = 0.45
_HIDDEN = 0.3  # how often a joint within the picture is not visible
_SEEN_NOISE = 0.015**2  # in statures


@kernel
def _move_beyond(
    modes: np.ndarray,
    visibility: np.ndarray,
    mean: np.ndarray,
    covariance: np.ndarray,
    box: np.ndarray,
    frame_size: tuple[int, int],
) -> None:
    seen, seen_count, limbs_seen = np.empty(JOINTS, np.bool_), 0, True
    for joint in range(JOINTS):
        seen[joint] = visibility[joint] > _UNSEEN
        seen_count, limbs_seen = seen_count + seen[joint], limbs_seen and (seen[joint] or joint < 5)
    if not 3 <= seen_count < JOINTS:
        return
    height = (0.0 if limbs_seen else stature(modes[:, 0], seen)) or max(box[2], box[3])
    guess, covariance = np.empty((JOINTS, 2)), covariance.copy()
    for joint in range(JOINTS):
        guess[joint, 0], guess[joint, 1] = height * mean[joint, 0], height * mean[joint, 1]
    for joint in range(JOINTS):  # condition on one joint at a time
        if not seen[joint]:
            continue
        column = covariance[joint].copy()
        dx, dy = modes[joint, 0, 0] - guess[joint, 0], modes[joint, 0, 1] - guess[joint, 1]
        for other in range(JOINTS):
            gain = column[other] / (column[joint] + _SEEN_NOISE)
            guess[other, 0] += gain * dx
            guess[other, 1] += gain * dy
            for third in range(JOINTS):
                covariance[other, third] -= gain * column[third]
    for joint in range(JOINTS):
        if seen[joint]:
            continue
        sigma, excess = height * np.sqrt(covariance[joint, joint]), -np.inf
        for axis in range(2):
            low = max(box[axis] - 0.1 * height, 0)
            high = min(box[axis] + box[axis + 2] + 0.1 * height, frame_size[axis])
            excess = max(excess, low - guess[joint, axis], guess[joint, axis] - high)
        # The chance that the pose alone gives it of lying beyond, weighed with the network's view.
        beyond = (1 - visibility[joint]) / (1 + np.exp(-1.7 * excess / sigma))
        if excess > 0 and beyond > visibility[joint] + _HIDDEN * (1 - visibility[joint] - beyond):
            for mode in range(modes.shape[1]):
                modes[joint, mode, 3] = mode == 0
            modes[joint, 0, 0], modes[joint, 0, 1] = guess[joint, 0], guess[joint, 1]
            modes[joint, 0, 2] = sigma


class Completion:
    """A Gaussian over poses of unit stature, conditioned on the joints that are seen."""

    def __init__(self, priors: str = "") -> None:
        model = fitted.section(fitted.load("priors", priors), "completion")
        self.mean, self._covariance = model["mean"], model["covariance"] + 4.0  # standing anywhere

    def __call__(
        self,
        modes: np.ndarray,
        visibility: np.ndarray,
        box: np.ndarray,
        frame_size: tuple[int, int],
    ) -> None:
        """Move each unseen joint that is likely to be outside the frame, or well outside the
        box."""
        _move_beyond(modes, visibility, self.mean, self._covariance, box, frame_size)
