"""Runs one stage of the graph as a node."""

from typing import Any

from posewire.core.messages import OverwrittenError
from posewire.core.poses import Poses
from posewire.runtime.bus.topics import END
from posewire.runtime.graph import STEPS, Input
from posewire.runtime.stages import Surroundings, make_stage, reads_map
from posewire.runtime.warm_up import rehearse
from posewire_nodes.frames import Frames, Tick
from posewire_nodes.node import Node


class StageNode:
    def __init__(self, node: Node) -> None:
        self._node, plan = node, node.plan
        rehearse(node.name, plan.settings)
        around = Surroundings(
            run=plan.run,
            warn=node.warn,
            restarts=node.restarts,
            watched=plan.watched,
            cores=plan.cores,
            trajectories=plan.trajectories,
        )
        self._stage = make_stage(node.name, plan.settings, around)
        self._steps = [step for step in STEPS if step.stage == node.name]
        topics = [each.topic for step in self._steps for each in step.inputs]
        self._inlets = {topic: node.inlet(topic) for topic in topics}
        if node.name in ("articulation", "condensation") and not reads_map(
            node.name, plan.settings
        ):
            self._inlets["proposals"].mute()
        self._outlets = {step.output: node.outlet(step.output) for step in self._steps}
        self._reserve_s = 0.0

    def serve(self) -> None:
        for tick in Frames(self._node, pixels=self._node.name != "association"):
            try:
                spent_s = 0.0
                for step in self._steps:
                    heard = [self._hear(each, tick) for each in step.inputs]
                    self._node.begin(spent_s)
                    self._send(step.output, getattr(self._stage, step.method)(tick.frame, *heard))
                    spent_s = self._node.pause()
            except OverwrittenError:
                self._node.pause()
                self._node.status.dropped += 1
            else:
                self._node.begin(spent_s)
                self._node.finish(tick.frame.index)
        if "poses" in self._outlets:
            self._outlets["poses"].send(END)

    def _hear(self, wanted: Input, tick: Tick) -> list[Any]:
        inlet = self._inlets[wanted.topic]
        if wanted.earlier:
            return tick.earlier_frames(inlet)
        return tick.this_frame(
            inlet, wanted.share * tick.budget_s - wanted.reserves * self._reserve_s
        )

    def _send(self, topic: str, message: Any) -> None:
        self._reserve_s = getattr(message, "reserve_s", self._reserve_s)
        if isinstance(message, Poses):
            quality, message = message.quality, message.to_wire()
            self._node.status.quality = (
                f"{quality.effort}, {quality.particles} particles, {quality.labels} labels"
            )
        self._outlets[topic].send(message)


def serve(node: Node) -> None:
    StageNode(node).serve()
