"""The foreground node."""

from posewire.foreground.stage import ForegroundStage
from posewire.rehearsal import rehearse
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
        if tick.budget_s:
            proposals = stage.step(tick.frame, heard, max(1, int(tick.budget_s / _BUDGET_A_VIEW_S)))
        else:
            proposals = stage.step(tick.frame, heard)
        if not map_wanted:  # it is most of the message
            proposals.probability = None
        if frames.pixels.intact(tick.notice):
            out.send(proposals)
        node.finish(tick.frame.index)
