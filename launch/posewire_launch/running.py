"""A run from start to finish: check, warm up, supervise, clear up."""

import contextlib
import gc
import signal
from collections.abc import Callable, Iterator

import cv2
import zmq

from posewire.core.compiled import cache_is_empty
from posewire.core.errors import PosewireError
from posewire.core.messages import Frame, Trajectories
from posewire.core.pixels import as_bgr
from posewire.runtime.bus import addresses
from posewire.runtime.bus.folder import run_folder
from posewire.runtime.bus.topics import NODES
from posewire.runtime.warm_up import rehearse
from posewire.settings import Settings
from posewire.viewer.ports import announcements
from posewire_launch import terminal
from posewire_launch.children import PROCESSES, start
from posewire_launch.forwarder import Forwarder
from posewire_launch.launchfile import Launch
from posewire_launch.planning import cores, plan_camera, stages_among
from posewire_launch.supervisor import Supervisor
from posewire_launch.targets import checked_targets
from posewire_nodes.plan import Plan

_Progress = Callable[[float], None]


@contextlib.contextmanager
def _planned(cameras: list[Launch], nodes: tuple[str, ...] | None) -> Iterator[list[Plan]]:
    targets = checked_targets(cameras)
    with run_folder() as folder:
        plans = [
            plan_camera(camera, targets[index], index, len(cameras), folder, nodes)
            for index, camera in enumerate(cameras)
        ]
        reports = addresses.private_endpoint(folder, "reports")
        viewers = {
            plan.settings.capture.name: int(plan.outputs["web"]) for plan in plans if plan.watched
        }
        for plan in plans:
            plan.endpoints["reports"], plan.viewers = reports, viewers
        yield plans


def run(
    cameras: list[Launch], interrupted: Callable[[], bool], nodes: tuple[str, ...] | None = None
) -> None:
    """Until `interrupted` is first called, Ctrl-C simply raises. `nodes` are those to run here,
    when the rest are started elsewhere."""
    context, options, forwarder = zmq.Context(), cameras[0].run, None
    with _planned(cameras, nodes) as plans, contextlib.ExitStack() as stack:
        if "condensation" in (nodes or NODES) and (
            options.publish or any(plan.live for plan in plans)
        ):
            forwarder = Forwarder(context, options.publish, options.keys, terminal.warn)
            stack.callback(forwarder.close)
        for plan in plans:
            warm_up(plan.settings, nodes)
            if plan.settings.association.method == "flow":
                with terminal.progress("first pass", _frames(plan)) as progress:
                    plan.trajectories = _first_pass(plan, progress)
        for line in announcements(plans[0].viewers):
            terminal.say(line)
        if nodes:
            terminal.say(f"starting {', '.join(nodes)}; frames flow once all five nodes are up")
        supervisor = Supervisor(plans, nodes or NODES, context, forwarder, terminal.warn)
        with _progress(plans, forwarder) as progress:
            supervisor.run(interrupted, progress)
        if not (nodes or interrupted() or options.publish or any(plan.outputs for plan in plans)):
            frames = sum(pipeline.published for pipeline in supervisor.pipelines.values())
            terminal.say(f"frames tracked: {frames}. To keep or see the poses, add --out or --web.")


def run_unattended(
    camera: Launch,
    interrupted: Callable[[], bool],
    warn: Callable[[str], None],
    progress: _Progress,
) -> None:
    """One file of a batch, after `warm_up`. `progress` is told the share that is done. It prints
    nothing, and raises unless the file was tracked to its end."""
    stopped = PosewireError("it was stopped before its end")

    def go_on(_: float) -> None:
        if interrupted():
            raise stopped

    with _planned([camera], None) as (plan,):
        if plan.settings.association.method == "flow":
            plan.trajectories = _first_pass(plan, go_on)
        supervisor, total = Supervisor([plan], NODES, zmq.Context(), None, warn), _frames(plan)
        supervisor.run(interrupted, lambda done: progress(min(1.0, done / total) if total else 0.0))
    if any(pipeline.hurried for pipeline in supervisor.pipelines.values()):
        raise stopped


def _compile(stage: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    cv2.setNumThreads(0)
    rehearse(stage, Settings())


def _compile_side_by_side(stages: list[str]) -> None:
    """Into the cache. At the defaults each kernel has one signature, so the writers agree."""
    workers = [PROCESSES.Process(target=_compile, args=(each,), daemon=True) for each in stages]
    for worker in workers:
        start(worker)
    for worker in workers:
        worker.join()


def warm_up(settings: Settings, nodes: tuple[str, ...] | None = None) -> None:
    cv2.setNumThreads(0)  # on frames this small, threads cost more CPU than they save time
    with terminal.if_slow("compiling for this machine; later runs start at once") as step:
        if cache_is_empty() and cores() > 1:
            _compile_side_by_side(stages_among(nodes))
        for stage in stages_among(nodes):
            step(stage)
            rehearse(stage, settings.on_the_cpu)
    gc.freeze()  # poses pass through this process, and a full collection would hold up several
    gc.set_threshold(700)  # Python's own: from here on, garbage may hold frames


def _frames(plan: Plan) -> int | None:
    if plan.source is None or plan.live or plan.loop:
        return None
    return (
        min(plan.source.count or 10**9, round(plan.seconds * plan.source.fps))
        if plan.seconds
        else plan.source.count
    )


@contextlib.contextmanager
def _progress(plans: list[Plan], forwarder: Forwarder | None) -> Iterator[_Progress]:
    counts = [_frames(plan) for plan in plans]
    label = f"publishing on {forwarder.endpoint}" if forwarder else "tracking"
    with terminal.progress(
        label,
        sum(filter(None, counts)) if all(counts) else None,
        hidden=any("-" in plan.outputs.values() for plan in plans),
    ) as update:
        yield update


def _first_pass(plan: Plan, progress: _Progress) -> Trajectories:
    from posewire.runtime.first_pass import first_pass  # SciPy's graphs take long to import

    def frames() -> Iterator[Frame]:
        assert plan.source is not None
        for index, picture in enumerate(filter(None, plan.source.pictures(lambda _: None))):
            if plan.seconds and picture.time_ns >= plan.seconds * 1e9:
                break
            yield Frame(index, picture.time_ns, as_bgr(picture.image), picture.info)
            progress(index + 1)

    return first_pass(plan.settings.on_the_cpu, frames())
