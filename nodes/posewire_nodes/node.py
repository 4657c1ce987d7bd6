"""What every node has: sockets, a heartbeat, and a way to stop."""

import gc
import multiprocessing
import os
import shutil
import signal
import stat
import sys
import threading
import time
from collections.abc import Callable
from ctypes import c_byte
from pathlib import Path

import cv2
import zmq
from setproctitle import setproctitle

from posewire.bus import codec, keys
from posewire.bus.sockets import Inlet, Outlet, Stopped, open_socket
from posewire.bus.topics import NODES, TOPICS, Status
from posewire.errors import PosewireError, SettingsError
from posewire_nodes.plan import Plan

HEARTBEAT_S = 0.2
FINAL = 3  # the exit status of a failure that no restart would mend
_ORPHAN_GRACE_S = 2.0


class Node:
    def __init__(self, name: str, plan: Plan, restarts: int, stop: c_byte) -> None:
        self.name, self.plan, self.restarts, self.context = name, plan, restarts, zmq.Context()
        self.status = Status(plan.settings.capture.name, name, os.getpid(), restarts=restarts)
        self._stop = stop
        self._inlets: list[Inlet] = []
        self._busy_since_s: float | None = None
        self._done = 0
        self._reports = open_socket(self.context, zmq.PUSH, linger_ms=500)
        self._report_lock = threading.Lock()
        self._reports.connect(plan.endpoints["reports"])
        if plan.keys:
            keys.check_clients(self.context, plan.keys)

    @property
    def stopping(self) -> bool:
        return bool(self._stop.value)

    def stop(self) -> None:
        self._stop.value = 1

    def check(self) -> None:
        if self.stopping:
            raise Stopped

    def inlet(self, topic: str) -> Inlet:
        self._inlets.append(
            Inlet(
                self.context,
                topic,
                self.plan.endpoints[topic],
                self.name,
                self.check,
                self.plan.keys,
            )
        )
        return self._inlets[-1]

    def outlet(self, topic: str) -> Outlet:
        """On a first start, waits for everyone who should hear it. Open the inlets before this."""
        outlet = Outlet(self.context, topic, self.plan.endpoints[topic], self.plan.keys)
        if not self.restarts:
            outlet.await_subscribers(
                {*TOPICS[topic].subscribers, *self.plan.listeners.get(topic, ())}, self.check
            )
        return outlet

    def begin(self) -> None:
        self._busy_since_s = time.monotonic()

    def finish(self, frame: int) -> float:
        """Returns how long the step took."""
        spent_s, self._busy_since_s = time.monotonic() - (self._busy_since_s or 0), None
        self.status.step_ms += (1000 * spent_s - self.status.step_ms) * (
            0.1 if self.status.frame >= 0 else 1
        )
        self.status.frame, self._done = frame, self._done + 1
        return spent_s

    def warn(self, text: str) -> None:
        self.report(warning=text)

    def report(self, *, warning: str = "", error: str = "", usage: bool = False) -> None:
        with self._report_lock:
            self.status.warning, self.status.error, self.status.usage = warning, error, usage
            if self._reports.poll(0, zmq.POLLOUT):
                self._reports.send(codec.encode(self.status))

    def beat(self, launcher: int) -> None:
        """Reports health; and if the launcher is killed, stops this node and clears up."""
        parent, counted, counted_s = multiprocessing.parent_process(), 0, time.monotonic()
        while os.getppid() == launcher and parent and parent.is_alive():
            now, busy_since_s = time.monotonic(), self._busy_since_s
            if now - counted_s >= 1:
                self.status.rate_hz = (self._done - counted) / (now - counted_s)
                counted = self._done
                counted_s = now
            self.status.busy_s = now - (busy_since_s or now)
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


def _drop_inherited_sockets() -> None:
    """A forked node would otherwise keep the launcher's port, and its subscribers, for ever."""
    with Path(os.devnull).open("rb") as nothing:
        for descriptor in (int(entry.name) for entry in Path("/proc/self/fd").glob("*")):
            try:
                if descriptor > 2 and stat.S_ISSOCK(os.fstat(descriptor).st_mode):
                    os.dup2(nothing.fileno(), descriptor)
            except OSError:  # the listing's own descriptor
                continue


def live(
    serve: Callable[[Node], None], name: str, plan: Plan, restarts: int, launcher: int, stop: c_byte
) -> None:
    """A node's whole life. Ctrl-C is the launcher's to handle, so that things stop in order."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    setproctitle(f"posewire {name} {plan.settings.capture.name}")
    _drop_inherited_sockets()
    cv2.setNumThreads(0)
    gc.freeze()  # a collection then has little to look through, and copies no shared page
    node, status = Node(name, plan, restarts, stop), 0
    # An output has files to finish.
    signal.signal(signal.SIGTERM, signal.SIG_DFL if name in NODES else lambda *_: node.stop())
    threading.Thread(target=node.beat, args=(launcher,), daemon=True).start()
    try:
        serve(node)
    except Stopped:
        pass
    except Exception as error:
        cause = (
            str(error)
            if isinstance(error, PosewireError)
            else f"{name} failed: {type(error).__name__}: {error}"
        )
        node.report(error=cause, usage=isinstance(error, SettingsError))
        if os.environ.get("POSEWIRE_TRACEBACK"):
            sys.excepthook(*sys.exc_info())
        status = FINAL if isinstance(error, PosewireError) else 1
    time.sleep(0.05)  # for ZeroMQ's thread to send what is queued; other threads hold its sockets
    os._exit(status)
