"""Plays back the people that `flow` found."""

import itertools
from collections.abc import Callable

from posewire.association import occlusion
from posewire.association.entry import Entry, State
from posewire.association.requests import CROWD, Queue
from posewire.association.ruling import ruling
from posewire.core.messages import (
    IDENTITY,
    Feedback,
    Frame,
    Parts,
    Proposals,
    Requests,
    Tracks,
    Trajectories,
)
from posewire.geometry.ground import GroundTracker
from posewire.settings import Settings


class PlannedAssociation:
    """The association stage of the second pass."""

    def __init__(
        self, settings: Settings, warn: Callable[[str], None], trajectories: Trajectories
    ) -> None:
        self._trajectories, self._ground = trajectories, GroundTracker(settings.ground, warn)
        self._quality, self._given = settings.best_quality, not settings.verifies
        self._queue, self._motion = Queue(itertools.count()), IDENTITY
        self._entries: dict[int, Entry] = {}

    def ask(self, frame: Frame, proposals: list[Proposals], feedback: list[Feedback]) -> Requests:
        people, before = self._trajectories.get(frame.index, []), self._entries
        self._motion, self._entries = proposals[-1].motion, {}
        for person in people:
            entry = before.get(person.id) or Entry(track=None, key=person.id, box=person.box)
            entry.box, entry.velocity = person.box, person.velocity
            entry.state = State.COASTING if person.missed else State.CONFIRMED
            self._entries[person.id] = entry
        entries = list(self._entries.values())
        occlusion.cover(entries, frame.size[1])
        seen = [each for each in entries if each.state is State.CONFIRMED]
        most = self._quality.crops if before else len(seen)
        return Requests(
            frame=frame.index,
            looks=self._queue.next_looks(seen, frame.time_s, self._quality, most, fixed=True),
            remembered=list(self._entries),
            crowd=len(people) > CROWD,
            quality=self._quality,
        )

    def rule(self, frame: Frame, parts: list[Parts]) -> Tracks:
        people = self._trajectories.get(frame.index, [])
        for person in people:
            person.covered, person.fixed = self._entries[person.id].covered, self._given
            person.measured = None if person.missed else person.box
        keys = {person.id: person.id for person in people}
        return ruling(frame, people, keys, parts, self._ground, self._motion, self._quality)
