"""The filters and costs that every method shares.

A hypothesis is one history of one person: a row of a table. A person's rows share a `track`
number, and exactly one of them is the present answer, or none if the person may not exist.
Each has a constant-velocity Kalman filter on the box's centre x, y, width and height. The four
are independent, and noise is in proportion to the person's size.
"""

from typing import NamedTuple

import numpy as np

from posewire.core.compiled import inlined, kernel
from posewire.estimation.branches import DEPTH, FORBIDDEN, Branches

HYPOTHESIS = np.dtype(
    [
        ("track", np.int64),
        ("box", np.float64, 4),
        ("velocity", np.float64, 4),
        ("covariance", np.float64, (4, 3)),  # of value, of value with velocity, of velocity
        ("score", np.float64),  # log-likelihood ratio of the history
        ("history", np.int64, DEPTH),  # serial numbers of measurements, newest first; -1 a miss
        ("seen_s", np.float64),
        ("unrivalled", np.float64),  # the chance that its last match was right
        ("answer", np.bool_),
    ],
    align=True,
)

# Standard deviations in sizes, for x, y, width and height.
MEASUREMENT_NOISE = np.array([0.04, 0.035, 0.06, 0.07])
_ACCELERATION = np.array([0.35, 0.16, 0.04, 0.10])  # a second, after one second
_WANDER = np.array([0.05, 0.05, 0.12, 0.10])  # after one second
_FIRST_VELOCITY = np.array([0.7, 0.3, 0.05, 0.12])
_STRAIGHT_S = 2.0  # how long someone who is hidden is expected to keep going
_TAILS = 7.0  # degrees of freedom: boxes jump more often than a Gaussian allows
_HOPELESS = -9.0  # a gain that no look would make up for
_NEWCOMER = 5.0  # minus the log density of new and false boxes, in the same units
_LEAVING = 0.5  # nats a second: someone unseen may have gone
_ASKED = 2.0  # the gain from being the track whose crop gave the measurement


class Scan(NamedTuple):
    """One frame's measurements."""

    time_s: float
    serial: int  # of the first; the rest follow on
    boxes: np.ndarray  # (n, 4): x, y, width, height
    clear: np.ndarray  # the share of each that nobody hides
    askers: np.ndarray  # the track whose crop gave it, or -1


@inlined
def _size(box: np.ndarray) -> float:
    return max(box[2], box[3], 4.0)


@inlined
def _measured(box: np.ndarray, axis: int) -> float:
    return box[axis] + box[axis + 2] / 2 if axis < 2 else box[axis]


@inlined
def _noise(box: np.ndarray, clear: float, axis: int) -> float:
    return (MEASUREMENT_NOISE[axis] * _size(box) * (2 - clear)) ** 2


@kernel
def predict(table: np.ndarray, elapsed_s: float, motion: np.ndarray) -> None:
    """Advance every filter, and carry it through the camera's motion."""
    t, zoom = elapsed_s, np.sqrt(abs(motion[0, 0] * motion[1, 1] - motion[0, 1] * motion[1, 0]))
    for row in table:
        box = row["box"]
        velocity = row["velocity"]
        covariance = row["covariance"]
        size = _size(row["box"])
        for axis in range(4):
            push, (pp, pv, vv) = (_ACCELERATION[axis] * size) ** 2, covariance[axis]
            box[axis] += velocity[axis] * t
            covariance[axis, 0] = (
                pp + 2 * pv * t + vv * t * t + push * t**3 / 3 + (_WANDER[axis] * size) ** 2 * t
            )
            covariance[axis, 1], covariance[axis, 2] = pv + vv * t + push * t * t / 2, vv + push * t
        x, y = box[0], box[1]
        for axis in range(2):
            box[axis] = motion[axis, 0] * x + motion[axis, 1] * y + motion[axis, 2]
            covariance[axis, 0] += (0.2 * (box[axis] - (y if axis else x))) ** 2  # parallax
            box[axis + 2] = min(max(box[axis + 2] * zoom, 2.0), 1e5)
            velocity[axis + 2] *= np.exp(-t)  # nobody grows for long
            velocity[axis] *= np.exp(-t / _STRAIGHT_S) if row["history"][0] < 0 else 1.0


@kernel
def gains(table: np.ndarray, scan: Scan, expected: np.ndarray, oldest_s: float) -> np.ndarray:
    """(rows, measurements): the log-likelihood ratio of a row taking a measurement, against its
    missing and the measurement being new. `expected` is each row's chance of being measured.
    A row last seen before `oldest_s` takes nothing."""
    out = np.full((len(table), len(scan.boxes)), FORBIDDEN)
    for index in range(len(table)):
        row = table[index]
        box, covariance = row["box"], row["covariance"]
        unseen_s = scan.time_s - row["seen_s"]
        if row["seen_s"] < oldest_s:
            continue
        reach = 7 * np.sqrt(covariance[0, 0]) + _size(box)
        prior = _NEWCOMER + np.log(expected[index] / (1 - expected[index])) - _LEAVING * unseen_s
        for m in range(len(scan.boxes)):
            if abs(scan.boxes[m, 0] - box[0]) > reach + scan.boxes[m, 2]:
                continue
            seen, distance, volume = scan.boxes[m], 0.0, 1.0
            for axis in range(4):
                variance = covariance[axis, 0] + _noise(seen, scan.clear[m], axis)
                distance += (_measured(seen, axis) - box[axis]) ** 2 / variance
                volume *= 2 * np.pi * variance / _size(seen) ** 2
            gain = prior - 0.5 * np.log(volume) - (_TAILS + 4) / 2 * np.log1p(distance / _TAILS)
            if scan.askers[m] == row["track"] and unseen_s < 0.3:
                gain = max(gain, 0.0) + _ASKED
            if gain > _HOPELESS:
                out[index, m] = gain
    return out


@inlined
def _start_filter(row: np.ndarray, box: np.ndarray, clear: float) -> None:
    for axis in range(4):
        row["box"][axis], row["velocity"][axis] = _measured(box, axis), 0.0
        row["covariance"][axis, 0], row["covariance"][axis, 1] = _noise(box, clear, axis), 0.0
        row["covariance"][axis, 2] = (_FIRST_VELOCITY[axis] * _size(box)) ** 2


@inlined
def _update_filter(row: np.ndarray, scan: Scan, shares: np.ndarray, main: int) -> None:
    """The Kalman update, for measurements each with a probability (Bar-Shalom and Tse 1975)."""
    taken = shares.sum()
    for axis in range(4):
        mean = spread = 0.0
        for m in range(len(shares)):
            if shares[m] > 0:
                innovation = _measured(scan.boxes[m], axis) - row["box"][axis]
                mean, spread = mean + shares[m] * innovation, spread + shares[m] * innovation**2
        (pp, pv, vv) = row["covariance"][axis]
        noise = _noise(scan.boxes[main], scan.clear[main], axis)
        if scan.askers[main] == row["track"]:  # a surprise in their own crop is a swerve: follow it
            pp = max(pp, mean**2 / 9 - noise)
        else:  # a detector's is a box round half of them, or round two people: discount it
            noise = max(noise, mean**2 / 4 - pp)
        shrink = (taken * (pp + noise) - (spread - mean**2)) / (pp + noise) ** 2
        row["box"][axis] += pp / (pp + noise) * mean
        row["velocity"][axis] += pv / (pp + noise) * mean
        row["covariance"][axis, 0] = pp - shrink * pp * pp
        row["covariance"][axis, 1] = pv - shrink * pp * pv
        row["covariance"][axis, 2] = vv - shrink * pv * pv


@inlined
def _unrivalled(table: np.ndarray, gain: np.ndarray, parent: int, m: int) -> float:
    """The chance that a match is right, given its rivals (the cheap JPDA of Fitzgerald 1986)."""
    rivals = 0.0
    for other in range(gain.shape[1]):
        if other != m and gain[parent, other] > 0:
            rivals += np.exp(gain[parent, other] - gain[parent, m])
    claims = 0.0
    for other in range(len(table)):
        if (
            gain[other, m] > 0
            and table[other]["answer"]
            and table[other]["track"] != table[parent]["track"]
        ):
            claims += np.exp(gain[other, m] - gain[parent, m])
    return 1 / (1 + claims * min(1.0, rivals + 0.2) + np.exp(-gain[parent, m]))


@kernel
def grow(table: np.ndarray, scan: Scan, gain: np.ndarray, branches: Branches) -> np.ndarray:
    """The next table. A new track is numbered by its first measurement's serial."""
    grown = np.zeros(len(branches.parents), table.dtype)
    for index in range(len(grown)):
        parent, shares = branches.parents[index], branches.shares[index]
        if parent >= 0:
            grown[index] = table[parent]
        row, m = grown[index], int(np.argmax(shares)) if len(shares) else 0
        row["score"] = branches.scores[index]
        row["answer"] = branches.answers[index]
        measured = shares.sum() > 0.5
        for age in range(DEPTH - 1, 0, -1):
            row["history"][age] = row["history"][age - 1] if parent >= 0 else -1
        row["history"][0] = scan.serial + m if measured else -1
        if parent < 0:
            row["track"], row["unrivalled"] = scan.serial + m, 1.0
            _start_filter(row, scan.boxes[m], scan.clear[m])
        elif shares.sum() > 1e-3:
            _update_filter(row, scan, shares, m)
            row["unrivalled"] = _unrivalled(table, gain, parent, m)
        if measured:
            row["seen_s"] = scan.time_s
    return grown


@kernel
def answers(table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The tracks that have an answer; and for each x, y, width, height, the velocity's x and y,
    how fast they come nearer in sizes a second, and the position's error in sizes."""
    tracks, motions, count = np.empty(len(table), np.int64), np.empty((len(table), 8)), 0
    for row in table:
        if row["answer"]:
            box, velocity, motion = row["box"], row["velocity"], motions[count]
            for axis in range(2):
                motion[axis], motion[axis + 2] = box[axis] - box[axis + 2] / 2, box[axis + 2]
                motion[axis + 4] = velocity[axis]
            # A jump moves the feet, and raised arms grow the box; only coming nearer does both.
            feet, growth = velocity[1] + velocity[3] / 2, velocity[3]
            motion[6] = (
                np.sign(feet) * min(abs(feet), abs(growth)) * (feet * growth > 0) / _size(box)
            )
            motion[7] = np.sqrt(row["covariance"][0, 0]) / _size(box)
            tracks[count] = row["track"]
            count += 1
    return tracks[:count], motions[:count]
