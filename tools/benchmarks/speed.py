"""CPU time a frame: beside the peers, across the processes, and as crowds grow."""

import itertools
import os
import resource
import time
from pathlib import Path

import cv2
import numpy as np

from posewire.association.stage import AssociationStage
from posewire.core.looks import describe_boxes
from posewire.core.messages import IDENTITY, Frame, Proposals
from posewire.core.validation import checked
from posewire.demo.world import Scene
from posewire.settings import Settings
from posewire.sources.videos import Video
from tools.benchmarks.videos import peer, pose_videos, read_video, track, track_videos, write_video
from tools.processes import posewire


def peers(shared: Path, scratch: Path) -> None:
    single = ["movenet", *["mediapipe"] * ("MEDIAPIPE_PYTHON" in os.environ)]
    alone, crowds = pose_videos(shared, "single"), track_videos(shared)
    for label, videos, rivals in (
        ("one person", alone, single),
        ("a crowd", crowds, ["multipose-512"]),
    ):
        # Taking turns shares out the spells when the machine is slow.
        batches = [videos[start::4] for start in range(4)]
        frames = [sum(Video(video).count for video in batch) for batch in batches]
        times = [
            [track(batch, scratch), *(peer(name, shared, scratch, batch) for name in rivals)]
            for batch in batches
        ]
        ours, *theirs = np.average(times, 0, frames)
        ratios = (
            f"{name} {ms:.1f} ms, ratio {ours / ms:.2f}"
            for name, ms in zip(rivals, theirs, strict=True)
        )
        print(f"{label}: {ours:.2f} ms;", "; ".join(ratios), flush=True)


def idle(shared: Path, scratch: Path) -> None:
    video = write_video(scratch / "empty.mp4", [Scene().empty()] * 600)
    print(f"an empty, still scene at 640 x 480: {track([video], scratch):.2f} ms", flush=True)


def _command_cpu_ms(*arguments: object) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    posewire("track", *arguments, "--headless").check_returncode()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return 1000 * (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def overhead(shared: Path, scratch: Path) -> None:
    """The command's CPU for a whole file, less its start-up, decoding, and `Tracker`'s own."""
    cv2.setNumThreads(0)
    for size in ((640, 480), (1920, 1080)):
        frames = [
            cv2.resize(image, size)
            for image in read_video(shared / "data" / "clips" / "tfjs_pose_1.mp4")[0]
        ]
        video = write_video(scratch / "video.mp4", itertools.chain(*[frames, frames[::-1]] * 3))
        count = 6 * len(frames)
        start = time.process_time()
        decoded = sum(1 for _ in read_video(video)[0])
        decoding, tracker = 1000 * (time.process_time() - start) / decoded, track([video], scratch)
        whole = (_command_cpu_ms(video) - _command_cpu_ms(video, "--seconds", 0.01)) / (count - 1)
        print(
            f"{size}: Tracker {tracker:.2f} ms, decoding {decoding:.2f} ms; "
            f"the processes add {whole - decoding - tracker:.2f} ms",
            flush=True,
        )


def association(shared: Path, scratch: Path) -> None:
    """People walk and cross at a constant density, and a tenth are missed in each frame."""
    for method in ("mht", "nearest", "jpda"):
        times = []
        for count in (10, 30, 100):
            rng, width = np.random.default_rng(0), 80 * count
            image = cv2.resize(rng.integers(0, 256, (6, width // 200, 3), np.uint8), (width, 600))
            places = rng.uniform(0, [width - 40, 500], (count, 2))
            speeds = rng.normal(0, [2, 0.5], (count, 2))
            looks = describe_boxes(
                image, np.column_stack([places, np.tile([40.0, 100], (count, 1))])
            )
            stage = AssociationStage(
                checked({"association.method": method, "articulation.verify": False}, Settings),
                print,
            )
            spent = []
            for index in range(200):
                seen = rng.random(count) < 0.9
                boxes = rng.normal(
                    np.column_stack([places + index * speeds, np.tile([40, 100], (count, 1))]), 2
                )[seen]
                proposals = Proposals(
                    frame=index,
                    motion=IDENTITY,
                    boxes=boxes,
                    scores=np.full(len(boxes), 0.95),
                    looks=looks[seen],
                )
                start = time.process_time()
                frame = Frame(index, index * 33_333_333, image)
                stage.ask(frame, [proposals], [])
                stage.rule(frame, [])
                spent.append(time.process_time() - start)
            times.append(f"{count} people {1000 * np.mean(spent[10:]):.2f} ms")
        print(f"{method}:", ", ".join(times), flush=True)
