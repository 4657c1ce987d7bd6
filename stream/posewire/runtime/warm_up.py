"""Runs throwaway stages on a made-up scene, so that nothing compiles or loads in mid-stream."""

import os
from functools import cache

import msgspec
import numpy as np
from msgspec.structs import replace

from posewire.articulation.stage import ArticulationStage
from posewire.association import merged
from posewire.association.stage import AssociationStage
from posewire.condensation.stage import CondensationStage
from posewire.core.looks import describe
from posewire.core.messages import IDENTITY, MODES, Frame, Parts, Proposals, Sighting, Track, Tracks
from posewire.core.skeleton import JOINTS
from posewire.demo.world import demo_scene
from posewire.foreground.stage import ForegroundStage
from posewire.settings import GroundPlane, Settings


@cache
def script() -> list[tuple[Frame, Proposals, Tracks, Parts]]:
    """Three frames, with a true message from every stage. Two of the people overlap."""
    image, truth = demo_scene((320, 240)).render(0.0)
    looks, tracks, sightings = describe(image, truth.boxes), [], []
    for index, (box, joints, look) in enumerate(
        zip(truth.boxes, truth.joints, looks, strict=True), 1
    ):
        modes = np.zeros((JOINTS, MODES, 4))
        modes[:, 0, :2], modes[:, 0, 2:] = joints, 1
        tracks.append(
            Track(index, box.copy(), np.array([40.0, 0]), 0.9, 1.0, True, True, False, 0.0)
        )
        sightings.append(
            Sighting(
                index,
                box.copy(),
                0.9,
                look,
                modes,
                np.ones(JOINTS),
                np.ones(JOINTS),
                box.copy(),
                np.full((32, 24), 128, np.uint8),
            )
        )
    proposals = Proposals(
        0, IDENTITY, np.zeros((12, 16), np.uint8), truth.boxes, np.full(len(looks), 0.9), looks
    )
    return [
        (
            Frame(index, index * 10**8, np.roll(image, 2 * index, axis=1)),
            replace(proposals, frame=index),
            Tracks(index, tracks, []),
            Parts(index, index * 10**8, sightings, []),
        )
        for index in range(3)
    ]


def _foreground(settings: Settings) -> None:
    stage = ForegroundStage(
        replace(settings, foreground=replace(settings.foreground, detections=""))
    )
    for frame, *_ in script():
        stage.step(frame, [])


def _association(settings: Settings) -> None:
    stage = AssociationStage(replace(settings, ground=GroundPlane()))
    for frame, proposals, _, parts in script():
        stage.step(frame, [proposals], [parts] if frame.index else [])
    merged.split(proposals.boxes, proposals.boxes)  # for when articulation falls silent


def _articulation(settings: Settings) -> None:
    frame, proposals, tracks, _ = script()[0]
    ArticulationStage(settings).step(
        frame, [replace(tracks, people=tracks.people[::3])], [proposals], []
    )


def _condensation(settings: Settings) -> None:
    stage = CondensationStage(settings)
    for frame, proposals, tracks, parts in script():
        stage.step(frame, [proposals], [tracks], [parts], settings.best_quality)


_REHEARSALS = {
    "foreground": _foreground,
    "association": _association,
    "articulation": _articulation,
    "condensation": _condensation,
}
_done: set[tuple[int, str, bytes]] = set()


def rehearse(stage: str, settings: Settings) -> None:
    """Once in a process for each stage and settings. A forked node does it again, to take its own
    copies of the memory that it will write to."""
    if (key := (os.getpid(), stage, msgspec.json.encode(settings))) not in _done:
        _REHEARSALS[stage](settings)
        _done.add(key)
