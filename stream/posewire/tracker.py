"""The whole pipeline in one process."""

import math
import time
from collections.abc import Mapping
from typing import Any

import numpy as np

from posewire.core.camera import CameraPose, FrameInfo
from posewire.core.errors import SettingsError
from posewire.core.messages import Frame, Pace
from posewire.core.pixels import FrameError, as_bgr
from posewire.core.poses import Poses
from posewire.core.validation import checked
from posewire.runtime.graph import STAGES
from posewire.runtime.inline import InlineGraph
from posewire.runtime.publisher import new_run
from posewire.runtime.stages import Surroundings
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
        self.reset()
        for stage in STAGES:
            rehearse(stage, self.settings)

    def reset(self) -> None:
        """Forget everyone, and the time. Ids start again, under a new `run`."""
        self.graph = InlineGraph(self.settings, Surroundings(run=new_run()))
        self._count, self._time_ns = 0, -math.inf

    def update(
        self, bgr: np.ndarray, time_s: float, camera_pose: np.ndarray | None = None
    ) -> Poses:
        """Track the next frame. `time_s` may count from anywhere, but must not run backwards.

        `camera_pose` is 4 x 4, from the camera's optical axes to the world.
        """
        started_s = time.perf_counter()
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
        info = FrameInfo(pose=None if camera_pose is None else CameraPose.of(camera_pose))
        pace = Pace(spent_s=lambda: time.perf_counter() - started_s)
        poses = self.graph.step(Frame(self._count, time_ns, as_bgr(bgr), info, pace))
        self._count, self._time_ns = self._count + 1, time_ns
        return poses
