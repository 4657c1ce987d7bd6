"""The model of people who stand and walk on a floor that is only roughly known.

A person's state is a position, a velocity, a stature, and the floor's rise just beneath them. What
everyone shares is the floor's slope and height, the error of the usual stature, the camera's nod,
and, if no pose gives them, the camera's own velocity and rate of turn.
"""

from typing import NamedTuple

import numpy as np

from posewire.geometry.sightlines import BEARING, HEAD, Sightlines

PLACE, VELOCITY, STATURE, BUMP, PERSON_SIZE = slice(0, 2), slice(2, 4), 4, 5, 6
SLOPE, LOWER, TALLER, NOD, TRAVEL, TURN, SHARED_SIZE = slice(0, 2), 2, 3, 4, slice(5, 7), 7, 8
WHEREABOUTS, PROPORTION = slice(0, 2), slice(2, 3)  # of what `unmixing` gives
# Which parts of each state a person's motion may teach.
OF_MOTION = np.arange(PERSON_SIZE) < STATURE, np.arange(SHARED_SIZE) >= NOD

STATURE_M, STATURE_SIGMA_M = 1.7, 0.09  # of adults, in shoes
ODD_STATURE_SIGMA_M = 0.4  # of a child, or of someone who sits or stoops
SPEED_SIGMA = 0.9  # metres a second, along each axis
ACCELERATION = 0.4  # what a velocity wanders by in a second
BUMP_LENGTH_M = 4.0
TOES_M = 0.07  # a box ends at the nearer foot, and not at the point beneath the body
NEAREST_M, FURTHEST_M = 0.3, 200.0
_POSTURE_M = 0.005  # what a stature wanders by in a second
_ODD_SIGMAS = 2.5  # about where one odd person in ten is the likelier


class Station(NamedTuple):
    """The camera, in the frame that people are filtered in."""

    place: np.ndarray  # x and y
    heading: float
    height_m: float


def expected(
    people: np.ndarray, shared: np.ndarray, station: Station
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each person's three angles, and their Jacobians by the person and by what is shared."""
    offset = people[:, PLACE] - station.place
    reach = np.maximum(np.hypot(*offset.T), NEAREST_M)[:, None]
    outwards, bearing = offset / reach, np.arctan2(offset[:, 1], offset[:, 0])
    floor = offset @ shared[SLOPE] + people[:, BUMP] - station.height_m - shared[LOWER]
    rise = np.column_stack([floor, floor + people[:, STATURE] + shared[TALLER]])
    run = reach - (TOES_M, 0)
    by_rise, by_run = run / (run**2 + rise**2), -rise / (run**2 + rise**2)
    nodding = np.cos(bearing - station.heading)[:, None]
    angles = np.column_stack([bearing, np.arctan2(rise, run) + shared[NOD] * nodding])

    by_person = np.zeros((len(people), 3, PERSON_SIZE))
    by_person[:, BEARING, PLACE] = outwards[:, ::-1] * (-1, 1) / reach
    by_person[:, 1:, PLACE] = (
        by_run[..., None] * outwards[:, None] + by_rise[..., None] * shared[SLOPE]
    )
    by_person[:, 1:, BUMP], by_person[:, HEAD, STATURE] = by_rise, by_rise[:, 1]
    by_shared = np.zeros((len(people), 3, SHARED_SIZE))
    by_shared[:, 1:, SLOPE] = by_rise[..., None] * offset[:, None]
    by_shared[:, 1:, LOWER], by_shared[:, HEAD, TALLER] = -by_rise, by_rise[:, 1]
    by_shared[:, 1:, NOD] = nodding
    return angles, by_person, by_shared


def newcomers(
    seen: Sightlines, shared: np.ndarray, covariance: np.ndarray, station: Station, bump_m: float
) -> tuple[np.ndarray, np.ndarray]:
    """States to linearise at, and their prior variances. Size gives one range, and feet another."""
    bearing = seen.angles[:, BEARING]
    outwards = np.column_stack([np.cos(bearing), np.sin(bearing)])
    feet, head = np.tan(seen.angles[:, 1:] - shared[NOD]).T
    feet_noise, head_noise = (seen.sigmas[:, 1:] / np.cos(seen.angles[:, 1:]) ** 2).T ** 2
    stature, drop = (STATURE_M + shared[TALLER], max(station.height_m + shared[LOWER], 0.05))

    # Both as the inverse of the range, in which the errors are near to Gaussian.
    by_feet = (outwards @ shared[SLOPE] - feet) / drop
    tilt = ((outwards @ covariance[SLOPE, SLOPE]) * outwards).sum(1) + covariance[NOD, NOD]
    by_feet /= np.maximum(1 + TOES_M * by_feet, 1)
    by_size = (head - feet) / (stature + drop * TOES_M * np.clip(by_feet, 0, 1))
    level = by_feet**2 * (bump_m**2 + covariance[LOWER, LOWER])
    feet_variance = (feet_noise + tilt + level) / drop**2
    edges = (feet_noise + head_noise) / stature**2
    usual = edges + (by_size / stature) ** 2 * (STATURE_SIGMA_M**2 + covariance[TALLER, TALLER])
    odd = (by_feet - by_size) ** 2 > _ODD_SIGMAS**2 * (feet_variance + usual)
    size_variance = usual + odd * (by_size / stature * ODD_STATURE_SIGMA_M) ** 2
    nearness = by_size + (by_feet - by_size) * size_variance / (size_variance + feet_variance)
    reach = 1 / nearness.clip(1 / FURTHEST_M, 1 / NEAREST_M)

    means, sigmas = np.zeros((2, len(reach), PERSON_SIZE))
    means[:, PLACE], means[:, STATURE] = station.place + reach[:, None] * outwards, STATURE_M
    sigmas[:, PLACE], sigmas[:, VELOCITY] = reach[:, None], SPEED_SIGMA
    sigmas[:, BUMP] = bump_m
    sigmas[:, STATURE] = np.where(odd, ODD_STATURE_SIGMA_M, STATURE_SIGMA_M)
    return means, sigmas**2


def unmixing(by_person: np.ndarray, sigmas: np.ndarray) -> np.ndarray:
    """(n, 3, 3): from the angles to a bearing, a range and a proportion, each with noise of 1.

    The proportion of the body that is below the horizon does not change with the range. Only it may
    tell of statures and the floor: a smaller scene makes every path smoother, so a filter that
    judged the scale by people's motion would shrink it, more and more surely.
    """
    across = by_person[:, BEARING, 1::-1] * (1, -1)
    feet, head = ((by_person[:, 1:, PLACE] * across[:, None]).sum(2) / sigmas[:, 1:]).T
    angle = np.arctan2(head, feet)
    matrices = np.zeros((len(sigmas), 3, 3))
    matrices[:, 0, 0], matrices[:, 1, 1], matrices[:, 1, 2] = 1, np.cos(angle), np.sin(angle)
    matrices[:, 2, 1], matrices[:, 2, 2] = -matrices[:, 1, 2], matrices[:, 1, 1]
    return matrices / sigmas[:, None]


def apparent_velocity(people: np.ndarray, shared: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Less the camera's own travel and turn; and the Jacobian by those."""
    by_shared = np.zeros((len(people), 2, SHARED_SIZE))
    by_shared[:, :, TRAVEL], by_shared[:, :, TURN] = -np.eye(2), people[:, 1::-1] * (1, -1)
    return people[:, VELOCITY] + by_shared @ shared, by_shared


def stepped(
    people: np.ndarray, shared: np.ndarray, elapsed_s: float, bump_m: float, *, carried: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The next states, their Jacobians, and the noise. A `carried` frame moves with the camera."""
    count, t = len(people), elapsed_s
    kept = np.exp(-t * np.hypot(*people[:, VELOCITY].T) / BUMP_LENGTH_M)
    by_person = np.tile(np.eye(PERSON_SIZE), (count, 1, 1))
    by_person[:, PLACE, VELOCITY], by_person[:, BUMP, BUMP] = t * np.eye(2), kept
    by_shared = np.zeros((count, PERSON_SIZE, SHARED_SIZE))
    if carried:
        cos, sin = np.cos(t * shared[TURN]), np.sin(t * shared[TURN])
        by_person[:, PLACE, PLACE] = by_person[:, VELOCITY, VELOCITY] = [[cos, sin], [-sin, cos]]
        by_shared[:, PLACE] = t * apparent_velocity(people, shared)[1]
    means = (by_person @ people[..., None])[..., 0]
    means[:, PLACE] -= carried * t * shared[TRAVEL]

    noise = np.zeros((count, PERSON_SIZE, PERSON_SIZE))
    wander = ACCELERATION**2 * np.array([[t**3 / 3, t**2 / 2], [t**2 / 2, t]])
    noise[:, 0:4:2, 0:4:2] = noise[:, 1:4:2, 1:4:2] = wander
    noise[:, STATURE, STATURE] = _POSTURE_M**2 * t
    noise[:, BUMP, BUMP] = bump_m**2 * (1 - kept**2)
    return means, by_person, by_shared, noise
