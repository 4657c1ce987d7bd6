"""Most people either stand or walk at much the same pace, which a Gaussian prior cannot say.

One camera tells well how fast someone crosses the picture, and poorly how fast they come nearer.
Knowing the usual speeds settles much of the rest.
"""

import numpy as np

from posewire.geometry.shared_filter import transposed
from posewire.geometry.standing import SPEED_SIGMA

WALKING_M_S, WALKING_SIGMA, STANDING_SIGMA = 1.3, 0.3, 0.03
STANDING, WALKING, OTHER = 0.25, 0.6, 0.15  # shares of people; the rest keep the filter's prior
LATELY_S, _SURER_LATELY = 1.0, 4.0  # a mean over this long has that many times the precision

_HEADINGS = np.linspace(0, 2 * np.pi, 16, endpoint=False)
_RING = WALKING_M_S * np.column_stack([np.cos(_HEADINGS), np.sin(_HEADINGS)])
_MEANS = np.vstack([np.zeros(2), _RING])
_VARIANCES = np.square([STANDING_SIGMA] + [WALKING_SIGMA] * len(_RING))
_SHARES = np.array([STANDING] + [WALKING / len(_RING)] * len(_RING))

# Each part of the mixture over the filter's own prior is again a Gaussian, times a constant.
_ROOM = SPEED_SIGMA**2 - _VARIANCES
_RATIO_MEANS = _MEANS * (SPEED_SIGMA**2 / _ROOM)[:, None]
_RATIO_VARIANCES = _VARIANCES * SPEED_SIGMA**2 / _ROOM
_RATIO_SHARES = _SHARES * SPEED_SIGMA**4 / _ROOM * np.exp((_MEANS**2).sum(1) / (2 * _ROOM))


def likeliest(velocities: np.ndarray, covariances: np.ndarray, lately: np.ndarray) -> np.ndarray:
    """The filter's velocities (n, 2), as they are on average under the mixture for a prior.

    `lately` is each one's recent mean. One moment cannot tell a slow walk from standing; that can.
    """
    spreads, axes = np.linalg.eigh(covariances)
    gaps = (_RATIO_MEANS - velocities[:, None]) @ axes
    totals = spreads[:, None] + _RATIO_VARIANCES[:, None]
    weights = _RATIO_SHARES * np.exp(-(gaps**2 / totals).sum(2) / 2) / np.sqrt(totals.prod(2))
    drifted = ((lately[:, None] @ axes)[:, 0] ** 2 / spreads).sum(1)
    weights[:, 0] *= np.exp(-_SURER_LATELY * drifted / 2)
    weights /= weights.sum(1, keepdims=True) + OTHER
    changes = weights[:, None] @ (gaps * spreads[:, None] / totals)
    return velocities + (changes @ transposed(axes))[:, 0]
