"""The whole pipeline in one process."""

import math
import time
from collections.abc import Mapping
from typing import Any

import numpy as np

from posewire.articulation.stage import ArticulationStage
from posewire.association.stage import AssociationStage
from posewire.condensation.stage import CondensationStage
from posewire.core.errors import SettingsError
from posewire.core.messages import Feedback, Frame, Parts
from posewire.core.pixels import FrameError, as_bgr
from posewire.core.poses import Poses
from posewire.core.validation import checked
from posewire.foreground.stage import ForegroundStage
from posewire.runtime.bus.topics import STAGES
from posewire.runtime.pose_message import Publisher, new_run
from posewire.runtime.warm_up import rehearse
from posewire.settings import Settings


class Tracker:
    """Finds and follows the people in one camera's frames, at a fixed quality.

    `settings` is nested as in a launch file: `{"articulation": {"likelihood": "boosted"}}`.
    """

    def __init__(self, settings: Mapping[str, Any] | Settings | None = None) -> None:
        self.settings: Settings = (
            settings if isinstance(settings, Settings) else checked(settings or {}, Settings)
        )
        self.foreground = ForegroundStage(self.settings)
        self.association = AssociationStage(self.settings)
        self.articulation = ArticulationStage(self.settings)
        self.condensation = CondensationStage(self.settings)
        self._quality = self.settings.best_quality
        self._publisher = Publisher(self.settings, new_run())
        self.parts: list[Parts] = []
        self._feedback: list[Feedback] = []
        self._count, self._time_ns = 0, -math.inf
        for stage in STAGES:
            rehearse(stage, self.settings)

    def update(self, bgr: np.ndarray, time_s: float) -> Poses:
        """Track the next frame. `time_s` may count from anywhere, but must not run backwards."""
        if self.settings.association.method == "flow":
            raise SettingsError(
                "association.method=flow needs the whole file: use `posewire track`"
            )
        if not abs(time_s) < 9e9:
            raise FrameError(f"time_s must be a finite number of seconds, not {time_s}")
        if (time_ns := round(float(time_s) * 1e9)) < self._time_ns:
            raise FrameError(
                f"time_s must not run backwards: {time_s} comes after {self._time_ns / 1e9}"
            )
        poses = self.step(Frame(self._count, time_ns, as_bgr(bgr)))
        self._count, self._time_ns = self._count + 1, time_ns
        return poses

    def step(self, frame: Frame) -> Poses:
        """One lock-step round. Each stage hears exactly what its node would."""
        started = time.perf_counter()
        self.proposals = proposals = [self.foreground.step(frame, self._feedback)]
        tracks = [self.association.step(frame, proposals, self.parts)]
        self.parts = [self.articulation.step(frame, tracks, proposals, self._feedback)]
        people, feedback = self.condensation.step(
            frame, proposals, tracks, self.parts, self._quality
        )
        self._feedback = [feedback]
        return self._publisher.poses(
            frame,
            frame.time_ns,
            time.perf_counter() - started,
            self._quality,
            people,
            self.condensation.primary,
        )
