"""Publishes recordings at their own pace."""

import heapq
import itertools
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import zmq

from posewire.core.errors import PosewireError
from posewire.core.poses import pack
from posewire.core.recording import read_recording
from posewire_launch import terminal
from posewire_launch.forwarder import Forwarder

_JOINING_S = 0.3  # for subscribers that are already waiting to connect
_LONGEST_PAUSE_S = 5.0
_USUAL_STEP_NS = 33_333_333


def _check(paths: list[Path]) -> None:
    recorded: dict[str, Path] = {}
    for path in paths:
        if (first := next(read_recording(path), None)) is None:
            raise PosewireError(f"the recording {path} is empty")
        if (camera := first["camera"]) in recorded:
            raise PosewireError(
                f"{recorded[camera]} and {path} are both of the camera {camera}; "
                "replay one at a time"
            )
        recorded[camera] = path


def in_order(
    paths: list[Path], warn: Callable[[str], None], *, loop: bool
) -> Iterator[dict[str, Any]]:
    """The messages as they were stored, merged by time. Through loops, times and each camera's
    frames go on counting, and the cameras stay in step."""
    frames, elapsed_ns = dict[str, int](), 0
    for lap in itertools.count() if loop else range(1):
        recordings = [read_recording(path, warn if lap == 0 else lambda _: None) for path in paths]
        firsts, lasts, step_ns = dict[str, dict](), dict[str, dict](), _USUAL_STEP_NS
        for stored in heapq.merge(*recordings, key=lambda message: message["time_ns"]):
            camera = stored["camera"]
            step_ns = max(0, stored["time_ns"] - lasts.get(camera, stored)["time_ns"]) or step_ns
            firsts.setdefault(camera, stored)
            lasts[camera] = stored
            yield stored | {
                "frame": stored["frame"] + frames.get(camera, 0),
                "time_ns": stored["time_ns"] + elapsed_ns,
            }
        for camera, last in lasts.items():
            frames[camera] = frames.get(camera, 0) + last["frame"] + 1 - firsts[camera]["frame"]
        elapsed_ns += stored["time_ns"] + step_ns - min(each["time_ns"] for each in firsts.values())


def replay(paths: list[Path], endpoint: str, *, loop: bool, speed: float) -> None:
    _check(paths)
    forwarder = Forwarder(zmq.Context.instance(), endpoint, "", terminal.warn)
    due_s, last_ns = time.perf_counter() + _JOINING_S, None
    try:
        for message in in_order(paths, terminal.warn, loop=loop):
            pause_s = 0 if last_ns is None else (message["time_ns"] - last_ns) / 1e9
            due_s += min(max(pause_s, 0), _LONGEST_PAUSE_S) / speed
            last_ns = message["time_ns"]
            time.sleep(max(0, due_s - time.perf_counter()))
            forwarder.send(pack(message))
        time.sleep(0.1)
    finally:
        forwarder.close()
