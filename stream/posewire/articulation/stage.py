"""The articulation stage: tracks in; for each that gets a crop, a verdict and its joints out."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from posewire.articulation import rivals, verification
from posewire.articulation.finder import JointFinder
from posewire.articulation.turns import take_turns
from posewire.core.boxes import clipped, cut_at_one_side, longer_side, overlaps
from posewire.core.messages import Feedback, Frame, Parts, Proposals, Sighting, Track, Tracks
from posewire.networks.parts import PartNetwork
from posewire.settings import Settings


@dataclass
class _Visit:
    """The last look at one person."""

    time_s: float = -math.inf
    belief: verification.Belief | None = None  # None if they were not found
    sighting: Sighting | None = None


_NEVER = _Visit()


class ArticulationStage:
    def __init__(self, settings: Settings, *, watched: bool = False) -> None:
        """If `watched`, sightings carry a picture of their marginals."""
        self._verifies, self._quality = settings.verifies, settings.best_quality
        needed = (
            "network" in settings.articulation.weights or settings.condensation.dynamics == "gait"
        )
        self._network = PartNetwork(settings.articulation) if self._verifies or needed else None
        self._find = JointFinder(settings, watched=watched)
        self._visits: dict[int, _Visit] = {}

    def step(
        self,
        frame: Frame,
        tracks: list[Tracks],
        proposals: list[Proposals],
        feedback: list[Feedback],
        has_time: Callable[[], bool] = lambda: True,
    ) -> Parts:
        """`has_time` says whether one more crop would still meet a live frame's deadline."""
        self._quality = feedback[-1].quality if feedback else self._quality
        self._find.coarseness = self._quality.coarseness
        self._find.probability = proposals[-1].probability if proposals else self._find.probability
        people = tracks[-1].people if tracks else []
        waited_s = [frame.time_s - self._visits.get(track.id, _NEVER).time_s for track in people]
        # A first frame, or a photograph, has everyone in it looked at.
        turns = take_turns(people, waited_s, self._quality.crops if self._visits else len(people))
        visits: dict[int, _Visit] = {}
        for track in turns:
            if not visits or has_time():
                visits[track.id] = self._look(frame, track)
        if len(people) > 1:
            self._settle(visits, people)
        self._visits |= visits
        if tracks and len(self._visits) > len(people):
            remembered = self._visits.keys() & tracks[-1].remembered
            self._visits = {person: self._visits[person] for person in remembered}
            self._find.keep_only(remembered)
        sightings = [visit.sighting for visit in visits.values() if visit.sighting]
        rejected = [person for person, visit in visits.items() if not visit.sighting]
        return Parts(frame.index, frame.time_ns, sightings, rejected, len(turns) - len(visits))

    def _look(self, frame: Frame, track: Track) -> _Visit:
        box, now = clipped(track.box, frame.size), frame.time_s
        if not (self._network and self._verifies):
            unjudged = self._network(frame.image, box) if self._network else None
            return _Visit(now, None, self._find(frame, track, box, 1.0, unjudged))
        reading, last = self._network(frame.image, box), self._visits.get(track.id, _NEVER)
        promising = not track.established and reading.presence > 0.5
        near = longer_side(box) > 0.6 * min(frame.size)  # there are few such, and each matters
        if promising and overlaps(box[None], reading.box[None])[0].item() < (0.85 if near else 0.6):
            reading = self._network(frame.image, clipped(reading.box, frame.size))  # better framed
        box = clipped(reading.box, frame.size)
        share = longer_side(box) / min(frame.size)
        odds = verification.log_odds(reading.presence, share)
        belief = verification.judge(track, odds, last.belief, now - last.time_s)
        # A sliver at the frame's side may be anything, and a newcomer must show more of themself.
        sliver = np.count_nonzero(reading.visibility > 0.5) < (1 if track.known else 3)
        if belief is None or (sliver and cut_at_one_side(box[None], frame.size[0])[0]):
            return _Visit(now)
        if not (track.known or (last.belief and last.belief.proven)):
            belief = verification.unless_vague(belief, reading, share)
        sighting = self._find(frame, track, box, 1 / (1 + math.exp(-odds)), reading)
        sighting.proven = belief.proven
        return _Visit(now, belief, sighting)

    def _settle(self, visits: dict[int, _Visit], people: list[Track]) -> None:
        earlier = {}
        for track in people:
            last = self._visits.get(track.id, _NEVER).sighting
            if last and track.shown and track.id not in visits:
                earlier[track.id] = rivals.pose_of(last)
                earlier[track.id][:, :2] += (track.box - last.box).reshape(2, 2).T @ (1, 0.5)
        sightings = [visit.sighting for visit in visits.values() if visit.sighting]
        for person in rivals.settle(sightings, people, earlier):
            visits[person] = _Visit(visits[person].time_s)
