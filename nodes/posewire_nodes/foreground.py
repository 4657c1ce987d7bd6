"""The foreground node."""

from posewire.foreground.stage import ForegroundStage
from posewire.rehearsal import rehearse
from posewire_nodes.frames import Frames
from posewire_nodes.node import Node


def serve(node: Node) -> None:
    rehearse("foreground", node.plan.settings)
    stage = ForegroundStage(node.plan.settings)
    frames = Frames(node)
    feedback = node.inlet("feedback")
    out = node.outlet("proposals")
    for tick in frames:
        heard = tick.earlier_frames(feedback)
        node.begin()
        proposals = stage.step(tick.frame, heard)
        if frames.pixels.intact(tick.notice):
            out.send(proposals)
        node.finish(tick.frame.index)
