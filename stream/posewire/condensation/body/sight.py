"""A person's joints as a camera would see them that was turned to look straight at them.

That takes away where they are in the picture, and the lens. Axes are right, away and up.
"""

from typing import NamedTuple

import numpy as np

from posewire.condensation.body.bones import TO_BONES, TO_JOINTS
from posewire.core.camera import Calibration
from posewire.core.compiled import kernel
from posewire.core.poses import Person
from posewire.core.skeleton import JOINTS, SHOULDERS

FEATURES = 4 * JOINTS + 1  # x, z, log sigma and whether it counts, for each joint; then their size
UNKNOWN = 1e4  # the sigma of a joint that says nothing
_FACE = SHOULDERS[0]  # joints before this one
_FACE_WEIGHT = 0.3  # five points close together
_LEAST_CONFIDENCE, _FEWEST_JOINTS = 0.12, 3
_WIDEST = 10.0  # the tangent of the widest ray
_NEAREST_M = 0.3
_ENDS = TO_BONES**2
_TO_DEPTHS = TO_JOINTS - TO_JOINTS.mean(0)  # from the middle of the body
_HIDDEN = 1.5  # how much further off a joint is than its sigma says, when it is not seen


class Sight(NamedTuple):
    features: np.ndarray  # (FEATURES,) for the regressor
    axes: np.ndarray  # (3, 3): the turned camera's, as rows, along the real one's
    points: np.ndarray  # (17, 3): right over away, up over away, and their sigma


def usable_sigma(person: Person) -> np.ndarray:
    """Each joint's sigma in pixels; UNKNOWN where it is a guess, which the body makes better."""
    seen = np.array([state == "seen" for state in person.state])
    usable = person.joints[:, 2] > _LEAST_CONFIDENCE
    usable[:_FACE] &= seen[:_FACE]
    return np.where(usable, np.where(seen, person.sigma, _HIDDEN * person.sigma), UNKNOWN)


@kernel
def look_at(rays: np.ndarray, sigma: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The fields of a Sight, for many people. `rays` is (n, 17, 2): right and down, over away.
    `sigma` is in the same units; at 1 or more, the joint is ignored."""
    count = len(rays)
    features, axes = np.zeros((count, FEATURES), np.float32), np.zeros((count, 3, 3))
    points, weights = np.zeros((count, JOINTS, 3)), np.zeros(JOINTS)
    for person in range(count):
        total, x, z, usable = 0.0, 0.0, 0.0, 0
        for joint in range(JOINTS):
            counts = sigma[person, joint] < 1
            weights[joint] = (_FACE_WEIGHT if joint < _FACE else 1.0) if counts else 1e-9
            total, usable = total + weights[joint], usable + counts
            x += weights[joint] * rays[person, joint, 0]
            z -= weights[joint] * rays[person, joint, 1]
        x, z = x / total, z / total
        level, length = np.sqrt(1 + x * x), np.sqrt(1 + x * x + z * z)
        turn = axes[person]
        turn[0, 0], turn[0, 1] = 1 / level, -x / level
        turn[1, 0], turn[1, 1], turn[1, 2] = x / length, 1 / length, z / length
        turn[2, 0], turn[2, 1] = -x * z / (level * length), -z / (level * length)
        turn[2, 2] = level / length
        size, own = 1e-12, points[person]
        for joint in range(JOINTS):
            right, up = rays[person, joint, 0], -rays[person, joint, 1]
            away = max(0.1, turn[1, 0] * right + turn[1, 1] + turn[1, 2] * up)
            own[joint, 0] = (turn[0, 0] * right + turn[0, 1]) / away
            own[joint, 1] = (turn[2, 0] * right + turn[2, 1] + turn[2, 2] * up) / away
            own[joint, 2] = UNKNOWN
            size += weights[joint] * (own[joint, 0] ** 2 + own[joint, 1] ** 2) / total
        size = np.sqrt(size)
        features[person, -1] = 4 * min(size, 0.5)
        for joint in range(JOINTS):
            if usable >= _FEWEST_JOINTS and sigma[person, joint] < 1:
                own[joint, 2] = sigma[person, joint] / (level * length)
                features[person, 4 * joint] = 2 * own[joint, 0] / size
                features[person, 4 * joint + 1] = 2 * own[joint, 1] / size
                doubt = np.log(min(max(own[joint, 2] / size, 0.01), 2.0))
                features[person, 4 * joint + 2] = 0.5 * doubt + 1
                features[person, 4 * joint + 3] = 0.5
    return features, axes, points


def sight_of(rays: np.ndarray, sigma: np.ndarray) -> Sight:
    features, axes, points = look_at(np.ascontiguousarray(rays[None], float), sigma[None])
    return Sight(features[0], axes[0], points[0])


def sight_of_person(person: Person, calibration: Calibration, size: tuple[int, int]) -> Sight:
    # A lens model means nothing beyond the picture, and joints out there are not used.
    rays = calibration.rays(person.joints[:, :2].clip(-1, size), size)
    focal_px = calibration.matrix[0] * size[0] / (calibration.size or size)[0]
    sigma = usable_sigma(person)
    return sight_of(
        rays.clip(-_WIDEST, _WIDEST), np.where(sigma < UNKNOWN, sigma / focal_px, sigma)
    )


def across_the_picture(
    sight: Sight, directions: np.ndarray, lengths: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each bone's right and up as the 2D joints have them, in its own lengths; and their variance.

    The person's distance, and each joint's depth for the perspective, come from `directions`.
    """
    bones, points = lengths[:, None] * directions, sight.points[:, :2]
    depths = _TO_DEPTHS @ bones[:, 1:2]
    seen, perspective = TO_BONES @ points, TO_BONES @ (points * depths)
    variance = _ENDS @ sight.points[:, 2] ** 2 + 1e-8
    weighted = seen / variance[:, None]
    distance = np.vdot(weighted, bones[:, ::2] - perspective) / (np.vdot(weighted, seen) + 1e-30)
    distance = max(distance, _NEAREST_M)
    return (distance * seen + perspective) / lengths[:, None], variance * (distance / lengths) ** 2
