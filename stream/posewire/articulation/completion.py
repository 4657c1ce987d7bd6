"""Where the joints that lie beyond the picture must be, given those within it."""

import numpy as np

from posewire import fitted
from posewire.skeleton import JOINTS, stature

_UNSEEN = 0.45
_HIDDEN = 0.3  # how often a joint within the picture is not visible
_SEEN_NOISE = 0.015**2  # in statures


class Completion:
    """A Gaussian over poses of unit stature, conditioned on the joints that are seen."""

    def __init__(self, priors: str = "") -> None:
        model = fitted.section(fitted.load("priors", priors), "completion")
        self.mean, self._covariance = (
            model["mean"],
            model["covariance"] + 4.0,
        )  # they may stand anywhere

    def __call__(
        self,
        modes: np.ndarray,
        visibility: np.ndarray,
        box: np.ndarray,
        frame_size: tuple[int, int],
    ) -> None:
        """Move each unseen joint that is likely to be outside the frame, or well outside the box."""
        seen = visibility > _UNSEEN
        if seen.all() or seen.sum() < 3:
            return
        joints = modes[:, 0, :2]
        height = stature(joints, seen) or 2 * box[2]
        cross = self._covariance[:, seen]
        gain = np.linalg.solve(cross[seen] + _SEEN_NOISE * np.eye(cross.shape[1]), cross.T).T
        guess = height * self.mean + gain @ (joints - height * self.mean)[seen]
        sigma = height * np.sqrt(self._covariance.diagonal() - (gain * cross).sum(1))
        low, high = (
            np.maximum(box[:2] - 0.1 * height, 0),
            np.minimum(box[:2] + box[2:] + 0.1 * height, frame_size),
        )
        # The chance that the pose alone gives it of lying beyond, weighed with the network's view.
        excess = np.maximum(low - guess, guess - high).max(1)
        unlikely = (1 - visibility) / (1 + np.exp((-1.7 * excess / sigma).clip(-30, 30)))
        beyond = (
            ~seen & (excess > 0) & (unlikely > visibility + _HIDDEN * (1 - visibility - unlikely))
        )
        modes[beyond] = 0
        modes[beyond, 0] = np.column_stack([guess, sigma, np.ones(JOINTS)])[beyond]
