"""The association node."""

from posewire.association.planned import PlannedAssociation
from posewire.association.stage import AssociationStage
from posewire.runtime.warm_up import rehearse
from posewire_nodes.frames import Frames
from posewire_nodes.node import Node

_WAIT = 0.45  # of the budget, for foreground


def serve(node: Node) -> None:
    settings, trajectories = node.plan.settings, node.plan.trajectories
    rehearse("association", settings)
    stage = (
        AssociationStage(settings, node.restarts)
        if trajectories is None
        else PlannedAssociation(settings, trajectories)
    )
    proposals, parts = node.inlet("proposals"), node.inlet("parts")
    out = node.outlet("tracks")
    for tick in Frames(node, pixels=False):
        heard = tick.this_frame(proposals, _WAIT), tick.earlier_frames(parts)
        node.begin()
        out.send(stage.step(tick.frame, *heard))
        node.finish(tick.frame.index)
