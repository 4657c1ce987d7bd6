"""Recovery from faults, and a long run."""

import signal
import time
from pathlib import Path

import numpy as np

from posewire import Subscriber
from posewire.demo.world import Scene, demo_scene
from posewire.runtime.bus.topics import NODES
from tools.benchmarks.live import pss_mb
from tools.benchmarks.videos import write_video
from tools.processes import (
    POSEWIRE,
    eventually,
    first_where,
    free_endpoint,
    node_of,
    publishing,
    started,
)

SOAK_FRAMES = 40_000


def faults(shared: Path, scratch: Path) -> None:
    """Seconds from the fault to the first seen joints of a frame captured after the restart."""
    with publishing("demo", "--loop", "--headless") as (run, subscriber):
        for name in NODES:
            times = []
            for fault in (signal.SIGKILL, signal.SIGSTOP):
                time.sleep(0.5)
                victim, struck_s = node_of(run, name), time.monotonic()
                victim.send_signal(fault)
                eventually(lambda name=name, victim=victim: node_of(run, name).pid != victim.pid)
                since_ns = time.time_ns()
                first_where(
                    subscriber,
                    lambda poses, since_ns=since_ns: (
                        poses.time_ns > since_ns
                        and any("seen" in person.state for person in poses.people)
                    ),
                )
                times.append(time.monotonic() - struck_s)
            print(f"{name}: killed {times[0]:.2f} s, frozen {times[1]:.2f} s", flush=True)


def soak(shared: Path, scratch: Path) -> None:
    """Lock-step, round a loop in which people come and go, and are forgotten in between."""
    casts = [[], *([walker] for walker in demo_scene().walkers[:3]), [], demo_scene().walkers[:2]]
    frames = (Scene(casts[index // 50], (320, 240)).render(index / 10)[0] for index in range(300))
    video = write_video(scratch / "visits.mp4", frames, 10)
    endpoint = free_endpoint()
    latencies = []
    ids = set()
    with (
        Subscriber(endpoint, newest_only=False, silence_s=600) as subscriber,
        started(*POSEWIRE, "track", video, "--loop", "--headless", "--publish", endpoint) as run,
    ):
        for poses in subscriber:
            latencies.append(poses.latency_ms)
            ids.update(subscriber.entered)
            if len(latencies) == SOAK_FRAMES // 5:
                print(
                    f"frame {poses.frame + 1}: {pss_mb(run):.1f} MB, "
                    f"latency {np.mean(latencies):.2f} ms, {len(ids)} ids so far",
                    flush=True,
                )
                latencies = []
            if poses.frame + 1 >= SOAK_FRAMES:
                return
