"""The general body model: what a particle holds, how it moves, and how evidence weighs it.

What is linear is marginalised. A particle is a history of choices (which candidate each joint
followed, or none), and holds the exact Gaussian of each joint given that history, and the
probability that its left and right are the wrong way round. Head, arms and legs are separate
blocks. Where the evidence has one mode the particles coincide, and add no noise of their own.
"""

import numpy as np

from posewire.core.compiled import inlined, kernel
from posewire.core.skeleton import JOINTS, MIRRORED

BLOCKS = np.array([[1, 2, 3, 4, 0, 0], [5, 6, 7, 8, 9, 10], [11, 12, 13, 14, 15, 16]])  # in pairs
SLOTS = BLOCKS.shape[1]
_SPARE = (0, 4)  # the nose has no partner, so it fills two slots; this one carries no weight
WRONG_WAY = 3 * SLOTS  # a state is x, y and variance for each slot, then this probability

_SWAPPED = 0.15  # how often articulation has a block's left and right the wrong way round
_TURNS_HZ = 0.15  # how often the filter does
_GLITCH = 0.03  # how often none of a joint's candidates is right
_WIDE = 0.25  # the spread of a glitch or of a lost joint, in the person's sizes
_SWERVE = 0.08  # how often a joint moves as neither flow nor its velocity says
_JITTER = 1.1  # times a candidate's sigma: its errors last, so each frame tells less
_DRIFT = 0.016  # of flow, in sizes after one second


@kernel
def start(modes: np.ndarray, count: int) -> np.ndarray:
    """Particles spread over the candidates in proportion to their weights."""
    states = np.empty((len(BLOCKS), count, WRONG_WAY + 1))
    states[:, :, WRONG_WAY] = _SWAPPED
    for block, particle, slot in np.ndindex(len(BLOCKS), count, SLOTS):
        own = modes[BLOCKS[block, slot]]
        mode, remaining = 0, (particle + 0.5) / count * own[:, 3].sum()
        while remaining > own[mode, 3] and mode < len(own) - 1:
            mode, remaining = mode + 1, remaining - own[mode, 3]
        state = states[block, particle, 3 * slot :]
        state[0], state[1], state[2] = own[mode, 0], own[mode, 1], own[mode, 2] ** 2
    return states


@kernel
def expected_steps(
    joints: np.ndarray,
    velocity: np.ndarray,
    travel: np.ndarray,
    camera: np.ndarray,
    memory_s: np.ndarray,
    elapsed_s: float,
) -> np.ndarray:
    """Each joint's velocity relaxes towards the body's `travel`, and the camera moves them all."""
    steps = np.empty((JOINTS, 2))
    for joint, axis in np.ndindex(JOINTS, 2):
        own = (
            (velocity[joint, axis] - travel[axis])
            * memory_s[joint]
            * -np.expm1(-elapsed_s / memory_s[joint])
        )
        carried = (
            camera[axis, 0] * joints[joint, 0]
            + camera[axis, 1] * joints[joint, 1]
            + camera[axis, 2]
        )
        steps[joint, axis] = carried - joints[joint, axis] + travel[axis] * elapsed_s + own
    return steps


@kernel
def motion_field(
    expected: np.ndarray,
    flow: np.ndarray,
    mismatch: np.ndarray,
    visibility: np.ndarray,
    speed: np.ndarray,
    memory_s: np.ndarray,
    size: float,
    elapsed_s: float,
) -> np.ndarray:
    """(17, 4): each joint's step in x and y, its variance, and its variance if the joint swerves.
    Flow and the learned dynamics are combined by their precisions."""
    field = np.empty((JOINTS, 4))
    for joint in range(JOINTS):
        ratio = elapsed_s / memory_s[joint]
        # The variance of an integrated Ornstein-Uhlenbeck process, whose velocity is partly known.
        known = 2 * ratio - 3 + 4 * np.exp(-ratio) - np.exp(-2 * ratio)
        dynamics = (speed[joint] * size * memory_s[joint]) ** 2 * (
            max(known, 0.0) + 0.3 * np.expm1(-ratio) ** 2
        ) + 1e-6
        share = 0.0
        if mismatch[joint] < 40 and visibility[joint] > 0.3:
            noise = (0.25 * np.hypot(flow[joint, 0], flow[joint, 1])) ** 2 + (
                0.0005 * size * mismatch[joint]
            ) ** 2
            share = 4 * dynamics / (4 * dynamics + noise)
            field[joint, 2] = share * noise + (_DRIFT * size) ** 2 * elapsed_s
        else:
            field[joint, 2] = dynamics + (_DRIFT * size) ** 2 * elapsed_s
        for axis in range(2):
            field[joint, axis] = expected[joint, axis] + (
                share * (flow[joint, axis] - expected[joint, axis]) if share else 0.0
            )
        field[joint, 3] = 4 * field[joint, 2] + 9 * dynamics
    return field


@inlined
def _normal(squared: float, variance: float) -> float:
    return np.exp(-0.5 * squared / variance) / variance if squared < 30 * variance else 0.0


@kernel
def advance(states: np.ndarray, joints: np.ndarray, field: np.ndarray) -> None:
    """Move each slot as the nearer of its pair's joints moved."""
    for block in range(len(BLOCKS)):
        for particle, slot in np.ndindex(states.shape[1], SLOTS):
            state, own, at = states[block, particle], BLOCKS[block, slot], 3 * slot
            other = MIRRORED[own]
            to_own = (state[at] - joints[own, 0]) ** 2 + (state[at + 1] - joints[own, 1]) ** 2
            to_other = (state[at] - joints[other, 0]) ** 2 + (state[at + 1] - joints[other, 1]) ** 2
            near = other if to_other < 0.5 * to_own else own
            state[at], state[at + 1], state[at + 2] = (
                state[at] + field[near, 0],
                state[at + 1] + field[near, 1],
                state[at + 2] + field[near, 2],
            )


@inlined
def _explanations(
    state: np.ndarray,
    at: int,
    modes: np.ndarray,
    noise: np.ndarray,
    swerve: float,
    wide: float,
    lost: float,
    out: np.ndarray,
) -> float:
    """How well each candidate explains a slot: by a usual step, a swerve, or a fresh start."""
    total = _GLITCH / wide
    for mode in range(len(modes)):
        out[mode, 0] = out[mode, 1] = out[mode, 2] = 0.0
        if modes[mode, 3] > 0:
            squared = (modes[mode, 0] - state[at]) ** 2 + (modes[mode, 1] - state[at + 1]) ** 2
            variance = state[at + 2] + noise[mode]
            out[mode, 0] = modes[mode, 3] * (1 - _SWERVE) * _normal(squared, variance)
            out[mode, 1] = modes[mode, 3] * _SWERVE * _normal(squared, variance + swerve)
            out[mode, 2] = modes[mode, 3] * lost / wide
            total += out[mode, 0] + out[mode, 1] + out[mode, 2]
    return total


@inlined
def _follow(
    state: np.ndarray,
    at: int,
    modes: np.ndarray,
    noise: np.ndarray,
    swerve: float,
    chances: np.ndarray,
    remaining: float,
) -> None:
    """Draw a candidate, or none, by its chance, and make the Kalman update with it."""
    for mode in range(len(modes)):
        near = chances[mode, 0] + chances[mode, 1]
        remaining -= near + chances[mode, 2]
        if remaining >= 0:
            continue
        dx, dy, prior = modes[mode, 0] - state[at], modes[mode, 1] - state[at + 1], state[at + 2]
        gain, variance = 1.0, noise[mode]
        # The refresh: a lost joint starts again at a candidate that it could not have reached.
        if near > chances[mode, 2]:
            usual = prior / (prior + noise[mode])
            sudden = (prior + swerve) / (prior + swerve + noise[mode])
            share = chances[mode, 1] / near
            gain = usual + share * (sudden - usual)
            variance = (
                gain * noise[mode]
                + share * (1 - share) * (sudden - usual) ** 2 * (dx * dx + dy * dy) / 2
            )
        state[at], state[at + 1], state[at + 2] = (
            state[at] + gain * dx,
            state[at + 1] + gain * dy,
            variance,
        )
        return


@kernel
def observe(
    states: np.ndarray,
    modes: np.ndarray,
    swerve: np.ndarray,
    box: np.ndarray,
    steadiness: float,
    lost: float,
    elapsed_s: float,
    uniforms: np.ndarray,
) -> np.ndarray:
    """Draw each particle's choices with articulation's candidates as the importance function.

    Returns the log of likelihood times prior over proposal. The proposal is the choices' exact
    posterior, so that is the sum over choices, whichever is drawn.
    """
    size = max(box[2], box[3])
    count, wide, turned = states.shape[1], (_WIDE * size) ** 2, min(0.5, _TURNS_HZ * elapsed_s)
    noise = steadiness * (_JITTER * modes[:, :, 2]) ** 2
    log_ratios, before = np.empty((len(BLOCKS), count)), np.empty(states.shape[2])
    chances, totals = np.empty((2, SLOTS, modes.shape[1], 3)), np.empty((2, SLOTS))
    for block in range(len(BLOCKS)):
        before[:] = np.inf
        for particle in range(count):
            state, straight, crossed = states[block, particle], 1.0, 1.0
            for slot in range(SLOTS):
                at, own = 3 * slot, BLOCKS[block, slot]
                # Most are their neighbour's twin.
                if state[at] != before[at] or state[at + 1] != before[at + 1]:
                    before[at], before[at + 1] = state[at], state[at + 1]
                    # One that has been left behind on the background is surely lost.
                    beyond = max(
                        abs(state[at] - box[0] - box[2] / 2) - box[2] / 2,
                        abs(state[at + 1] - box[1] - box[3] / 2) - box[3] / 2,
                    )
                    restart = 1.0 if beyond > 0.05 * size else lost
                    for way in range(2):
                        joint = MIRRORED[own] if way else own
                        totals[way, slot] = _explanations(
                            state,
                            at,
                            modes[joint],
                            noise[joint],
                            swerve[own],
                            wide,
                            restart,
                            chances[way, slot],
                        )
                if (block, slot) != _SPARE:
                    straight, crossed = straight * totals[0, slot], crossed * totals[1, slot]
            wrong = state[WRONG_WAY] + turned * (1 - 2 * state[WRONG_WAY])
            agree = wrong * _SWAPPED + (1 - wrong) * (1 - _SWAPPED)
            total = agree * straight + (1 - agree) * crossed
            log_ratios[block, particle] = np.log(total)
            way = int(uniforms[block, particle, SLOTS] * total >= agree * straight)
            for slot in range(SLOTS):
                own = BLOCKS[block, slot]
                joint = MIRRORED[own] if way else own
                _follow(
                    state,
                    3 * slot,
                    modes[joint],
                    noise[joint],
                    swerve[own],
                    chances[way, slot],
                    uniforms[block, particle, slot] * totals[way, slot],
                )
            wrong *= (1 - _SWAPPED) / (1 - agree) if way else _SWAPPED / agree
            state[WRONG_WAY] = min(wrong, 1 - wrong)
            if wrong > 0.5:
                for slot, field in np.ndindex(SLOTS // 2, 3):
                    state[6 * slot + field], state[6 * slot + 3 + field] = (
                        state[6 * slot + 3 + field],
                        state[6 * slot + field],
                    )
    return log_ratios


@kernel
def main_mode(
    states: np.ndarray, weights: np.ndarray, joints: np.ndarray, size: float
) -> np.ndarray:
    """(17, 3): the mean of each joint's heaviest mode, never of two; and the posterior's spread
    round it. The mode nearest `joints` is kept until another clearly outweighs it."""
    estimate, reach = np.empty((JOINTS, 3)), (0.05 * size) ** 2
    for block, slot in np.ndindex(len(BLOCKS), SLOTS):
        joint, at, own, weight = BLOCKS[block, slot], 3 * slot, states[block], weights[block]
        x, y, best, unexplained = joints[joint, 0], joints[joint, 1], -1.0, 1.0
        for attempt in range(4):
            mass, sum_x, sum_y, stray, stray_weight = 1e-300, 0.0, 0.0, 0, -1.0
            for particle in range(len(own)):
                dx, dy = own[particle, at] - x, own[particle, at + 1] - y
                if dx * dx + dy * dy < reach:
                    mass = mass + weight[particle]
                    sum_x = sum_x + weight[particle] * dx
                    sum_y = sum_y + weight[particle] * dy
                elif weight[particle] > stray_weight and (
                    attempt == 0
                    or (own[particle, at] - joints[joint, 0]) ** 2
                    + (own[particle, at + 1] - joints[joint, 1]) ** 2
                    >= reach
                ):
                    stray, stray_weight = particle, weight[particle]
            if mass > best:
                estimate[joint, 0] = x + sum_x / mass
                estimate[joint, 1] = y + sum_y / mass
                best = mass * (1.3 if attempt == 0 else 1)
            unexplained -= mass
            if unexplained <= best or stray_weight < 0:
                break
            x, y = own[stray, at], own[stray, at + 1]
        scatter = 0.0
        for particle in range(len(own)):
            scatter += weight[particle] * (
                own[particle, at + 2]
                + (
                    (own[particle, at] - estimate[joint, 0]) ** 2
                    + (own[particle, at + 1] - estimate[joint, 1]) ** 2
                )
                / 2
            )
        estimate[joint, 2] = np.sqrt(scatter)
    return estimate
