"""What is believed beforehand of the floor and the camera, and how quickly it changes."""

from typing import NamedTuple

import numpy as np

from posewire.geometry.standing import LOWER, NOD, SHARED_SIZE, SLOPE, TALLER, TRAVEL, TURN

_SLOPE_SIGMA, _SLOPE_LENGTH_M = np.radians(2.0), 60.0  # streets slope, and tilts are mismeasured
_HEIGHT_SIGMA = 0.01  # as a share of it
_GUESSED_HEIGHT_SIGMA = 0.25
_KERB_M = 0.1  # the people's floor may be a step above or below the camera's
_TALLER_SIGMA_M = 0.08  # between populations, and between ways of drawing a box
_NOD_SIGMA, _NOD_S = np.radians(0.4), 0.5
_TRAVEL_SIGMAS, _TRAVEL_S = (2.5, 0.4), 15.0  # forward and sideways, from a rover to a slow car
_TURN_SIGMA, _TURN_S = 0.2, 2.0
_UNKNOWN_SPEED = 3.0  # metres a second, for how soon the floor changes under a camera with no pose
_FORGETTING_S = 600.0
_NONE = 1e-5  # the sigma of what cannot be: a covariance must stay invertible

_FLAT_HEIGHT_M = 0.01
_FLOOR = slice(0, 3)


class Flat(NamedTuple):
    """That the floor is flat and as given, but for the error of the camera's own attitude."""

    log_odds: float
    sigma: float
    bump_m: float  # the unevenness under each person, with the error of their box's bottom


_SURVEYED = Flat(np.log(9), np.radians(0.05), 0.025)  # fitted to its floor, to about a pixel
_ODOMETRY = Flat(np.log(4), np.radians(0.25), 0.04)
_BY_HAND = Flat(0.0, np.radians(1.0), 0.04)


class Prior(NamedTuple):
    variances: np.ndarray
    per_second: np.ndarray  # the rate at which each is forgotten
    per_metre: np.ndarray  # of the camera's travel
    flat: Flat

    def kept(self, elapsed_s: float, travelled_m: float) -> np.ndarray:
        return np.exp(-self.per_second * elapsed_s - self.per_metre * travelled_m)


def prior(height_m: float, *, measured: bool, posed: bool, moves: bool) -> Prior:
    """`measured` says that the height was given, and `posed` that the camera's motion is."""
    sigmas, per_metre = np.full(SHARED_SIZE, _NONE), np.zeros(SHARED_SIZE)
    per_second = np.full(SHARED_SIZE, 1 / _FORGETTING_S)
    sigmas[SLOPE], sigmas[TALLER] = _SLOPE_SIGMA, _TALLER_SIGMA_M
    sigmas[LOWER] = np.hypot(
        height_m * (_HEIGHT_SIGMA if measured else _GUESSED_HEIGHT_SIGMA), _KERB_M
    )
    per_metre[SLOPE] = 1 / _SLOPE_LENGTH_M
    if moves:
        sigmas[NOD], per_second[NOD] = _NOD_SIGMA, 1 / _NOD_S
    if moves and not posed:
        sigmas[TRAVEL], per_second[TRAVEL] = _TRAVEL_SIGMAS, 1 / _TRAVEL_S
        sigmas[TURN], per_second[TURN] = _TURN_SIGMA, 1 / _TURN_S
        per_second[SLOPE] = _UNKNOWN_SPEED / _SLOPE_LENGTH_M
    flat = (_ODOMETRY if moves else _SURVEYED) if posed else _BY_HAND
    return Prior(sigmas**2, per_second, per_metre, flat)


def _log_density_at_zero(means: np.ndarray, covariances: np.ndarray) -> np.ndarray:
    """Of Gaussians, but for a constant."""
    distances = (means * np.linalg.solve(covariances, means[..., None])[..., 0]).sum(-1)
    return -(distances + np.linalg.slogdet(covariances)[1]) / 2


def perhaps_flat(
    shared: np.ndarray, covariance: np.ndarray, before: Prior
) -> tuple[np.ndarray, np.ndarray]:
    """The belief as it is if the floor is just as given, unless the people on it say otherwise.

    That floor is a narrow case of the prior, so its odds are the ratio of the posterior's density
    there to the prior's (Savage and Dickey).
    """
    narrow = np.diag(np.square([before.flat.sigma, before.flat.sigma, _FLAT_HEIGHT_M]))
    spreads = np.stack([covariance[_FLOOR, _FLOOR], np.diag(before.variances[_FLOOR])]) + narrow
    now, at_first = _log_density_at_zero(np.stack([shared[_FLOOR], np.zeros(3)]), spreads)
    chance = (1 + np.tanh((before.flat.log_odds + now - at_first) / 2)) / 2
    gain = np.linalg.solve(spreads[0], covariance[_FLOOR]).T
    change = -gain @ shared[_FLOOR]
    doubt = (1 - chance) * np.outer(change, change) - gain @ covariance[_FLOOR]
    return shared + chance * change, covariance + chance * doubt
