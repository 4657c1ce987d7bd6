"""Runs the stage graph in one thread, in lock-step."""

from typing import Any

from posewire.core.messages import Frame
from posewire.core.poses import Poses
from posewire.runtime.graph import STAGES, STEPS
from posewire.runtime.stages import Surroundings, make_stage
from posewire.settings import Settings


class InlineGraph:
    def __init__(self, settings: Settings, around: Surroundings) -> None:
        self.stages = {name: make_stage(name, settings, around) for name in STAGES}
        self.last: dict[str, list[Any]] = {step.output: [] for step in STEPS}  # by topic

    def step(self, frame: Frame) -> Poses:
        """Each stage hears exactly what its node would."""
        for step in STEPS:
            heard = (self.last[each.topic] for each in step.inputs)
            self.last[step.output] = [getattr(self.stages[step.stage], step.method)(frame, *heard)]
        return self.last["poses"][0]
