"""Condensation as the graph runs it: it comes last, so it publishes, and owns the budget."""

import secrets
from collections.abc import Callable

from posewire.articulation.finder import labels_a_part
from posewire.condensation.stage import CondensationStage
from posewire.core.boxes import stacked
from posewire.core.messages import Feedback, Frame, Proposals, Tracks
from posewire.core.poses import Poses, QualityInForce
from posewire.geometry.placement import Placement
from posewire.runtime.budget import BudgetController, fair
from posewire.settings import Settings

_HOPS_S = 0.0015  # association's ruling, and the way to a subscriber
_WAKING = 0.07  # of the budget, for waking late
_MISSED = 1.1  # budgets: what a frame is taken to need when articulation's answer came late


def new_run() -> str:
    return secrets.token_hex(4)


class Publisher:
    def __init__(
        self,
        settings: Settings,
        run: str,
        warn: Callable[[str], None],
        cores: float,
        *,
        watched: bool,
    ) -> None:
        self.stage, self._placement = CondensationStage(settings), Placement(settings.ground)
        self._camera, self._run, self._best = settings.capture.name, run, settings.best_quality
        self._warn, self._cores, self._watched = warn, cores, watched
        self._controller = BudgetController(self._best)
        self._labels = labels_a_part(settings.on_the_cpu.articulation, self._controller.ladder)
        self._own_s, self._warned = 0.001, False
        self._tracks: Tracks | None = None

    def step(self, frame: Frame, tracks: list[Tracks], proposals: list[Proposals]) -> Poses:
        started_s, self._tracks = frame.pace.spent_s(), tracks[-1] if tracks else None
        self._people, quality = self.stage.step(frame, tracks, proposals), self.stage.quality
        self._latency_s = frame.pace.spent_s()
        self._own_s += 0.2 * (self._latency_s - started_s - self._own_s)
        time_ns = frame.time_ns if frame.published_ns is None else frame.published_ns
        labels = self._labels[quality.coarseness, quality.effort, quality.makers_model]
        return Poses(
            camera=self._camera,
            run=self._run,
            frame=frame.index,
            time_ns=time_ns,
            size=frame.size,
            latency_ms=round(1000 * self._latency_s, 2),
            quality=QualityInForce(quality.particles, labels, quality.effort),
            primary=self.stage.primary.id,
            people=self._people,
            source=frame.info.file_name,
            stamp_ns=None if frame.info.stamp_ns == time_ns else frame.info.stamp_ns,
            frame_id=frame.info.frame_id,
            viewpoint=self._placement.viewpoint(frame),
        )

    def feedback(self, frame: Frame) -> Feedback:
        boxes = stacked([person.box for person in self._people])
        feedback = Feedback(frame=frame.index, boxes=boxes, quality=self._best)
        if frame.pace.budget_s:
            self._govern(frame, feedback)
        if self._watched:
            feedback.particles = self.stage.particle_positions()
        return feedback

    def _govern(self, frame: Frame, feedback: Feedback) -> None:
        controller, pace, tracks = self._controller, frame.pace, self._tracks
        allowed_s = min(pace.budget_s, self._cores * pace.period_s)
        # Time spent waiting for a silent articulation is not work, and no rung would save it.
        if tracks is None or tracks.answer != "silent":
            needed_s = max(self._latency_s, _MISSED * pace.budget_s)
            look_s = tracks.look_s if tracks else None
            if tracks and tracks.answer == "prompt":
                needed_s = self._latency_s + tracks.unfinished * (look_s or 0)
            controller.observe(frame.time_s, allowed_s, needed_s, len(self._people), look_s)
        feedback.quality = fair(controller.quality, self._best, len(self._people), pace.period_s)
        feedback.budget_s = pace.budget_s
        feedback.reserve_s = 1.3 * self._own_s + _HOPS_S + _WAKING * pace.budget_s
        feedback.rung, feedback.rungs = controller.rung, len(controller.ladder)
        feedback.hopeless = controller.hopeless
        if controller.hopeless and not self._warned:
            self._warn(
                f"the budget of {1000 * allowed_s:.1f} ms cannot be met here; "
                "going on at the lowest quality"
            )
            self._warned = True
