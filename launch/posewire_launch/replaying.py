"""Publishes a recording at its own pace."""

import itertools
import time
from pathlib import Path

import zmq

from posewire.core.errors import PosewireError
from posewire.core.poses import pack
from posewire.core.recording import read_recording
from posewire_launch import terminal
from posewire_launch.forwarder import Forwarder

_JOINING_S = 0.3  # for subscribers that are already waiting to connect
_LONGEST_PAUSE_S = 5.0


def replay(path: Path, endpoint: str, *, loop: bool, speed: float) -> None:
    """Messages go out as they were stored. Through loops, frames and times go on counting."""
    if (first := next(read_recording(path), None)) is None:
        raise PosewireError(f"the recording {path} is empty")
    forwarder = Forwarder(zmq.Context.instance(), endpoint, "", terminal.warn)
    due_s = time.monotonic() + _JOINING_S
    frames = 0
    elapsed_ns = 0
    last_ns = first["time_ns"]
    step_ns = 33_333_333
    try:
        for lap in itertools.count() if loop else range(1):
            for stored in read_recording(path, terminal.warn if lap == 0 else lambda _: None):
                message = stored | {
                    "frame": stored["frame"] + frames,
                    "time_ns": stored["time_ns"] + elapsed_ns,
                }
                step_ns = max(0, message["time_ns"] - last_ns) or step_ns
                pause_ns = message["time_ns"] - last_ns
                last_ns = message["time_ns"]
                due_s += min(max(pause_ns / 1e9, 0), _LONGEST_PAUSE_S) / speed
                time.sleep(max(0, due_s - time.monotonic()))
                forwarder.send(pack(message))
            frames = message["frame"] + 1 - first["frame"]
            elapsed_ns = last_ns + step_ns - first["time_ns"]
        time.sleep(0.1)
    finally:
        forwarder.close()
