"""What every node has: sockets, a heartbeat, and a way to stop."""

import multiprocessing
import os
import shutil
import threading
import time
from ctypes import c_byte

import zmq

from posewire.core.names import as_utf8
from posewire.runtime.bus import codec, keys
from posewire.runtime.bus.sockets import Inlet, Outlet, Stopped, open_socket
from posewire.runtime.bus.topics import TOPICS, Status
from posewire_nodes.awake import AwakeClock
from posewire_nodes.plan import Plan

HEARTBEAT_S = 0.2
_ORPHAN_GRACE_S = 2.0
FINISH, ABANDON = 1, 2  # ways to stop: after what has come, or after the present message


class Node:
    def __init__(self, name: str, plan: Plan, restarts: int, stop: c_byte) -> None:
        self.name, self.plan, self.restarts, self.context = name, plan, restarts, zmq.Context()
        self.status = Status(plan.settings.capture.name, name, os.getpid(), restarts=restarts)
        self.roles = plan.together if name in plan.together else (name,)
        self.status.roles_ms = dict.fromkeys(self.roles, 0.0)
        self._stop = stop
        self._inlets: list[Inlet] = []
        self._awake, self._began_s = AwakeClock(), 0.0
        self._busy_since_s: float | None = None  # by the awake clock
        self._done = 0
        self._reports = open_socket(self.context, zmq.PUSH, linger_ms=500)
        self._report_lock = threading.Lock()
        self._reports.connect(plan.endpoints["reports"])
        if plan.keys:
            keys.check_clients(self.context, plan.keys)

    @property
    def stopping(self) -> bool:
        return bool(self._stop.value)

    @property
    def abandoning(self) -> bool:
        return self._stop.value == ABANDON

    def stop(self) -> None:
        self._stop.value = self._stop.value or FINISH

    def check(self) -> None:
        if self.stopping:
            raise Stopped

    def inlet(self, topic: str, role: str = "") -> Inlet:
        """For one of the node's roles, or for them all."""
        self._inlets.append(
            Inlet(
                self.context,
                topic,
                self.plan.endpoints[topic],
                (role,) if role else self.roles,
                self.check,
                self.plan.keys,
            )
        )
        return self._inlets[-1]

    def listeners(self, topic: str) -> set[str]:
        """Those who hear it in other processes."""
        return {*TOPICS[topic].subscribers, *self.plan.listeners.get(topic, ())} - {*self.roles}

    def outlet(self, topic: str) -> Outlet:
        """On a first start, waits for everyone who should hear it. Open the inlets before this."""
        plan = self.plan
        outlet = Outlet(self.context, topic, plan.endpoints[topic], plan.keys, live=plan.live)
        if not self.restarts:
            outlet.await_subscribers(self.listeners(topic), self.check)
        return outlet

    def begin(self) -> None:
        self._began_s, self._busy_since_s = time.perf_counter(), self._awake.now_s

    def pause(self) -> float:
        """Returns the time since `begin`."""
        self._busy_since_s = None
        return time.perf_counter() - self._began_s

    def finish(self, frame: int, spent_s: dict[str, float] | None = None) -> None:
        """`spent_s` is by role, where the frame was done in several steps."""
        means = self.status.roles_ms
        for role, each_s in (spent_s or {self.name: self.pause()}).items():
            means[role] += (1000 * each_s - means[role]) * (0.1 if self._done else 1)
        self.status.frame, self._done = frame, self._done + 1

    def warn(self, text: str) -> None:
        self.report(warning=text)

    def report(self, *, warning: str = "", error: str = "", usage: bool = False) -> None:
        with self._report_lock:
            self.status.warning, self.status.error = as_utf8(warning), as_utf8(error)
            self.status.usage = usage
            if self._reports.poll(0, zmq.POLLOUT):
                self._reports.send(codec.encode(self.status))

    def beat(self, launcher: int) -> None:
        """Reports health; and if the launcher is killed, stops this node and clears up."""
        parent, counted, counted_s = multiprocessing.parent_process(), 0, time.perf_counter()
        while os.getppid() == launcher and parent and parent.is_alive():
            now, busy_since_s = time.perf_counter(), self._busy_since_s
            if now - counted_s >= 1:
                self.status.rate_hz = (self._done - counted) / (now - counted_s)
                counted = self._done
                counted_s = now
            awake_s = self._awake.tick()
            self.status.busy_s = 0.0 if busy_since_s is None else awake_s - busy_since_s
            self.status.malformed = sum(inlet.malformed for inlet in self._inlets)
            refused = [
                inlet for inlet in self._inlets if inlet.refusals and inlet.refusals.happened()
            ]
            self.report(
                warning=f"{self.name} hears nothing from another node: {keys.Refusals.ADVICE}"
                if refused
                else ""
            )
            time.sleep(HEARTBEAT_S)
        self.stop()
        shutil.rmtree(self.plan.folder, ignore_errors=True)
        time.sleep(_ORPHAN_GRACE_S)
        os._exit(1)
