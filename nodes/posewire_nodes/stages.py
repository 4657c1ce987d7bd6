"""Runs stages of the graph as a node: one, or several that share a process."""

import os
from typing import Any

from posewire.core.messages import OverwrittenError
from posewire.core.poses import Poses
from posewire.runtime.bus.sockets import Inlet, Mailbox
from posewire.runtime.bus.topics import END
from posewire.runtime.graph import STEPS, Input, publisher_of
from posewire.runtime.stages import Surroundings, make_stage, reads_map
from posewire.runtime.warm_up import rehearse
from posewire_nodes.frames import Frames, Tick
from posewire_nodes.node import Node

_BELOW_CAPTURE = 8  # niceness; it yields to other programs too, so only on so little of a core:
_STARVED = 0.25


class StageNode:
    def __init__(self, node: Node) -> None:
        self._node, plan = node, node.plan
        for name in node.roles if plan.live else ():  # so that the first frames are not late
            rehearse(name, plan.settings)
        node.status.warm = True
        around = Surroundings(
            run=plan.run,
            warn=node.warn,
            restarts=node.restarts,
            watched=plan.watched,
            cores=plan.cores,
            trajectories=plan.trajectories,
        )
        self._stages = {name: make_stage(name, plan.settings, around) for name in node.roles}
        self._steps = [step for step in STEPS if step.stage in node.roles]
        self._inlets = {
            (step.stage, each.topic): self._inlet(step.stage, each.topic)
            for step in self._steps
            for each in step.inputs
        }
        self._mailboxes = {
            step.output: [
                inlet
                for (_, topic), inlet in self._inlets.items()
                if topic == step.output and isinstance(inlet, Mailbox)
            ]
            for step in self._steps
        }
        self._outlets = {
            topic: node.outlet(topic) for topic in self._mailboxes if node.listeners(topic)
        }
        self._reserve_s = 0.0

    def _inlet(self, stage: str, topic: str) -> Inlet | Mailbox:
        if publisher_of(topic) in self._node.roles:
            return Mailbox()
        inlet = self._node.inlet(topic, stage)
        only_for_the_map = topic == "proposals" and stage != "association"
        if only_for_the_map and not reads_map(stage, self._node.plan.settings):
            inlet.mute()
        return inlet

    def serve(self) -> None:
        node = self._node
        for tick in Frames(node, pixels=node.roles != ("association",)):
            spent_s = dict.fromkeys(node.roles, 0.0)
            try:
                for step in self._steps:
                    heard = [self._hear(step.stage, each, tick) for each in step.inputs]
                    node.begin()
                    method = getattr(self._stages[step.stage], step.method)
                    self._send(step.output, method(tick.frame, *heard))
                    spent_s[step.stage] += node.pause()
            except OverwrittenError:
                node.pause()
                node.status.dropped += 1
            else:
                node.finish(tick.frame.index, spent_s)
        if "poses" in self._outlets:
            self._outlets["poses"].send(END)

    def _hear(self, stage: str, wanted: Input, tick: Tick) -> list[Any]:
        inlet = self._inlets[stage, wanted.topic]
        if isinstance(inlet, Mailbox):
            return inlet.take()
        if wanted.earlier:
            return tick.earlier_frames(inlet)
        return tick.this_frame(
            inlet, wanted.share * tick.budget_s - wanted.reserves * self._reserve_s
        )

    def _send(self, topic: str, message: Any) -> None:
        self._reserve_s = getattr(message, "reserve_s", self._reserve_s)
        for mailbox in self._mailboxes[topic]:
            mailbox.put(message)
        if isinstance(message, Poses):
            quality, message = message.quality, message.to_wire()
            self._node.status.quality = (
                f"{quality.effort}, {quality.particles} particles, {quality.labels} labels"
            )
        if topic in self._outlets:
            self._outlets[topic].send(message)


def serve(node: Node) -> None:
    # A stage that is starved drops frames; a decoder that is starved falls ever further behind.
    if node.plan.cores < _STARVED and hasattr(os, "nice"):
        os.nice(_BELOW_CAPTURE)
    StageNode(node).serve()
