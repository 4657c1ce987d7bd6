"""Simulated streets: people on a sloping floor, as noisy boxes from a camera that moves."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from posewire.core.boxes import clipped
from posewire.core.camera import Calibration, CameraPose, FrameInfo
from posewire.core.messages import Frame, Track
from posewire.geometry import rigid
from posewire.geometry.ground import GroundTracker
from posewire.settings import GroundPlane

SIZE = (640, 480)
LENS = Calibration.of_view(65, SIZE)
NO_PIXELS = np.empty((SIZE[1], SIZE[0], 0), np.uint8)
# The outline of someone 1 m tall: a ring round the shoes, one round the shoulders, and the crown.
_RING = np.column_stack([np.cos(np.arange(12) * np.pi / 6), np.sin(np.arange(12) * np.pi / 6)])
_BODY = np.vstack([np.c_[0.085 * _RING, [0] * 12], np.c_[0.16 * _RING, [0.6] * 12], [0, 0, 1]])


def box_of(feet: np.ndarray, stature_m: float, pose: np.ndarray) -> np.ndarray | None:
    """Of someone who stands at `feet` in the world; None if they are behind the camera."""
    seen = (feet + stature_m * _BODY - pose[:3, 3]) @ pose[:3, :3]
    if seen[:, 2].min() < 0.3:
        return None
    pixels = seen[:, :2] / seen[:, 2:] * LENS.matrix[0] + (LENS.matrix[2], LENS.matrix[5])
    return np.concatenate([pixels.min(0), np.ptp(pixels, axis=0)])


def track_of(identity: int, box: np.ndarray, *, looked: bool = True, stint: int = 0) -> Track:
    box = clipped(box, SIZE)
    measured = box if looked else None
    return Track(id=identity, box=box, velocity=np.zeros(2), measured=measured, stint=stint)


def frame_at(time_s: float, pose: np.ndarray | None = None, world: str = "world") -> Frame:
    info = FrameInfo(calibration=LENS, pose=None if pose is None else CameraPose.of(pose, world))
    return Frame(0, round(time_s * 1e9), NO_PIXELS, info)


class Moment(NamedTuple):
    time_s: float
    pose: np.ndarray  # as odometry gives it: without the nod
    people: list[Track]
    world: np.ndarray  # (people, 4): true position and velocity
    ground: np.ndarray  # the same, as seen from the camera


@dataclass(frozen=True)
class Street:
    height_m: float = 1.2
    tilt_deg: float = 0.0
    roll_deg: float = 0.0
    speed_m_s: float = 1.0
    yaw_rad_s: float = 0.15  # at most, as it weaves
    slope_deg: float = 1.5  # of the floor along each axis, as a sigma
    nod_deg: float = 0.4
    people: int = 6
    children: float = 0.1
    ranges_m: tuple[float, float] = (4, 20)
    fps: float = 15.0
    box_noise: float = 0.02  # of each edge, as a share of the height

    def moments(self, seconds: float, seed: int) -> Iterator[Moment]:
        rng, step = np.random.default_rng(seed), 1 / self.fps
        slope, taller = rng.normal(0, np.radians(self.slope_deg), 2), rng.normal(0, 0.03)
        place, yaw, nod, last_id = np.zeros(2), 0.0, 0.0, 0
        walkers: dict[int, tuple[np.ndarray, float, np.ndarray]] = {}
        for time_s in np.arange(0, seconds, step):
            turning = self.yaw_rad_s * np.cos(0.7 * time_s)
            travel = self.speed_m_s * np.array([np.cos(yaw), np.sin(yaw)])
            place, yaw = place + step * travel, yaw + step * turning
            nod = _wandered(rng, nod, np.radians(self.nod_deg), step / 0.4)
            position = (*place, slope @ place + self.height_m)
            roll, tilt = np.radians([self.roll_deg, self.tilt_deg])
            true_pose = rigid.mounted(position, roll, tilt + nod, yaw)
            while len(walkers) < self.people:
                last_id += 1
                walkers[last_id] = self._newcomer(rng, place, yaw, taller)
            people, truths = [], []
            for identity, (state, stature_m, errors) in list(walkers.items()):
                state[2:] += rng.normal(0, 0.3 * np.sqrt(step), 2) * state[2:].any()
                state[2:] /= max(1, np.hypot(*state[2:]) / 1.8)
                state[:2] += step * state[2:]
                errors[:] = _wandered(rng, errors, self.box_noise, step / 0.15)
                box = box_of(np.append(state[:2], slope @ state[:2]), stature_m, true_pose)
                if box is None or box[3] < 25 or clipped(box, SIZE)[2:].prod() < box[2:].prod() / 2:
                    del walkers[identity]
                    continue
                across, top, bottom = errors * box[3]
                people.append(track_of(identity, box + np.array([across, top, 0, bottom - top])))
                truths.append(state.copy())
            world = np.reshape(truths, (-1, 4))
            axes = np.kron(np.eye(2), rigid.turn(2, yaw)[:2, :2])
            ground = (world - (*place, *travel)) @ axes
            ground[:, 2:] += turning * ground[:, 1::-1] * (1, -1)
            yield Moment(time_s, rigid.mounted(position, roll, tilt, yaw), people, world, ground)

    def _newcomer(
        self, rng: np.random.Generator, place: np.ndarray, yaw: float, taller: float
    ) -> tuple[np.ndarray, float, np.ndarray]:
        bearing, heading = yaw + rng.uniform(-0.5, 0.5), rng.uniform(0, 2 * np.pi)
        start = place + rng.uniform(*self.ranges_m) * np.array([np.cos(bearing), np.sin(bearing)])
        speed = rng.normal(1.3, 0.2) * (rng.random() < 0.7)
        child = rng.random() < self.children
        stature_m = rng.uniform(1.0, 1.5) if child else rng.normal(1.7 + taller, 0.09)
        velocity = speed * np.array([np.cos(heading), np.sin(heading)])
        return np.concatenate([start, velocity]), stature_m, rng.normal(0, self.box_noise, 3)


def _wandered(
    rng: np.random.Generator, value: np.ndarray, sigma: float, steps: float
) -> np.ndarray:
    kept = np.exp(-steps)
    return kept * value + rng.normal(0, sigma * np.sqrt(1 - kept**2), np.shape(value))


STREETS = {
    "rover": Street(height_m=0.6, tilt_deg=-8, ranges_m=(3, 12)),
    "pram": Street(),
    "car": Street(height_m=1.65, speed_m_s=5, yaw_rad_s=0.05, ranges_m=(10, 28), fps=10),
    "wall": Street(2.5, 12, speed_m_s=0, yaw_rad_s=0, nod_deg=0, ranges_m=(4, 12), people=2),
    "pole": Street(7, 25, speed_m_s=0, yaw_rad_s=0, nod_deg=0, ranges_m=(10, 25)),
}


def scores(street: Street, seconds: float, seeds: range, *, posed: bool) -> dict[str, float]:
    """Median errors in cm, and the percentages inside their 95 % ellipses."""
    errors, covariances = [], []
    for seed in seeds:
        tracker = GroundTracker(GroundPlane(height_m=street.height_m, tilt_deg=street.tilt_deg))
        for moment in street.moments(seconds, seed):
            tracker.update(frame_at(moment.time_s, moment.pose if posed else None), moment.people)
            truths = moment.world if posed else moment.ground
            for person, truth in zip(moment.people, truths, strict=True):
                place = person.world if posed else person.ground
                errors.append(np.concatenate([place.position_m, place.velocity_m_s]) - truth)
                covariances.append(place.covariance)
    report = {}
    for name, part in {"position": slice(0, 2), "velocity": slice(2, 4)}.items():
        error, covariance = np.array(errors)[:, part], np.array(covariances)[:, part, part]
        distances = (error * np.linalg.solve(covariance, error[..., None])[..., 0]).sum(1)
        report[name] = 100 * float(np.median(np.hypot(*error.T)))
        report[f"{name}_covered"] = 100 * float(np.mean(distances < 5.99))
    return report
