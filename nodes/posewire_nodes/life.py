"""A node's process, from the fork to its exit status."""

import gc
import os
import signal
import stat
import sys
import threading
import time
from collections.abc import Callable
from ctypes import c_byte
from pathlib import Path

import cv2
from setproctitle import setproctitle

from posewire.core.errors import PosewireError, SettingsError
from posewire.runtime.bus.sockets import Stopped
from posewire.runtime.bus.topics import NODES
from posewire_nodes.node import Node
from posewire_nodes.plan import Plan

FINAL = 3  # the exit status of a failure that no restart would mend
# Ctrl-C, and a terminal that closes.
TERMINAL_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGHUP")]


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
    """A node's whole life."""
    for number in TERMINAL_SIGNALS:  # they are the launcher's to handle, so things stop in order
        signal.signal(number, signal.SIG_IGN)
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
