"""A run from start to finish: check, warm up, supervise, clear up."""

import contextlib
import gc
import shutil
from collections.abc import Callable, Iterator

import cv2
import zmq

from posewire.core.messages import Frame, Trajectories
from posewire.core.pixels import as_bgr
from posewire.runtime.bus import addresses
from posewire.runtime.bus.topics import NODES
from posewire.runtime.warm_up import rehearse
from posewire.tracker import Tracker
from posewire_launch import terminal
from posewire_launch.forwarder import Forwarder
from posewire_launch.launchfile import Launch
from posewire_launch.planning import plan_camera, stages_among
from posewire_launch.supervisor import Supervisor
from posewire_nodes.plan import Plan


def run(
    cameras: list[Launch],
    interrupted: Callable[[], bool],
    nodes: tuple[str, ...] | None = None,
    forwarder: Forwarder | None = None,
) -> None:
    """Until `interrupted` is first called, Ctrl-C simply raises. `nodes` are those to run here,
    when the rest are started elsewhere."""
    cv2.setNumThreads(0)  # on frames this small, threads cost more CPU than they save time
    folder, context = addresses.run_folder(), zmq.Context()
    try:
        plans = [
            plan_camera(camera, index, len(cameras), folder, nodes)
            for index, camera in enumerate(cameras)
        ]
        reports, options = addresses.private_endpoint(folder, "reports"), cameras[0].run
        if (
            not forwarder
            and "condensation" in (nodes or NODES)
            and (options.publish or any(plan.live for plan in plans))
        ):
            forwarder = Forwarder(context, options.publish, options.keys, terminal.warn)
        for plan in plans:
            plan.endpoints["reports"] = reports
            _warm_up(plan, nodes)
            if plan.settings.association.method == "flow":
                plan.trajectories = _first_pass(plan)
            if port := plan.outputs.get("web"):
                terminal.say(f"viewer at http://127.0.0.1:{port}/")
        if nodes:
            terminal.say(f"starting {', '.join(nodes)}; frames flow once all five nodes are up")
        supervisor = Supervisor(plans, nodes or NODES, context, forwarder, terminal.warn)
        with _progress(plans, forwarder) as progress:
            supervisor.run(interrupted, progress)
        if not (nodes or interrupted() or options.publish or any(plan.outputs for plan in plans)):
            frames = sum(pipeline.published for pipeline in supervisor.pipelines.values())
            terminal.say(f"frames tracked: {frames}. To keep or see the poses, add --out or --web.")
    finally:
        if forwarder:
            forwarder.close()
        shutil.rmtree(folder, ignore_errors=True)


def _warm_up(plan: Plan, nodes: tuple[str, ...] | None) -> None:
    with terminal.if_slow("compiling for this machine; later runs start at once") as step:
        for stage in stages_among(nodes):
            step(stage)
            rehearse(stage, plan.settings)
    gc.freeze()  # poses pass through this process, and a full collection would hold up several


def _frames(plan: Plan) -> int | None:
    if plan.source is None or plan.live or plan.loop:
        return None
    return (
        min(plan.source.count or 10**9, round(plan.seconds * plan.source.fps))
        if plan.seconds
        else plan.source.count
    )


@contextlib.contextmanager
def _progress(plans: list[Plan], forwarder: Forwarder | None) -> Iterator[Callable[[int], None]]:
    counts = [_frames(plan) for plan in plans]
    label = f"publishing on {forwarder.endpoint}" if forwarder else "tracking"
    with terminal.progress(
        label,
        sum(filter(None, counts)) if all(counts) else None,
        hidden=any("-" in plan.outputs.values() for plan in plans),
    ) as update:
        yield update


def _first_pass(plan: Plan) -> Trajectories:
    from posewire.association.whole_file import Survey  # SciPy's graphs take long to import

    assert plan.source is not None
    tracker, survey = Tracker(plan.settings), Survey()
    tracker.association.on_scan = survey.hear
    with terminal.progress("first pass", _frames(plan)) as update:
        for index, picture in enumerate(filter(None, plan.source.pictures(lambda _: None))):
            if plan.seconds and picture.time_ns >= plan.seconds * 1e9:
                break
            frame = Frame(index, picture.time_ns, as_bgr(picture.image), picture.info)
            tracker.step(frame)
            survey.see_frame(frame.time_s, tracker.proposals[0].motion)
            update(index + 1)
    tracker.association.step(frame, [], tracker.parts)  # the last frame's verdicts
    return survey.trajectories()
