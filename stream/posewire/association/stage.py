"""The association stage. It asks for the looks that it needs, and rules on them in the same frame.

With the part network, a proposal only earns a look, and sightings are the observations. Without it,
or while articulation is silent, the proposals are.
"""

from collections.abc import Callable
from functools import reduce

import numpy as np

from posewire.association import observations, occlusion
from posewire.association.entry import Entry, State
from posewire.association.evidence import Observation, sigmoid
from posewire.association.matching import Matcher
from posewire.association.numbers import numbers
from posewire.association.requests import CROWD, Queue
from posewire.association.roster import Roster
from posewire.association.ruling import ruling
from posewire.core import limits
from posewire.core.boxes import longer_side, share_in_view, travel
from posewire.core.clock import Clock
from posewire.core.messages import (
    IDENTITY,
    Feedback,
    Frame,
    Parts,
    Proposals,
    Requests,
    Track,
    Tracks,
    then,
)
from posewire.geometry.ground import GroundTracker
from posewire.settings import Settings

_SILENCE_S = 0.5
_IN_VIEW = 0.3  # the share of a box that makes it worth a look
_FRESH_BOX = 0.45  # the weight of a sighting's own box against the filter's, which lags
_JUMP = 0.5  # sizes: a track that moves so far at one match has changed bodies


class AssociationStage:
    def __init__(self, settings: Settings, warn: Callable[[str], None], restarts: int = 0) -> None:
        method = settings.association.method
        self._given, self._splits = not settings.verifies, method != "flow"
        self.matcher = Matcher("mht" if method == "flow" else method)
        self.roster = Roster(numbers(settings.association), self.matcher.place_odds, restarts)
        self._queue, self._ground = Queue(self.roster.keys), GroundTracker(settings.ground, warn)
        self._clock, self._size, self._motion = Clock(), (0, 0), IDENTITY
        self._quality, self._reserve_s = settings.best_quality, 0.0
        self._silent_s, self._elapsed_s = 0.0, 0.0

    def ask(self, frame: Frame, proposals: list[Proposals], feedback: list[Feedback]) -> Requests:
        self._elapsed_s, roster = self._clock.advance(frame.time_ns), self.roster
        if feedback:
            self._quality, self._reserve_s = feedback[-1].quality, feedback[-1].reserve_s
        roster.begin(self._clock.now_s, frame.size)
        if afresh := frame.size != self._size or any(each.cut for each in proposals):
            # Pictures in a folder that do not follow on have nothing to do with each other.
            roster.cut(forget=frame.info.file_name is not None)
            self.matcher.table, self._queue = self.matcher.table[:0], Queue(roster.keys)
            self._size = frame.size
        self._motion = self._camera_motion(frame, proposals)
        self.matcher.predict(roster.now_s, self._motion)
        self.matcher.place(roster.entries)
        sought = self._sought()
        for found in proposals:
            if self._given or (self._silent_s > _SILENCE_S and len(found.boxes)):
                seen = observations.of_detections(
                    found, frame.size, sought, roster.numbers, splits=self._splits
                )
                self._weigh(seen, sought)
                sought = self._sought()
            elif len(found.boxes):
                followed = [each for each in sought if not each.missed]
                self._queue.propose(found, followed, roster.now_s)
        if self._given:
            sought = [each for each in sought if each.published]
        # A first frame, or a photograph, has everyone in it looked at.
        most = limits.PEOPLE if afresh else self._quality.crops
        looks = self._queue.next_looks(sought, roster.now_s, self._quality, most, fixed=self._given)
        return Requests(
            frame=frame.index,
            looks=looks,
            remembered=[*(each.key for each in sought), *self._queue.asked],
            crowd=not afresh and sum(each.published for each in sought) > CROWD,
            quality=self._quality,
            reserve_s=self._reserve_s,
        )

    def rule(self, frame: Frame, parts: list[Parts]) -> Tracks:
        roster = self.roster
        self._silent_s = 0.0 if parts else self._silent_s + self._elapsed_s
        parts = [each for each in parts if frame.time_ns - each.time_ns < _SILENCE_S * 1e9]
        for each in [] if self._given else parts:
            keys = {sighting.key for sighting in each.sightings}.union(each.empty)
            for key in each.empty:
                self._queue.distrust(key)
            if keys:
                seen = observations.of_sightings(each, frame, roster, self._queue)
                self._weigh(seen, [entry for entry in roster.entries if entry.key in keys])
        roster.rule()
        self.matcher.keep_only(roster.entries)
        people = [self._track(each, frame) for each in roster.entries if each.published]
        keys_of = {each.id: each.key for each in roster.entries}
        return ruling(frame, people, keys_of, parts, self._ground, self._motion, self._quality)

    def _camera_motion(self, frame: Frame, proposals: list[Proposals]) -> np.ndarray:
        """By the pixels; or by the camera's poses, where those showed none."""
        seen = reduce(then, (each.motion for each in proposals), IDENTITY)
        implied = self._ground.image_motion(frame)
        return implied if implied is not None and np.array_equal(seen, IDENTITY) else seen

    def _sought(self) -> list[Entry]:
        roster = self.roster
        sought = [
            each
            for each in roster.entries
            if each.track is not None
            and share_in_view(each.box, self._size) > _IN_VIEW * (not each.published)
            and (each.state is not State.LOST or roster.unfound_s(each) <= roster.numbers.search_s)
        ]
        occlusion.cover(sought, self._size[1])
        return sought

    def _weigh(self, seen: list[Observation], looked_for: list[Entry]) -> None:
        roster = self.roster
        by_track = {each.track: each for each in roster.entries}
        by_key, found = {each.key: each for each in roster.entries}, {}
        for match in self.matcher.match(seen, roster.entries, looked_for):
            if entry := by_track.get(match.track):
                roster.found(entry, match.observation, match.likeness, match.unrivalled)
            else:
                entry = roster.enrol(match.track, match.observation)
            found[entry] = entry.box
            # What articulation remembers of a body goes with the body.
            if (sighting := match.observation.sighting) and sighting.key != entry.key:
                if (asker := by_key.get(sighting.key)) and asker.key == sighting.key:
                    asker.key = next(roster.keys)
                entry.key = sighting.key
        for entry in looked_for:
            if entry not in found:
                if not (entry.missed or self._given) and entry.velocities:
                    since_s, velocity = entry.velocities[0]
                    self.matcher.resume(entry, velocity, roster.now_s - since_s)
                entry.missed = True
        self.matcher.place(roster.entries)
        for entry, expected in found.items():
            jump = max(map(abs, travel(expected, entry.box))) / longer_side(expected)
            entry.stint += bool(jump > _JUMP)
            entry.velocities.append((roster.now_s, entry.velocity))
            while entry.velocities[0][0] < roster.now_s - roster.numbers.run_up_s:
                entry.velocities.popleft()
        if self._given:  # so that a newcomer gets a look in their first frame
            roster.rule()

    def _track(self, entry: Entry, frame: Frame) -> Track:
        seen, box = entry.observation, entry.box
        measured = seen.box if seen and entry.found_s == self.roster.now_s else None
        if measured is not None and seen and seen.sighting:
            box = box + _FRESH_BOX * (measured - box)
        return Track(
            id=entry.id,
            box=box,
            velocity=entry.velocity,
            score=sigmoid(entry.score),
            id_probability=sigmoid(entry.sameness),
            missed=entry.state is State.COASTING,
            covered=entry.covered,
            fixed=self._given,
            measured=measured,
            stint=entry.stint,
        )
