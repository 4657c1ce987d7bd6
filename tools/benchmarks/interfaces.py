"""How long each command and each call takes, on a small input and a large one."""

import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from posewire import Poses, Subscriber, Tracker
from posewire.core.poses import unpack
from posewire.demo.world import crowd_scene, demo_scene
from posewire.pictorial import distance_transform
from tools.benchmarks.timing import median_ms
from tools.benchmarks.videos import read_video
from tools.processes import POSEWIRE, free_endpoint, posewire, publishing, started


def _report(label: str, *works: Callable[[], object]) -> None:
    seconds = []
    for work in works:
        start = time.monotonic()
        work()
        seconds.append(f"{time.monotonic() - start:.2f} s")
    print(f"{label}: {', '.join(seconds)}", flush=True)


def _command(*arguments: object) -> Callable[[], None]:
    return lambda: posewire(*arguments).check_returncode()


def _first_message(*arguments: object) -> None:
    endpoint = free_endpoint()
    with (
        Subscriber(endpoint, silence_s=60) as subscriber,
        started(*POSEWIRE, *arguments, "--publish", endpoint),
    ):
        subscriber.receive()


def commands(shared: Path, scratch: Path) -> None:
    """Wall seconds, once compiled."""
    short = shared / "data" / "clips" / "tfjs_pose_1.mp4"
    long = shared / "data" / "tracks" / "MOT17-09" / "video.mp4"
    photos, recording = [scratch / "small.jpg", scratch / "large.jpg"], scratch / "poses.jsonl"
    for photo, size in zip(photos, [(640, 360), (4608, 2592)], strict=True):
        cv2.imwrite(str(photo), cv2.resize(next(read_video(long)[0]), size))
    flow = ["--set", "association.method=flow"]
    for warming in ([], flow):
        posewire("track", photos[0], *warming)
    _report(
        "--help, cameras, keys",
        _command("--help"),
        _command("cameras"),
        _command("keys", scratch / "keys"),
    )
    _report("track a photograph", *(_command("track", photo, "--out", "-") for photo in photos))
    _report("parts", *(_command("parts", photo, photo.with_suffix(".png")) for photo in photos))
    for label, options in {
        "track a video": ["--out", recording],
        "the same, drawn": ["--out", scratch / "drawn.mp4"],
        "the same, by flow": flow,
    }.items():
        _report(label, *(_command("track", each, *options, "--force") for each in (short, long)))
    (scratch / "hour.jsonl").write_bytes(recording.read_bytes() * 200)
    _report(
        "replay, to its first message",
        *(partial(_first_message, "replay", each) for each in (recording, scratch / "hour.jsonl")),
    )
    _report("demo, to its first message", partial(_first_message, "demo", "--headless"))
    with publishing("replay", recording, "--loop") as (run, _):
        _report(
            "listen and top, for a tenth of a second",
            *(_command(name, run.args[-1], "--seconds", 0.1) for name in ("listen", "top")),
        )


def calls(shared: Path, scratch: Path) -> None:
    """One person at 320 x 240, then thirty at 3840 x 2160."""
    programs = ["from posewire import Subscriber", "from posewire import Tracker; Tracker()"]
    for program in programs:
        _report(program, partial(subprocess.run, [sys.executable, "-c", program], check=True))
    alone = replace(demo_scene((320, 240)), walkers=demo_scene().walkers[:1])
    for scene in (alone, crowd_scene(30, (3840, 2160))):
        tracker, spent_ms = Tracker(), []
        for now in np.arange(30) / 30:
            poses = tracker.update(scene.render(now)[0], now)
            spent_ms.append(poses.latency_ms)
        wire = poses.to_wire()
        print(
            f"{len(poses.people)} at {scene.size}: first update {spent_ms[0]:.1f} ms, "
            f"later ones {np.mean(spent_ms[1:]):.1f} ms, "
            f"to_dict {median_ms(poses.to_dict):.2f} ms, "
            f"receiving {median_ms(lambda wire=wire: Poses.from_dict(unpack(wire))):.2f} ms",
            flush=True,
        )
    for shape in ((32, 32), (2000, 2000)):
        cost = np.random.default_rng(0).uniform(0, 1e4, shape)
        spent = median_ms(partial(distance_transform, cost, [1, 1]), 3)
        print(f"distance_transform on {shape}: {spent:.2f} ms")
