"""Films poses with the cameras that users have, and adds the 2D networks' errors."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from posewire.condensation.body.bones import (
    BROW,
    BUILD_SIGMA,
    GAZE,
    equally_tall,
    joints_of,
    lengths_of,
    unit,
)
from posewire.condensation.body.sight import UNKNOWN
from posewire.core.skeleton import EARS, JOINTS, MIRRORED, SHOULDERS
from tools.body.noise import ORDERS, Noise

_CUT_OFF = 0.25  # the share of shots that lose the legs, or more, to a desk or the frame's edge
_LEFT, _RIGHT = slice(SHOULDERS[0], None, 2), slice(SHOULDERS[1], None, 2)


class Persistence(NamedTuple):
    """How long an error lasts. Stills cannot say, so these are assumptions."""

    changes_s: float = 0.4  # the time in which one error gives way to another
    permanent: float = 0.3  # the share of the variance that stays for the whole shot


class Film(NamedTuple):
    """Each field begins (shots, frames), or (shots,). Axes are the camera's right, away and up."""

    rays: np.ndarray  # (17, 2) as measured: right and down, over away
    sigma: np.ndarray  # (17,) in the same units, or UNKNOWN
    bones: np.ndarray  # (14, 3) the truth, in metres
    in_view: np.ndarray  # (17,)
    up: np.ndarray  # (3,) a shot


def _cameras(count: int, rng: np.random.Generator) -> np.ndarray:
    """World to camera. Most are about level; some are on the floor, and some on a ceiling."""
    usual = rng.random(count) < 0.8
    tilt = np.where(usual, rng.normal(6, 10, count), rng.uniform(-25, 60, count))
    angles = np.column_stack([rng.uniform(0, 360, count), tilt, rng.normal(0, 4, count)])
    return Rotation.from_euler("zxy", angles, degrees=True).as_matrix()


def _in_view(joints: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A straight edge hides the bottom of some people, and a side of a few."""
    count = len(joints)
    kind, angle = rng.random(count), rng.uniform(0, 2 * np.pi, count)
    angle[kind < _CUT_OFF] = 0
    along = np.cos(angle)[:, None, None] * joints[..., 2]
    along += np.sin(angle)[:, None, None] * joints[..., 0]
    usual = along.mean(1)
    kept = np.where(kind < _CUT_OFF, usual[:, :7].min(1) - 0.05, np.median(usual, 1) - 0.05)
    edge = usual.min(1) + rng.uniform(0, 1, count) ** 0.7 * (kept - usual.min(1))
    return (along > edge[:, None, None]) | (kind > _CUT_OFF + 0.05)[:, None, None]


def _face_seen(bones: np.ndarray, swapped: np.ndarray, chance: np.ndarray) -> np.ndarray:
    """A network that takes a back for a front sees a face on it."""
    forward, left = unit(bones[..., GAZE, :])[..., 1], unit(bones[..., BROW, :])[..., 1]
    forward = np.where(swapped, -forward, forward)
    away = np.stack([forward, forward + 0.4 * left, forward - 0.4 * left, left, -left], -1)
    return away + 0.3 * chance < np.where(np.arange(5) < EARS[0], 0.5, 0.7)


def film(
    poses: np.ndarray,
    step_s: float,
    noise: Noise,
    levels: np.ndarray,
    persistence: Persistence,
    rng: np.random.Generator,
) -> Film:
    """`poses` is (shots, frames, 14, 3). `levels` scales each shot's errors."""
    shots, frames = poses.shape[:2]
    changes = np.arange(frames) * step_s / persistence.changes_s + rng.uniform(0, 2)

    def held(draw: Callable[[tuple[int, int]], np.ndarray], period: int = 1) -> np.ndarray:
        turns = (changes / period).astype(int)
        return draw((shots, turns[-1] + 1))[:, turns]

    def rows(shape: tuple[int, int]) -> np.ndarray:
        return rng.integers(len(noise.sigma), size=shape)

    def errors(count: int) -> np.ndarray:
        spin = np.exp(2j * np.pi * rng.random((shots, count, 1), np.float32))
        blur = rng.standard_normal((shots, count, 2 * JOINTS), np.float32).view(np.complex64)
        return noise.errors[rows((shots, count))] * spin + 0.1 * blur

    cameras = _cameras(shots, rng)
    builds = equally_tall(rng.normal(0, BUILD_SIGMA, (shots, len(BUILD_SIGMA))))
    bones = (poses * lengths_of(builds)[:, None, :, None]) @ cameras.transpose(0, 2, 1)[:, None]
    joints = joints_of(bones)
    in_view = _in_view(joints, rng)
    shares = in_view / np.maximum(1, in_view.sum((1, 2), keepdims=True))
    joints -= np.einsum("sfj,sfjd->sd", shares, joints)[:, None, None]
    reach = (np.linalg.norm(joints, axis=3) * in_view).max((1, 2)).clip(0.25)
    depths = joints[..., 1] + (reach * np.exp(rng.uniform(0.7, 2.6, shots)))[:, None, None]
    points = (joints[..., 0] - 1j * joints[..., 2]) / np.maximum(depths, 0.1)
    shown = points * in_view
    size = np.maximum(np.ptp(shown.real, axis=2), np.ptp(shown.imag, axis=2))

    # A quieter network makes fewer blunders too.
    blunders = held(rng.random, 2) < levels[:, None]
    order = noise.order[held(rows, 2)] * blunders
    alike = held(rows)
    sigma, on_twin = noise.sigma[alike], noise.on_twin[alike] & blunders[..., None]
    # The side that is further from the camera tends to be the worse.
    worse_left = (sigma[..., _LEFT].clip(0, 0.2) - sigma[..., _RIGHT].clip(0, 0.2)).sum(2) > 0
    further_left = (joints[..., _LEFT, 1] - joints[..., _RIGHT, 1]).mean(2)
    further_left += held(lambda shape: rng.normal(0, 0.25, shape))
    sides = ORDERS[2 * (worse_left != (further_left > 0))]
    sigma, on_twin = (np.take_along_axis(each, sides, 2) for each in (sigma, on_twin))
    usable = in_view & np.isfinite(sigma)
    chance = held(lambda shape: rng.standard_normal((*shape, 5)), 2)
    usable[..., :5] &= _face_seen(bones, order == 2, chance)
    sigma = sigma.clip(0, 0.5) * (levels[:, None] * size)[..., None]
    sigma *= np.exp(0.15 * rng.standard_normal((shots, 1, JOINTS)))

    # One error fades into the next, at a constant variance.
    turn, fade = changes.astype(int), np.exp(0.5j * np.pi * (changes % 1))[:, None]
    passing = errors(turn[-1] + 2)
    passing = passing[:, turn] * fade.real + passing[:, turn + 1] * fade.imag
    error = (
        np.sqrt(persistence.permanent) * errors(1) + np.sqrt(1 - persistence.permanent) * passing
    )
    points = np.where(on_twin & in_view[..., MIRRORED], points[..., MIRRORED], points)
    points = np.take_along_axis(points + sigma * error, ORDERS[order], 2)
    sigma = np.take_along_axis(np.where(usable, sigma, UNKNOWN), ORDERS[order], 2)
    rays = np.stack([points.real, points.imag], 3)
    return Film(rays, sigma, bones, in_view, cameras[:, :, 2])
