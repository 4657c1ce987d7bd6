"""The foreground node."""

from posewire.foreground.stage import ALL_VIEWS, ForegroundStage
from posewire.runtime.warm_up import rehearse
from posewire_nodes.frames import Frames
from posewire_nodes.node import Node

_BUDGET_A_VIEW_S = 0.03


def serve(node: Node) -> None:
    rehearse("foreground", node.plan.settings)
    stage = ForegroundStage(node.plan.settings)
    frames = Frames(node)
    feedback = node.inlet("feedback")
    out = node.outlet("proposals")
    settings = node.plan.settings
    map_wanted = (
        node.plan.watched
        or not settings.articulation.on_joints
        or "foreground" in settings.condensation.evidence
    )
    for tick in frames:
        heard = tick.earlier_frames(feedback)
        node.begin()
        views = max(1, int(tick.budget_s / _BUDGET_A_VIEW_S)) if tick.budget_s else ALL_VIEWS
        # In the second pass of `flow`, everyone has been found already.
        proposals = stage.step(tick.frame, heard, views if node.plan.trajectories is None else 0)
        if not map_wanted:  # it is most of the message
            proposals.probability = None
        if frames.pixels.intact(tick.notice):
            out.send(proposals)
        node.finish(tick.frame.index)
