"""Runs throwaway stages on a made-up scene, so that nothing compiles or loads in mid-stream."""

import os
from functools import cache
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from posewire.association import rivals
from posewire.core.candidates import heaviest
from posewire.core.looks import describe_boxes
from posewire.core.messages import (
    IDENTITY,
    MODES,
    Frame,
    Parts,
    Proposals,
    Request,
    Requests,
    Sighting,
    Track,
    Tracks,
)
from posewire.core.posture import flesh_corners
from posewire.core.quality import Quality
from posewire.core.skeleton import JOINTS
from posewire.demo.world import demo_scene
from posewire.runtime.graph import STEPS
from posewire.runtime.stages import Surroundings, make_stage
from posewire.settings import GroundPlane, Settings

_FRAMES = 3


@cache
def _scene() -> tuple[np.ndarray, np.ndarray, list[Sighting]]:
    image, truth = demo_scene((320, 240)).render(0.0)
    looks, sightings = describe_boxes(image, truth.boxes), []
    for key, (box, joints, look) in enumerate(
        zip(truth.boxes, truth.joints, looks, strict=True), 1
    ):
        modes = np.zeros((JOINTS, MODES, 4))
        modes[:, 0, :2], modes[:, 0, 2:] = joints, 1
        sighting = Sighting(
            key=key,
            box=box.copy(),
            presence=8.0,
            sharpness=-1.0,
            look=look,
            modes=modes,
            visibility=np.ones(JOINTS),
            sigma=np.ones(JOINTS),
            window=box.copy(),
            mask=np.full((32, 24), 128, np.uint8),
        )
        sightings.append(sighting)
    return image, truth.boxes, sightings


def script(index: int, quality: Quality) -> tuple[Frame, dict[str, list[Any]]]:
    """A frame, and a true message about it on every topic that a stage hears."""
    image, boxes, sightings = _scene()
    frame = Frame(index, index * 10**8, np.roll(image, 2 * index, axis=1))
    looks = [Request(key=each.key, box=each.box) for each in sightings[::3]]
    people = [
        Track(
            id=each.key,
            box=each.box,
            velocity=np.array([40.0, 0]),
            sighting=each,
            sighted_frame=index,
        )
        for each in sightings
    ]
    proposals = Proposals(
        frame=index,
        motion=IDENTITY,
        probability=np.zeros((12, 16), np.uint8),
        boxes=boxes,
        scores=np.full(len(boxes), 0.9),
        looks=np.array([each.look for each in sightings]),
    )
    return frame, {
        "feedback": [],
        "proposals": [proposals],
        "requests": [
            Requests(
                frame=index,
                looks=looks[: 2 - index],
                remembered=[each.key for each in looks],
                quality=quality,
            )
        ],
        "parts": [Parts(frame=index, time_ns=frame.time_ns, sightings=sightings)],
        "tracks": [Tracks(frame=index, people=people, motion=IDENTITY, quality=quality)],
    }


def _rare_paths(stage: str) -> None:
    """Those that the script does not take."""
    _, _, (sighting, *_) = _scene()
    if stage == "association":
        pose = rivals.pose_of(sighting, sighting.box)
        rivals.sameness(pose, pose, 1.0)
        rivals.return_borrowed(sighting.modes.copy(), sighting.visibility.copy(), pose, 1.0)
    elif stage != "foreground":
        flesh_corners(heaviest(sighting.modes), sighting.visibility > 0, 1.0)


_done: set[tuple[int, str, bytes]] = set()


def rehearse(name: str, settings: Settings) -> None:
    """Once in a process for each stage and settings. A forked node does it again, to take its own
    copies of the memory that it will write to."""
    if (key := (os.getpid(), name, msgspec.json.encode(settings))) in _done:
        return
    foreground = replace(settings.foreground, detections="")
    stage = make_stage(
        name, replace(settings, foreground=foreground, ground=GroundPlane()), Surroundings()
    )
    for index in range(_FRAMES):
        frame, messages = script(index, settings.best_quality)
        for step in (each for each in STEPS if each.stage == name):
            getattr(stage, step.method)(frame, *(messages[each.topic] for each in step.inputs))
    _rare_paths(name)
    _done.add(key)
