"""One node's process: starting it, judging its health, and when to start it again."""

import multiprocessing
import os
import signal
import sys
import warnings
from dataclasses import replace
from importlib import import_module
from multiprocessing.process import BaseProcess
from typing import Any

from posewire.runtime.bus.topics import NODES, Status
from posewire.runtime.graph import STAGES
from posewire_nodes import life
from posewire_nodes.awake import AwakeClock
from posewire_nodes.node import FINISH, HEARTBEAT_S
from posewire_nodes.plan import Plan

# A forked node shares the launcher's compiled code, so it is warm at once and takes little memory.
PROCESSES: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
_SILENT_S, _STUCK_S = 1.2, 5.0  # of a live node
_PATIENT_S = 120.0  # in lock-step, and for a node that is starting
_MOST_RESTARTS, _FORGIVEN_S = 5, 60.0


def start(process: BaseProcess) -> None:
    with warnings.catch_warnings():
        # Python warns of forking beside threads, but a child touches none of theirs.
        warnings.simplefilter("ignore", DeprecationWarning)
        process.start()


class Child:
    def __init__(self, name: str, plan: Plan, clock: AwakeClock) -> None:
        self.name, self.plan, self._clock = name, plan, clock
        self.status: Status | None = None
        self.error: Status | None = None
        self.restart_at_s: float | None = None
        self._restarts, self._deaths_s = 0, list[float]()
        self._heard_s, self._frozen, self._spoke = 0.0, False, False
        self._stop = PROCESSES.RawValue("b")
        module = "stages" if name in STAGES else name.rstrip("0123456789")
        self._serve = import_module(f"posewire_nodes.{module}").serve

    def start(self) -> None:
        plan = self.plan
        if (
            self.name == "capture"
            and self.status
            and self.status.frame >= 0
            and (source := plan.source)
        ):
            missed = (self._clock.now_s - self._heard_s + HEARTBEAT_S) * max(
                source.fps, self.status.rate_hz
            )
            plan = replace(plan, resume_frame=self.status.frame + 2 + round(missed))
            source.known_good = True
        self.process = PROCESSES.Process(
            target=life.live,
            args=(self._serve, self.name, plan, self._restarts, os.getpid(), self._stop),
        )
        start(self.process)
        self._heard_s = self._clock.now_s
        self.restart_at_s = None
        self._frozen = False
        self.error = None
        self._spoke = False

    def ask_to_stop(self, how: int = FINISH) -> None:
        """By a flag and not a signal: a node that is sent SIGTERM has been killed, and is
        restarted."""
        self._stop.value = max(self._stop.value, how)

    @property
    def stopped(self) -> bool:
        """It was asked to stop, or chose to."""
        return bool(self._stop.value)

    def hear(self, status: Status) -> None:
        if status.pid == self.process.pid:
            self._heard_s = self._clock.now_s
            self._spoke = True
            self.error = status if status.error else self.error
            if status.frame >= 0 or self.status is None or self.status.frame < 0:
                self.status = status

    def kill_if_frozen(self) -> None:
        prompt = self.plan.live and self.name in NODES and self._spoke
        stuck = (
            self.name in NODES
            and self.status
            and self.status.pid == self.process.pid
            and self.status.busy_s > (_STUCK_S if prompt else _PATIENT_S)
        )
        if stuck or self._clock.now_s - self._heard_s > (_SILENT_S if prompt else _PATIENT_S):
            self._frozen = True
            self.process.kill()

    @property
    def cause(self) -> str:
        if self.error:
            return self.error.error
        if self._frozen:
            return f"{self.name} froze"
        if (code := self.process.exitcode) < 0:
            return f"{self.name} was ended by {signal.Signals(-code).name}"
        return f"{self.name} exited with status {code}"

    def plan_restart(self) -> bool:
        """Each restart within a minute waits twice as long. Returns False if there is to be none:
        in lock-step or in a file, a restart would leave a hole."""
        now = self._clock.now_s
        self._deaths_s = [*(each for each in self._deaths_s if now - each < _FORGIVEN_S), now]
        mendable = (
            self.plan.live and self.name in (*NODES, "web") and self.process.exitcode != life.FINAL
        )
        if mendable and len(self._deaths_s) <= _MOST_RESTARTS:
            self._restarts += 1
            self.restart_at_s = now + 0.025 * 2 ** len(self._deaths_s)
        return self.restart_at_s is not None
