"""Association over a whole file, as min-cost network flow (Zhang, Li and Nevatia 2008).

A first pass cuts the measurements into tracklets, ending one wherever its person is hidden, lost
or in doubt. Each unit of flow through the graph of tracklets is one person. Their boxes are then
smoothed and their gaps filled, and a second pass plays them back in place of association.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from posewire.association.appearance import Appearance
from posewire.association.evidence import Observation, sigmoid
from posewire.core.messages import Track, Trajectories
from posewire.estimation.min_cost_flow import cheapest_paths

_PERSON_COST = 7.0  # nats, for entering and leaving
_LINK_COST, _LOYALTY = 1.5, 3.0  # for any link; and off one that the first pass made
_USUAL_VARIANCES = np.square([0.1, 0.1, 0.12, 0.5])
_CUT_GAP_S, _CUT_CLEAR = 0.35, 0.6
_LONGEST_GAP_S = 4.0
_LONGEST_FILL_S = 2.5
_END_S = 1.0  # how much of a tracklet tells its velocity at one end
_SMOOTH_S = 0.12


@dataclass
class _Tracklet:
    track: int  # whose it was in the first pass
    frames: list[int] = field(default_factory=list)
    boxes: list[np.ndarray] = field(default_factory=list)  # centre x, centre y, width, height
    scores: list[float] = field(default_factory=list)
    appearance: Appearance = field(default_factory=Appearance)


class _End(NamedTuple):
    box: np.ndarray
    velocity: np.ndarray
    doubt: float  # the velocity's variance
    appearance: Appearance


def _link_cost(tail: _End, head: _End, gap_s: float, carried: np.ndarray) -> float:
    """In nats, that `head` goes on from `tail`, which the camera has meanwhile `carried`."""
    size, doubts = (tail.box[2:].max() + head.box[2:].max()) / 2, tail.doubt + head.doubt
    speed_variance = tail.doubt * head.doubt / doubts
    travel = gap_s * speed_variance * (tail.velocity / tail.doubt + head.velocity / head.doubt)
    x, y, _, height = head.box - tail.box - np.pad(carried + travel, (0, 2))
    errors = np.array([x, y, height, head.velocity[0] - tail.velocity[0]]) / size
    parallax = 0.3 * np.hypot(*carried) / size
    place = 0.08**2 + gap_s**2 * speed_variance + 0.04 * gap_s**3 + parallax**2
    variances = np.array(
        [place, 0.08**2 + 0.2 * place, 0.12**2 + 0.01 * gap_s, doubts + 0.12 * gap_s + 0.04]
    )
    surprise = 4.5 * np.log1p((errors**2 / variances).sum() / 5)  # Student's, as for a match
    vagueness = 0.5 * np.log(variances / _USUAL_VARIANCES).sum()
    likeness = tail.appearance.likeness(head.appearance.mean)
    return surprise + vagueness + 0.4 * gap_s + _LINK_COST - likeness


class Survey:
    """Listens to the first pass. Give `hear` to association, and call `see_frame` after each
    step."""

    def __init__(self) -> None:
        self._times_s: list[float] = []
        self._motions: list[np.ndarray] = []
        self._measurements: dict[int, tuple[int, np.ndarray, float, np.ndarray, float]] = {}
        self._owners: dict[int, int] = {}

    def see_frame(self, time_s: float, motion: np.ndarray) -> None:
        self._times_s.append(time_s)
        self._motions.append(motion)

    def hear(self, serial: int, observations: list[Observation], table: np.ndarray) -> None:
        for number, seen in enumerate(observations, serial):
            box = np.concatenate([seen.box[:2] + seen.box[2:] / 2, seen.box[2:]])
            self._measurements[number] = (
                seen.frame,
                box,
                sigmoid(seen.odds),
                seen.look,
                seen.clear,
            )
        for row in table[table["answer"]]:  # a later answer overrules an earlier one
            self._owners.update(dict.fromkeys(row["history"].tolist(), int(row["track"])))

    def _tracklets(self) -> list[_Tracklet]:
        tracklets, latest, was_clear = [], dict[int, _Tracklet](), dict[int, bool]()
        for serial, (frame, box, score, look, clear) in self._measurements.items():
            track = self._owners.get(serial, serial)
            gap_s = (
                self._times_s[frame] - self._times_s[latest[track].frames[-1]]
                if track in latest
                else np.inf
            )
            if not 0 < gap_s <= _CUT_GAP_S or was_clear[track] != (clear > _CUT_CLEAR):
                latest[track] = _Tracklet(track)
                tracklets.append(latest[track])
            was_clear[track] = clear > _CUT_CLEAR
            latest[track].frames.append(frame)
            latest[track].boxes.append(box)
            latest[track].scores.append(score)
            latest[track].appearance.learn(look)
        return tracklets

    def _drift(self, box: np.ndarray, first: int, last: int) -> np.ndarray:
        """How far the camera's motion moves a point between two frames, after each of them."""
        steps = [
            motion @ (box[0], box[1], 1) - box[:2] for motion in self._motions[first + 1 : last + 1]
        ]
        return np.cumsum([np.zeros(2), *steps], axis=0)

    def _end(self, tracklet: _Tracklet, end: int) -> _End:
        """At its first (0) or last (-1) frame."""
        times = (
            np.array([self._times_s[frame] for frame in tracklet.frames])
            - self._times_s[tracklet.frames[end]]
        )
        near = np.abs(times) <= _END_S
        frames = np.array(tracklet.frames)[near]
        boxes = np.array(tracklet.boxes)[near]
        times = times[near]
        drift = self._drift(boxes[end], frames[0], frames[-1])[frames - frames[0]]
        centres, centred = boxes[:, :2] - drift + drift[end], times - times.mean()
        precision = centred @ centred / 0.06**2 + 1 / 0.7**2
        velocity = centred @ centres / 0.06**2 / precision
        return _End(
            np.concatenate([centres.mean(0) - velocity * times.mean(), boxes[:, 2:].mean(0)]),
            velocity,
            1 / precision,
            tracklet.appearance,
        )

    def _links(self, tracklets: list[_Tracklet]) -> dict[tuple[int, int], float]:
        heads, tails = ([self._end(each, end) for each in tracklets] for end in (0, -1))
        starts_s, links = np.array([self._times_s[each.frames[0]] for each in tracklets]), {}
        for first, (before, tail) in enumerate(zip(tracklets, tails, strict=True)):
            end_s = self._times_s[before.frames[-1]]
            candidates = range(*np.searchsorted(starts_s, [end_s, end_s + _LONGEST_GAP_S], "right"))
            drift = (
                self._drift(tail.box, before.frames[-1], tracklets[candidates[-1]].frames[0])
                if candidates
                else np.zeros((0, 2))
            )
            for second in candidates:
                after = tracklets[second]
                carried = drift[after.frames[0] - before.frames[-1]]
                cost = _link_cost(tail, heads[second], starts_s[second] - end_s, carried)
                cost -= _LOYALTY * (before.track == after.track)
                if cost < _PERSON_COST:
                    links[first, second] = cost
        return links

    def trajectories(self) -> Trajectories:
        tracklets, found = self._tracklets(), defaultdict(list)
        frame_s = float(np.median(np.diff(self._times_s))) if len(self._times_s) > 1 else 1.0
        rewards = [
            np.log(scores / (1 - scores)).sum() * min(1.0, 15 * frame_s)
            for scores in (np.clip(each.scores, 0.05, 0.9) for each in tracklets)
        ]
        paths = cheapest_paths(
            -np.array(rewards), min(_PERSON_COST, len(self._times_s) / 2), self._links(tracklets)
        )
        for identity, path in enumerate(paths, 1):
            frames, boxes, scores = (
                np.concatenate([getattr(tracklets[node], name) for node in path])
                for name in ("frames", "boxes", "scores")
            )
            for run in np.split(
                np.arange(len(frames)),
                1 + np.flatnonzero(np.diff(frames) * frame_s > _LONGEST_FILL_S),
            ):
                every = np.arange(frames[run[0]], frames[run[-1]] + 1)
                # Smooth in the scene's frame, or the camera's shake would be smoothed away too.
                drift = np.pad(
                    self._drift(boxes[run].mean(0), every[0], every[-1]), ((0, 0), (0, 2))
                )
                steady = boxes[run] - drift[frames[run] - every[0]]
                filled = np.column_stack(
                    [np.interp(every, frames[run], column) for column in steady.T]
                )
                filled = np.column_stack(
                    [
                        _smoothed(column, spread * _SMOOTH_S / frame_s)
                        for column, spread in zip(filled.T, (1, 1.5, 3, 3), strict=True)
                    ]
                )
                velocities = np.diff(filled[:, :2], axis=0, prepend=filled[:1, :2]) / frame_s
                measured = set(frames[run].tolist())
                for frame, box, velocity in zip(
                    every.tolist(), filled + drift, velocities, strict=True
                ):
                    outline = np.concatenate([box[:2] - box[2:] / 2, np.maximum(box[2:], 2)])
                    found[frame].append(
                        Track(
                            id=identity,
                            box=outline,
                            velocity=velocity.copy(),
                            score=float(scores.mean()),
                            missed=frame not in measured,
                        )
                    )
        return dict(found)


def _smoothed(values: np.ndarray, sigma: float) -> np.ndarray:
    """Mirrored through the ends, so that steady motion is not bent there."""
    reach = min(len(values) - 1, int(3 * sigma) + 1)
    padded = np.pad(values, reach, "reflect", reflect_type="odd")
    return gaussian_filter1d(padded, sigma, mode="nearest")[reach : reach + len(values)]
