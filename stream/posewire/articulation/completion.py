"""Where the joints that lie beyond the picture must be, given those within it."""

import numpy as np

from posewire.core import fitted
from posewire.core.compiled import kernel
from posewire.core.skeleton import JOINTS, stature

_UNSEEN = 0.45
_HIDDEN = 0.3  # how often a joint within the picture is not visible
_SEEN_NOISE = 0.015**2  # in statures


@kernel
def _move_beyond(
    modes: np.ndarray,
    visibility: np.ndarray,
    mean: np.ndarray,
    covariance: np.ndarray,
    height: float,
    box: np.ndarray,
    frame_size: tuple[int, int],
) -> None:
    guess, covariance = height * mean, covariance.copy()
    for joint in np.flatnonzero(visibility > _UNSEEN):  # condition on one joint at a time
        column, surprise = covariance[joint].copy(), modes[joint, 0, :2] - guess[joint]
        for other in range(JOINTS):
            gain = column[other] / (column[joint] + _SEEN_NOISE)
            guess[other, 0] += gain * surprise[0]
            guess[other, 1] += gain * surprise[1]
            for third in range(JOINTS):
                covariance[other, third] -= gain * column[third]
    for joint in np.flatnonzero(visibility <= _UNSEEN):
        sigma, excess = height * np.sqrt(covariance[joint, joint]), -np.inf
        for axis in range(2):
            low = max(box[axis] - 0.1 * height, 0)
            high = min(box[axis] + box[axis + 2] + 0.1 * height, frame_size[axis])
            excess = max(excess, low - guess[joint, axis], guess[joint, axis] - high)
        # The chance that the pose alone gives it of lying beyond, weighed with the network's view.
        beyond = (1 - visibility[joint]) / (1 + np.exp(-1.7 * excess / sigma))
        if excess > 0 and beyond > visibility[joint] + _HIDDEN * (1 - visibility[joint] - beyond):
            modes[joint, :, 3] = 0
            for field, value in enumerate((guess[joint, 0], guess[joint, 1], sigma, 1.0)):
                modes[joint, 0, field] = value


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
        seen = visibility > _UNSEEN
        if np.count_nonzero(seen) >= 3:
            height = stature(modes[:, 0, :2], seen) if not seen[5:].all() else 0.0
            _move_beyond(
                modes,
                visibility,
                self.mean,
                self._covariance,
                height or max(box.tolist()[2:]),
                box,
                frame_size,
            )
