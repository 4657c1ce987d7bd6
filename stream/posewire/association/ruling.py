"""Puts the people whom association publishes into its message."""

import numpy as np

from posewire.association.occlusion import distances
from posewire.core import limits
from posewire.core.boxes import stacked
from posewire.core.messages import Frame, Parts, Track, Tracks
from posewire.core.quality import Quality
from posewire.geometry.ground import GroundTracker


def ruling(
    frame: Frame,
    people: list[Track],
    keys: dict[int, int],
    parts: list[Parts],
    ground: GroundTracker,
    motion: np.ndarray,
    quality: Quality,
) -> Tracks:
    """Nearest first, each with their place in metres and their last sighting. `keys` are by id."""
    if len(people) > 1:
        order = np.argsort(distances(stacked([each.box for each in people]), frame.size[1]))
        people = [people[index] for index in order.tolist()[: limits.PEOPLE]]
    newest = {sighting.key: (each.frame, sighting) for each in parts for sighting in each.sightings}
    for person in people:
        if keys[person.id] in newest and not person.missed:
            person.sighted_frame, person.sighting = newest[keys[person.id]]
    ground.update(frame, people)
    tracks = Tracks(
        frame=frame.index, people=people, motion=motion, quality=quality, answer="silent"
    )
    if parts:
        tracks.answer = "prompt" if parts[-1].frame == frame.index else "late"
        tracks.unfinished, tracks.look_s = parts[-1].unfinished, parts[-1].look_s
    return tracks
