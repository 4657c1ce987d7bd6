"""One person's pose through time."""

import math
from collections import deque

import numpy as np

from posewire.condensation import contours, joint_model
from posewire.condensation.optical_flow import JointFlow
from posewire.core import fitted
from posewire.core.boxes import longer_side
from posewire.core.candidates import heaviest
from posewire.core.compiled import kernel
from posewire.core.messages import Frame, Sighting
from posewire.core.poses import JointState
from posewire.core.quality import Quality
from posewire.core.skeleton import JOINTS
from posewire.estimation.particles import ParticleFilter
from posewire.settings import Condensation

_STATES: tuple[JointState, ...] = ("seen", "predicted", "outside")
_HISTORY = 16  # frames that a late sighting can be carried through
_STALE_S = 1 / 3  # a joint that no sighting has confirmed for this long is only predicted
_LIMB_HALF_WIDTH = 0.028  # in sizes
_OUTLINE_WEIGHT = 0.1  # points along a limb, and frame after frame, are far from independent
_SLACK = 0.007  # in sizes
_NO_FLOW = np.full(JOINTS, np.inf)


@kernel
def _settle(shown: np.ndarray, estimate: np.ndarray, slack: float) -> None:
    """Follow the estimate: not at all within `slack`, as noise moves; halfway for small steps; and
    at once for large ones."""
    for joint in range(JOINTS):
        dx, dy = estimate[joint, 0] - shown[joint, 0], estimate[joint, 1] - shown[joint, 1]
        ratio = (dx * dx + dy * dy) / (slack * slack + 1e-12)
        share = 0.5 * (ratio / (ratio + 1) + ratio / (ratio + 40))
        shown[joint, 0] += share * dx
        shown[joint, 1] += share * dy
        shown[joint, 2] = estimate[joint, 2]


@kernel
def _allow_for_speed(
    field: np.ndarray, seen: np.ndarray, seen_at: np.ndarray, seen_step: np.ndarray
) -> None:
    """Flow loses a fast, blurred limb, and is sure of itself all the same. Two steps running that
    the sightings take beyond it, in one direction, are motion: noise turns back on itself."""
    for joint in range(JOINTS):
        product = 0.0
        for axis in range(2):
            step = seen[joint, axis] - seen_at[joint, axis] - field[joint, axis]
            product += step * seen_step[joint, axis]
            seen_at[joint, axis], seen_step[joint, axis] = seen[joint, axis], step
        field[joint, 2] += max(0.0, product)
        field[joint, 3] += max(0.0, product)


@kernel
def _blend(kept: np.ndarray, new: np.ndarray, share: float) -> None:
    for joint in range(JOINTS):
        kept[joint] += share * (new[joint] - kept[joint])


@kernel
def _with_discord(sigma: np.ndarray, seen: np.ndarray, estimate: np.ndarray) -> np.ndarray:
    """Where the filter and the sighting disagree, one of them is wrong."""
    widened = np.empty(JOINTS)
    for joint in range(JOINTS):
        apart = np.hypot(seen[joint, 0] - estimate[joint, 0], seen[joint, 1] - estimate[joint, 1])
        widened[joint] = np.hypot(sigma[joint], 0.5 * apart)
    return widened


@kernel
def _describe(
    estimate: np.ndarray,
    sigma: np.ndarray,
    visibility: np.ndarray,
    size: float,
    width: int,
    height: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Joints with confidence, their sigma, and indices into `_STATES`."""
    joints, total, states = estimate.copy(), np.empty(JOINTS), np.empty(JOINTS, np.int64)
    for joint in range(JOINTS):
        x, y, spread = estimate[joint]
        total[joint] = np.sqrt(sigma[joint] ** 2 + 0.5 * spread**2)
        states[joint] = (
            2
            if not (-0.5 <= x <= width - 0.5 and -0.5 <= y <= height - 0.5)
            else visibility[joint] < 0.5
        )
        # The chance that it is in view, and within a tenth of the person's size of here.
        confidence = visibility[joint] * -np.expm1(-0.5 * (0.1 * size / total[joint]) ** 2)
        joints[joint, 2] = min(confidence, (1.0, 0.4, 0.1)[states[joint]])
    return joints, total, states


class PersonFilter:
    def __init__(
        self, settings: Condensation, first: Sighting, particles: int, time_s: float, stint: int = 0
    ) -> None:
        self._settings, self._dynamics = settings, fitted.load("dynamics")
        self.stint = stint
        self.particles = ParticleFilter(
            joint_model.start(first.modes, particles), np.random.default_rng(0)
        )
        self.estimate = heaviest(first.modes)  # x, y, spread
        self._shown = self.estimate.copy()
        self.sighting, self.seen_s, self._time_s = first, time_s, time_s
        self._visibility, self._sigma = first.visibility.copy(), first.sigma.copy()
        self._seen_at, self._seen_step = self.estimate[:, :2].copy(), np.zeros((JOINTS, 2))
        self._velocity, self._flow = np.zeros((JOINTS, 2)), JointFlow()
        self._steps: deque[tuple[int, np.ndarray]] = deque(maxlen=_HISTORY)

    def step(
        self,
        frame: Frame,
        now_s: float,
        box: np.ndarray,
        travel: np.ndarray,
        camera: np.ndarray,
        probability: np.ndarray | None,
        sighting: tuple[int, Sighting] | None,
        quality: Quality,
        *,
        hidden: bool,
    ) -> None:
        """`sighting` comes with the frame that it was made in, which may be an earlier one."""
        elapsed_s, self._time_s, size = now_s - self._time_s, now_s, longer_side(box)
        joints, memory_s = self.estimate[:, :2].copy(), self._dynamics["memory_s"]
        flow = expected = joint_model.expected_steps(
            joints, self._velocity, travel, camera, memory_s, elapsed_s
        )
        mismatch = _NO_FLOW
        if hidden or not quality.flow:  # if hidden, it would follow whatever is in front
            self._flow = JointFlow()
        else:
            flow, mismatch = self._flow.measure(frame.image, box, joints, expected)
            mismatch = mismatch if "flow" in self._settings.evidence else _NO_FLOW
            if not frame.pace.intact():  # what it followed was another frame
                self._flow, flow, mismatch = JointFlow(), expected, _NO_FLOW
        if elapsed_s <= 0:  # their first frame
            return
        field = joint_model.motion_field(
            expected,
            flow,
            mismatch,
            self._visibility,
            self._dynamics["speed"],
            memory_s,
            size,
            elapsed_s,
        )
        if sighting:
            _allow_for_speed(field, heaviest(sighting[1].modes), self._seen_at, self._seen_step)
        else:
            self._seen_at += field[:, :2]
        self._steps.append((frame.index, field[:, :2]))
        self.particles.resample(quality.particles)
        joint_model.advance(self.particles.states, joints, field)
        log_likelihoods = self._outline_evidence(frame, size, probability) if not hidden else 0.0
        lost = -math.expm1(self._settings.refresh_hz * (self.seen_s - now_s))
        modes = self._take(*sighting, now_s) if sighting else None
        if modes is not None:
            uniforms = self.particles.rng.random(
                (*self.particles.log_weights.shape, joint_model.SLOTS + 1)
            )
            log_likelihoods += joint_model.observe(
                self.particles.states,
                modes,
                field[:, 3],
                box,
                self._settings.steadiness + 1e-6,
                lost,
                elapsed_s,
                uniforms,
            )
        elif hidden or now_s - self.seen_s > _STALE_S:
            self._visibility = np.minimum(self._visibility * np.exp(-elapsed_s / _STALE_S), 0.45)
        self.particles.weigh(log_likelihoods)
        moved = joints + field[:, :2]
        self.estimate = joint_model.main_mode(
            self.particles.states, self.particles.weights, moved, size
        )
        if modes is not None and not self._settings.steadiness:
            self.estimate = heaviest(modes)
        _settle(self._shown, self.estimate, _SLACK * size * self._settings.steadiness**0.5)
        _learn_velocity(self._velocity, joints, moved, self.estimate, camera, size, elapsed_s)

    def _take(self, frame_index: int, sighting: Sighting, now: float) -> np.ndarray:
        """The sighting's candidates, carried forward through the flow since its frame."""
        modes = sighting.modes
        for index, steps in self._steps:
            if index > frame_index:
                modes = modes.copy()
                modes[..., :2] += steps[:, None]
                modes[..., 2] += 0.25 * np.hypot(*steps.T)[:, None]
        share = -math.expm1((self.seen_s - now) / 0.1)
        _blend(self._visibility, sighting.visibility, share)
        _blend(self._sigma, _with_discord(sighting.sigma, heaviest(modes), self.estimate), share)
        self.sighting, self.seen_s = sighting, now
        return modes

    def _outline_evidence(
        self, frame: Frame, size: float, probability: np.ndarray | None
    ) -> np.ndarray | float:
        edges = "edges" in self._settings.evidence and self._flow.crop is not None
        foreground = "foreground" in self._settings.evidence and probability is not None
        if not (edges or foreground):
            return 0.0
        total = np.zeros_like(self.particles.log_weights)
        for block in (1, 2):
            points, normals = contours.limb_points(self.particles.states[block])
            for side in (-1, 1) if edges else ():
                assert self._flow.crop is not None
                sides = (
                    points + side * _LIMB_HALF_WIDTH * size * normals - self._flow.origin
                ) / self._flow.step - 0.5
                total[block] += contours.edge_log_likelihood(self._flow.crop, sides, normals, 1.2)
            if foreground and probability is not None:
                total[block] += contours.foreground_log_likelihood(
                    probability, points * np.divide(probability.shape[::-1], frame.size)
                )
        return _OUTLINE_WEIGHT * total

    def report(
        self, box: np.ndarray, frame_size: tuple[int, int]
    ) -> tuple[np.ndarray, np.ndarray, list[JointState]]:
        joints, sigma, states = _describe(
            self._shown, self._sigma, self._visibility, longer_side(box), *frame_size
        )
        return joints, sigma, [_STATES[state] for state in states.tolist()]


@kernel
def _learn_velocity(
    velocity: np.ndarray,
    before: np.ndarray,
    moved: np.ndarray,
    after: np.ndarray,
    camera: np.ndarray,
    size: float,
    elapsed_s: float,
) -> None:
    for joint in range(JOINTS):
        jumped = (
            np.hypot(after[joint, 0] - moved[joint, 0], after[joint, 1] - moved[joint, 1])
            > 0.1 * size
        )
        for axis in range(2):
            carried = (
                camera[axis, 0] * before[joint, 0]
                + camera[axis, 1] * before[joint, 1]
                + camera[axis, 2]
            )
            correction = 0.0 if jumped else 0.5 * (after[joint, axis] - moved[joint, axis])
            velocity[joint, axis] = (moved[joint, axis] - carried + correction) / elapsed_s
