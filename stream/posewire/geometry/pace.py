"""Most people either stand or walk at much the same pace, which a Gaussian prior cannot say.

One camera tells well how fast someone crosses the picture, and poorly how fast they come nearer.
Knowing the usual speeds settles much of the rest.
"""

import numpy as np

from posewire.geometry.shared_filter import transposed
from posewire.geometry.standing import SPEED_SIGMA

WALKING_M_S, WALKING_SIGMA, STANDING_SIGMA = 1.3, 0.3, 0.03
STANDING, WALKING, OTHER = 0.25, 0.6, 0.15  # shares of people
RUNNING_SIGMA = 1.8  # holds back the others, since a random walk forgets that speed has a limit
LATELY_S, _SURER_LATELY = 1.0, 4.0  # a mean over this long has that many times the precision

_HEADINGS = np.linspace(0, 2 * np.pi, 16, endpoint=False)
_RING = WALKING_M_S * np.column_stack([np.cos(_HEADINGS), np.sin(_HEADINGS)])
_MEANS = np.vstack([np.zeros(2), _RING])
_VARIANCES = np.square([STANDING_SIGMA] + [WALKING_SIGMA] * len(_RING))
_SHARES = np.array([STANDING] + [WALKING / len(_RING)] * len(_RING))

# Each part of the mixture over the filter's own prior is again a Gaussian, times a constant.
_ROOM = SPEED_SIGMA**2 - _VARIANCES
_RATIO_MEANS = np.vstack([_MEANS * (SPEED_SIGMA**2 / _ROOM)[:, None], np.zeros(2)])
_RATIO_VARIANCES = np.append(_VARIANCES * SPEED_SIGMA**2 / _ROOM, RUNNING_SIGMA**2)
_LOG_SHARES = np.append(
    np.log(_SHARES * SPEED_SIGMA**4 / _ROOM) + (_MEANS**2).sum(1) / (2 * _ROOM),
    np.log(OTHER * RUNNING_SIGMA**2),
)


def likeliest(velocities: np.ndarray, covariances: np.ndarray, lately: np.ndarray) -> np.ndarray:
    """The filter's velocities (n, 2), as they are on average under the mixture for a prior.

    `lately` is each one's recent mean. One moment cannot tell a slow walk from standing; that can.
    """
    spreads, axes = np.linalg.eigh(covariances)
    gaps = (_RATIO_MEANS - velocities[:, None]) @ axes
    totals = spreads[:, None] + _RATIO_VARIANCES[:, None]
    scores = _LOG_SHARES - (gaps**2 / totals + np.log(totals)).sum(2) / 2
    scores[:, 0] -= _SURER_LATELY * ((lately[:, None] @ axes)[:, 0] ** 2 / spreads).sum(1) / 2
    weights = np.exp(scores - scores.max(1, keepdims=True))
    weights /= weights.sum(1, keepdims=True)
    changes = weights[:, None] @ (gaps * spreads[:, None] / totals)
    return velocities + (changes @ transposed(axes))[:, 0]
