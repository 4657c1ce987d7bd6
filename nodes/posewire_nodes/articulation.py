"""The articulation node."""

import math
import time

from posewire.articulation.stage import ArticulationStage
from posewire.runtime.warm_up import rehearse
from posewire_nodes.frames import Frames
from posewire_nodes.node import Node

_WAIT = 0.6  # of the budget, for association


def serve(node: Node) -> None:
    rehearse("articulation", node.plan.settings)
    stage, frames = ArticulationStage(node.plan.settings, watched=node.plan.watched), Frames(node)
    tracks = node.inlet("tracks")
    proposals = node.inlet("proposals")
    feedback = node.inlet("feedback")
    if node.plan.settings.articulation.on_joints:  # only limbs use the foreground
        proposals.mute()
    if not node.plan.live:  # the quality never changes
        feedback.mute()
    out, reserve_s, crop_s, last_start_s = node.outlet("parts"), 0.0, 0.0, math.inf

    def has_time() -> bool:
        return time.monotonic() < last_start_s

    for tick in frames:
        heard = (
            tick.this_frame(tracks, _WAIT),
            tick.this_frame(proposals, 0),
            tick.earlier_frames(feedback),
        )
        reserve_s = heard[2][-1].reserve_s if heard[2] else reserve_s
        if tick.budget_s:  # stop in time for condensation to use the result
            last_start_s = tick.captured_s + tick.budget_s - reserve_s - 1.5 * crop_s - 0.001
        node.begin()
        parts = stage.step(tick.frame, *heard, has_time)
        spent_s, crops = node.finish(tick.frame.index), len(parts.sightings) + len(parts.rejected)
        if crops:
            parts.crop_s = spent_s / crops
            crop_s += 0.1 * (parts.crop_s - crop_s)
        if frames.pixels.intact(tick.notice):
            out.send(parts)
