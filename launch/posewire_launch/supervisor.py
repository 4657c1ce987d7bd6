"""Starts the nodes, forwards their poses, restarts those that fail, and stops them all in order."""

from collections.abc import Callable

import zmq

from posewire.core.errors import PosewireError, SettingsError
from posewire.runtime.bus import codec
from posewire.runtime.bus.sockets import Inlet, Outlet, bind, open_socket, waiting
from posewire.runtime.bus.topics import NODES, STAGES, Status
from posewire_launch import terminal
from posewire_launch.children import Child
from posewire_launch.forwarder import Forwarder
from posewire_nodes.awake import AwakeClock
from posewire_nodes.node import ABANDON
from posewire_nodes.plan import Plan

_ROUND_S = 0.05
_STATUS_S, _WARMING_S = 0.25, 5.0
_DRAIN_S, _QUIT_S, _FINISH_FILES_S = 1.0, 2.0, 20.0


class Pipeline:
    """One camera's nodes. It ends when its source does, when its window or pipe is closed, or
    in failure."""

    def __init__(
        self,
        plan: Plan,
        nodes: tuple[str, ...],
        context: zmq.Context,
        warn: Callable[[str], None],
        clock: AwakeClock,
    ) -> None:
        self.plan, self._warn, self._clock = plan, warn, clock
        names = [
            name for name in (*plan.outputs, *reversed(nodes)) if name not in plan.together[:-1]
        ]
        self.children = {name: Child(name, plan, clock) for name in names}
        self.poses = (
            Inlet(context, "poses", plan.endpoints["poses"], ("launcher",), lambda: None, plan.keys)
            if "condensation" in nodes
            else None
        )
        self.status = Outlet(context, "status", plan.endpoints["status"])
        self.failure: PosewireError | None = None
        self.published = 0
        self._ending_s: float | None = None
        self.hurried, self._dead = False, list[Child]()

    def end(self) -> None:
        """Capture stops first, and its last word passes down the line, so no frame is left half
        done."""
        if self._ending_s is None:
            self._ending_s = self._clock.now_s
            if capture := self.children.get("capture"):
                capture.ask_to_stop()

    def look(self) -> bool:
        """Notes who has died, and returns whether it is all over."""
        self._dead = [child for child in self.children.values() if not child.process.is_alive()]
        return self._ending_s is not None and len(self._dead) == len(self.children)

    def tend(self) -> None:
        for child in list(self.children.values()):
            if child.restart_at_s is not None:
                if self._clock.now_s >= child.restart_at_s and self._ending_s is None:
                    child.start()
            elif child in self._dead:
                self._mourn(child)
            elif self._ending_s is None:
                child.kill_if_frozen()
            elif not self._stays(child):
                self._see_off(child, self._clock.now_s - self._ending_s)

    def _see_off(self, child: Child, waited_s: float) -> None:
        """An output takes as long as its reader or its disk needs, unless the user is waiting."""
        if waited_s > _DRAIN_S:
            child.ask_to_stop()
        if self.hurried and waited_s > _QUIT_S and self.plan.outputs.get(child.name) == "-":
            child.ask_to_stop(ABANDON)
        if child.name.startswith("output") and not self.hurried:
            child.kill_if_frozen()
        elif waited_s > (_QUIT_S if child.name in NODES else _FINISH_FILES_S):
            child.process.kill()

    def hurry(self) -> None:
        if not self.hurried:
            if viewer := self.children.get("web"):  # its page must not call the file finished
                viewer.ask_to_stop()
            self.end()
            self.hurried, self._ending_s = True, self._clock.now_s

    def _stays(self, child: Child) -> bool:
        """A photograph's window, and a file's viewer, stay until the user has seen enough."""
        if self.hurried or self.failure:
            return False
        if child.name == "web":
            source = self.plan.source
            return source is not None and not source.live and not self.plan.seconds
        return child.name == "window" and self.plan.is_photograph

    @property
    def lingers(self) -> bool:
        """Only the viewer is left."""
        left = [child for child in self.children.values() if child not in self._dead]
        return [child.name for child in left] == ["web"] and self._stays(left[0])

    def _mourn(self, child: Child) -> None:
        if child.stopped and self._ending_s is None:  # by its own choice, as at a closed pipe
            self.hurry()
        if child.process.exitcode == 0 or (
            self._ending_s is not None and child.name in (*NODES, "window") and not child.error
        ):
            self.end()
        elif child.name == "window":
            self.failure = self.failure or PosewireError(
                f"{child.cause}; pass --headless where no window can be opened"
            )
            self.end()
        elif self._ending_s is None and child.plan_restart():
            self._warn(f"{child.cause}; restarting it")
        else:
            kind = SettingsError if child.error and child.error.usage else PosewireError
            self.failure = self.failure or kind(child.cause)
            self.end()


class Supervisor:
    def __init__(
        self,
        plans: list[Plan],
        nodes: tuple[str, ...],
        context: zmq.Context,
        forwarder: Forwarder | None,
        warn: Callable[[str], None],
    ) -> None:
        self._forwarder, self._warn, self._warned = forwarder, warn, dict[str, float]()
        self._clock = AwakeClock()
        self._reports = open_socket(context, zmq.PULL)
        bind(self._reports, plans[0].endpoints["reports"])
        self.pipelines = {
            plan.settings.capture.name: Pipeline(
                plan, nodes, context, self._warn_seldom, self._clock
            )
            for plan in plans
        }
        self._poller = zmq.Poller()
        for pipeline in self.pipelines.values():
            if pipeline.poses:
                self._poller.register(pipeline.poses.socket, zmq.POLLIN)

    def _warn_seldom(self, text: str) -> None:
        if self._clock.now_s - self._warned.get(text, -60.0) >= 60:
            self._warned[text] = self._clock.now_s
            self._warn(text)

    def run(self, interrupted: Callable[[], bool], progress: Callable[[int], None]) -> None:
        """Returns once every pipeline is over; raises the first failure, if there was one."""
        children = [
            child for pipeline in self.pipelines.values() for child in pipeline.children.values()
        ]
        try:
            interrupted()  # from here on, a signal is noted and does not raise
            captures = [child for child in children if child.name == "capture"]
            for child in (each for each in children if each not in captures):
                child.start()
            if len(captures) > 1:
                self._await_warmth([child for child in children if child.name in STAGES])
            for child in captures:
                child.start()
            self._watch(interrupted, progress)
        finally:
            for process in (child.process for child in children if hasattr(child, "process")):
                process.kill()
                process.join()
        for pipeline in self.pipelines.values():
            if pipeline.failure:
                raise pipeline.failure

    def _await_warmth(self, stages: list[Child]) -> None:
        """Or the first cameras' frames would be late, while the others' stages rehearse."""
        began_s = self._clock.tick()
        while self._clock.tick() < began_s + _WARMING_S and any(
            each.process.is_alive() and not (each.status and each.status.warm) for each in stages
        ):
            self._reports.poll(int(1000 * _ROUND_S))
            self._hear_reports()

    def _watch(self, interrupted: Callable[[], bool], progress: Callable[[int], None]) -> None:
        tended_s = told_s = self._clock.tick()
        running, lingering = list(self.pipelines.values()), False
        while running:
            self._poller.poll(int(1000 * _ROUND_S))
            self._forward()
            if (now := self._clock.tick()) - tended_s < _ROUND_S:
                continue
            # Whoever had died by now had said why before that, so look first and listen second.
            over = [pipeline for pipeline in running if pipeline.look()]
            self._hear_reports()
            for pipeline in running:
                if interrupted():
                    pipeline.hurry()
                pipeline.tend()
            running, tended_s = [pipeline for pipeline in running if pipeline not in over], now
            if running and not lingering and all(pipeline.lingers for pipeline in running):
                lingering = True
                terminal.say("finished; the viewer stays until Ctrl-C")
            for pipeline in over:
                if pipeline.failure and running:
                    self._warn(
                        f"{pipeline.plan.settings.capture.name} has stopped: {pipeline.failure}"
                    )
            if now - told_s >= _STATUS_S:
                told_s = now
                self._tell_status()
            progress(sum(pipeline.published for pipeline in self.pipelines.values()))
        self._forward()

    def _forward(self) -> None:
        for pipeline in self.pipelines.values():
            for wire in pipeline.poses.receive() if pipeline.poses else ():
                pipeline.published += 1
                if self._forwarder:
                    self._forwarder.send(wire)

    def _hear_reports(self) -> None:
        for status in (codec.decode(packed, Status) for packed in waiting(self._reports)):
            self.pipelines[status.camera].children[status.node].hear(status)
            if status.warning:
                self._warn_seldom(status.warning)

    def _tell_status(self) -> None:
        for camera, pipeline in self.pipelines.items():
            statuses = [child.status for child in reversed(pipeline.children.values())]
            nodes = [each for status in statuses if status for each in status.by_role()]
            pipeline.status.send(nodes)
            if self._forwarder:
                self._forwarder.send_status(camera, nodes)
