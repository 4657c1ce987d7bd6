"""Plays back the people that `flow` found."""

from posewire.association.occlusion import in_depth_order
from posewire.core.messages import Frame, Parts, Proposals, Tracks, Trajectories
from posewire.geometry.ground import GroundTracker
from posewire.settings import Settings


class PlannedAssociation:
    """The association stage of the second pass."""

    def __init__(self, settings: Settings, trajectories: Trajectories) -> None:
        self._trajectories, self._ground = trajectories, GroundTracker(settings.ground)

    def step(self, frame: Frame, proposals: list[Proposals], parts: list[Parts]) -> Tracks:
        people = in_depth_order(self._trajectories.get(frame.index, []), frame.size[1])
        self._ground.update(frame, people)
        return Tracks(frame.index, people, [person.id for person in people])
