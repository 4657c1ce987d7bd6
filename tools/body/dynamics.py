"""How fast each bone turns, and how far each joint folds."""

import numpy as np

from posewire.condensation.body.bones import unit
from posewire.condensation.body.filter import PACE_SHARES
from tools.body.motions import RATE_HZ, Motions, mirrored

_RARE = 0.001  # the share of poses beyond a limit: marker glitches


def fit_dynamics(motions: Motions) -> dict[str, np.ndarray]:
    """From the trials that were not interpolated, since the others are too smooth."""
    motions = motions.where(motions.measured)
    bones = unit(np.stack([motions.bones, mirrored(motions.bones)], 1))
    velocities = RATE_HZ * np.diff(bones, axis=0)[np.diff(motions.trial) == 0]
    # A direction turns along two axes.
    squares = np.sort((velocities**2).sum(3).reshape(-1, bones.shape[2]) / 2, 0)
    paces = np.split(squares, (len(squares) * PACE_SHARES.cumsum()[:-1]).astype(int))
    return {"speeds": np.sqrt([pace.mean(0, float) for pace in paces]).T.copy()}


def fit_limits(motions: Motions) -> dict[str, np.ndarray]:
    bones = unit(np.concatenate([motions.bones, mirrored(motions.bones)]))
    cosines = (bones[:, ::2] * bones[:, 1::2]).sum(2, float)
    least, greatest = np.quantile(cosines, [_RARE, 1 - _RARE], axis=0)
    # A joint that comes close to straight can be straight.
    return {"cosines": np.column_stack([least, np.where(greatest > 0.9, 1, greatest)])}
