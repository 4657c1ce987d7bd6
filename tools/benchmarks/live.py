"""The live promise, as an outside subscriber sees it."""

import contextlib
import gc
import itertools
import json
import sys
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import psutil

from posewire import Subscriber
from posewire.core.boxes import overlaps
from posewire.demo.world import crowd_scene
from tools.benchmarks.videos import read_video, scorer, track, write_video
from tools.processes import POSEWIRE, first_where, free_endpoint, started

SEQUENCE = "MOT17-09"


def heard(*arguments: object, meanwhile: Callable[[dict], None] = lambda _: None) -> list[dict]:
    """Every message of a live run, each with its `delay_ms` from capture to here."""
    endpoint, messages = free_endpoint(), []
    gc.freeze()  # or this listener would stall for several frames to look through its libraries
    with (
        Subscriber(endpoint, newest_only=False, silence_s=600) as subscriber,
        started(
            *POSEWIRE, "track", *arguments, "--live", "--headless", "--publish", endpoint
        ) as run,
    ):
        while (poses := subscriber.receive(0.3)) or run.poll() is None:
            if poses:
                messages.append(
                    subscriber.message | {"delay_ms": (time.time_ns() - poses.time_ns) / 1e6}
                )
                meanwhile(messages[-1])
    return messages


def _punctual(messages: list[dict], limit_ms: float, frames: int) -> str:
    delays = np.array([message["delay_ms"] for message in messages])
    quality = ", ".join(
        f"{np.mean([message['quality'][key] for message in messages]):.0f} {key}"
        for key in ("particles", "labels")
    )
    share = 100 * (delays <= limit_ms).sum() / frames
    return (
        f"{share:.1f} % within {limit_ms:g} ms, median {np.median(delays):.1f} ms; mean {quality}"
    )


def _hota(shared: Path, scratch: Path, messages: list[dict] | None = None) -> float:
    if messages:
        (scratch / f"{SEQUENCE}.jsonl").write_text(
            "".join(json.dumps(message) + "\n" for message in messages)
        )
    return scorer(shared).score_tracks(scratch, shared / "data" / "tracks")[SEQUENCE]["hota"]


def _busy_loops(stack: contextlib.ExitStack) -> None:
    for _ in range(2):
        stack.enter_context(started(sys.executable, "-c", "while True: pass"))


def live(shared: Path, scratch: Path) -> None:
    video = shared / "data" / "tracks" / SEQUENCE / "video.mp4"
    track([video], scratch)
    lock_step = _hota(shared, scratch)
    for label, limit_ms, options in (
        ("calm", 33, []),
        ("loaded", 33, []),
        ("10 ms", 10, ["--budget-ms", 10]),
    ):
        with contextlib.ExitStack() as stack:
            if label == "loaded":
                _busy_loops(stack)
            messages = heard(video, *options)
        print(
            f"{label}: {_punctual(messages, limit_ms, 525)}; "
            f"{100 * _hota(shared, scratch, messages) / lock_step:.0f} % of lock-step's HOTA",
            flush=True,
        )
    with contextlib.ExitStack() as stack:
        _busy_loops(stack)
        messages = heard(
            video, meanwhile=lambda message: stack.close() if message["frame"] >= 150 else None
        )
    best = [each["frame"] for each in messages if each["quality"] == messages[0]["quality"]]
    back = min((frame for frame in best if frame > 150), default=525)
    print(
        f"after the load, quality was back at its best in {(back - 150) / 30:.1f} s, and stayed "
        f"there for {sum(frame >= back for frame in best)} of the {525 - back} frames left",
        flush=True,
    )


def budgets(shared: Path, scratch: Path) -> None:
    """HOTA at each of several budgets."""
    video = shared / "data" / "tracks" / SEQUENCE / "video.mp4"
    for budget_ms in (4, 6, 10, 15, 33):
        messages = heard(video, "--budget-ms", budget_ms)
        hota = _hota(shared, scratch, messages)
        print(f"HOTA {hota:.1f}; {_punctual(messages, budget_ms, 525)}", flush=True)


def scale(shared: Path, scratch: Path) -> None:
    cv2.setNumThreads(0)
    for people, size in ((30, (1280, 720)), (8, (1280, 720)), (8, (3840, 2160))):
        scene, truths = crowd_scene(people, size), []
        frames = (
            truths.append(truth.boxes) or image
            for image, truth in map(scene.render, np.arange(180) / 30)
        )
        messages = heard(write_video(scratch / "crowd.mp4", frames))
        ids = [[] for _ in range(people)]
        for message in messages[30:]:
            union = overlaps(
                truths[message["frame"]],
                np.array([person["box"] for person in message["people"]]).reshape(-1, 4),
            )[0]
            for own, row in zip(ids, union, strict=True):
                own += [message["people"][row.argmax()]] if row.max(initial=0) > 0.5 else []
        switches = sum(
            one["id"] != other["id"] for own in ids for one, other in itertools.pairwise(own)
        )
        # It lapses after a third of a second.
        fresh = np.mean(["seen" in person["state"] for own in ids for person in own])
        print(
            f"{people} people at {size}: {_punctual(messages, 33, 180)}; "
            "after the first second "
            f"{100 * sum(map(len, ids)) / people / len(messages[30:]):.1f} % found, "
            f"{switches} switches, {100 * fresh:.1f} % freshly seen; "
            f"Tracker {track([scratch / 'crowd.mp4'], scratch):.1f} ms",
            flush=True,
        )


def start(shared: Path, scratch: Path) -> None:
    for size in ((1280, 720), (3840, 2160)):
        frames = (
            cv2.resize(image, size)
            for image in itertools.islice(
                read_video(shared / "data" / "tracks" / SEQUENCE / "video.mp4")[0], 60
            )
        )
        video, endpoint = write_video(scratch / "video.mp4", frames), free_endpoint()
        began_s = time.monotonic()
        with (
            Subscriber(endpoint, silence_s=600) as subscriber,
            started(
                *POSEWIRE, "track", video, "--live", "--loop", "--headless", "--publish", endpoint
            ) as run,
        ):
            first_where(subscriber, lambda poses: poses.people)
            first_s = time.monotonic() - began_s
            first_where(subscriber, lambda poses: poses.frame > 120)
            print(
                f"{size}: first poses after {first_s:.2f} s; {pss_mb(run):.0f} MB in all",
                flush=True,
            )


def pss_mb(run: psutil.Process) -> float:
    return sum(each.memory_full_info().pss for each in (run, *run.children(recursive=True))) / 1e6


def cameras(shared: Path, scratch: Path) -> None:
    """One person in each, at 640 x 480 and 15 frames a second, decoding included."""
    frames = [
        cv2.resize(image, (640, 480))
        for image in read_video(shared / "data" / "clips" / "tfjs_pose_1.mp4")[0]
    ]
    video = write_video(scratch / "video.mp4", frames := frames + frames[::-1], 15)
    for count in (each * psutil.cpu_count() for each in (8, 12, 20)):
        (scratch / "site.toml").write_text(f"run.source = '{video}'\n" + "[[cameras]]\n" * count)
        messages = heard("--launch", scratch / "site.toml", "--effort", "fast")
        served = Counter(message["camera"] for message in messages).values()
        print(
            f"{count} cameras on {psutil.cpu_count()} cores: "
            f"{_punctual(messages, 67, count * len(frames))}; 99 % of those published within "
            f"{np.percentile([message['delay_ms'] for message in messages], 99):.0f} ms; "
            f"each got {min(served)} to {max(served)} of {len(frames)} frames",
            flush=True,
        )
