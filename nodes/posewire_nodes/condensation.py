"""The condensation node. It sees the whole latency, so it owns the budget, and publishes."""

import time

from posewire.condensation.stage import CondensationStage
from posewire.runtime.budget import BudgetController, fair
from posewire.runtime.bus.topics import END
from posewire.runtime.pose_message import Publisher
from posewire.runtime.warm_up import rehearse
from posewire_nodes.frames import Frames
from posewire_nodes.node import Node

_DELIVERY_S = 0.001  # the way to a subscriber
_WAKING = 0.07  # of the budget, for waking late
_MISSED = 1.1  # budgets: what a frame is taken to need when articulation's result never came


def serve(node: Node) -> None:
    settings = node.plan.settings
    rehearse("condensation", settings)
    stage, publisher = CondensationStage(settings), Publisher(settings, node.plan.run)
    controller, own_s, warned = BudgetController(settings.best_quality), 0.001, False
    proposals, tracks, parts = node.inlet("proposals"), node.inlet("tracks"), node.inlet("parts")
    poses_out, feedback_out = node.outlet("poses"), node.outlet("feedback")
    for tick in Frames(node):
        quality = controller.quality
        reserve_s = 1.3 * own_s + _DELIVERY_S + _WAKING * tick.budget_s
        found = tick.this_frame(parts, 1 - reserve_s / tick.budget_s if tick.budget_s else 1)
        heard = tick.this_frame(proposals, 0), tick.this_frame(tracks, 0), found
        node.begin()
        people, feedback = stage.step(tick.frame, *heard, quality)
        latency_s = time.monotonic() - tick.captured_s
        poses = publisher.poses(
            tick.frame, tick.notice.stamp_ns, latency_s, quality, people, stage.primary
        )
        poses_out.send(poses.to_wire())
        own_s += 0.2 * (node.finish(tick.frame.index) - own_s)
        if tick.budget_s:
            needed_s = max(latency_s, _MISSED * tick.budget_s)
            crop_s = found[-1].crop_s if found else None
            if found and found[-1].frame == tick.frame.index:
                needed_s = latency_s + found[-1].unfinished * (crop_s or 0)
            allowed_s = min(tick.budget_s, node.plan.cores * tick.notice.period_ns / 1e9)
            feedback.quality = controller.observe(
                tick.frame.time_s, allowed_s, needed_s, len(people), crop_s
            )
            period_s = tick.notice.period_ns / 1e9
            feedback.quality = fair(feedback.quality, settings.best_quality, len(people), period_s)
            feedback.reserve_s, feedback.budget_s = reserve_s, tick.budget_s
            if controller.hopeless and not warned:
                node.warn(
                    f"the budget of {1000 * allowed_s:.1f} ms cannot be met here; "
                    "going on at the lowest quality"
                )
                warned = True
        if node.plan.watched:
            feedback.particles = stage.particle_positions()
        feedback_out.send(feedback)
        node.status.quality = (
            f"{poses.quality.particles} particles, {poses.quality.labels} labels, "
            f"{quality.crops} crops"
        )
    poses_out.send(END)
