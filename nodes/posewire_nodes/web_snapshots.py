"""For the viewer's node: joins each pose message to what the stages said about the same frame."""

from typing import Any

import numpy as np

from posewire.core.messages import Sighting
from posewire.runtime.bus.sockets import Inlet
from posewire.viewer.packet import Snapshot
from posewire_nodes.node import Node

_LIVE_WAIT_MS, _LOCK_STEP_WAIT_MS = 5, 1000


class Backlog:
    """One topic's messages. Behind a paced file, the stages are some frames ahead of the page."""

    def __init__(self, inlet: Inlet) -> None:
        self._inlet = inlet
        self._held: list[Any] = []
        self.newest: Any = None  # of those that have come due

    def due(self, frame: int, wait_ms: int = 0) -> list[Any]:
        self._held += self._inlet.receive()
        if not any(each.frame >= frame for each in self._held):
            self._held += self._inlet.receive(wait_ms)
        due = [each for each in self._held if each.frame <= frame]
        self._held = [each for each in self._held if each.frame > frame]
        self.newest = due[-1] if due else self.newest
        return due


class Snapshots:
    def __init__(self, node: Node) -> None:
        self._proposals, self._tracks, self._feedback = (
            Backlog(node.inlet(topic)) for topic in ("proposals", "tracks", "feedback")
        )
        self._wait_ms = _LIVE_WAIT_MS if node.plan.live else _LOCK_STEP_WAIT_MS
        self._sightings: dict[int, Sighting] = {}

    def of(self, poses: dict[str, Any], image: np.ndarray, period_s: float) -> Snapshot:
        frame = poses["frame"]
        self._feedback.due(frame, self._wait_ms)  # it is sent just after the poses
        self._proposals.due(frame)
        # A crowd takes turns to be looked at, so each person's last sighting stands.
        people = (each for tracks in self._tracks.due(frame) for each in tracks.people)
        sightings = self._sightings | {each.id: each.sighting for each in people if each.sighting}
        present = {person["id"] for person in poses["people"]}
        self._sightings = {who: each for who, each in sightings.items() if who in present}
        return Snapshot(
            poses,
            image,
            period_s,
            self._proposals.newest,
            list(self._sightings.values()),
            self._feedback.newest,
        )
