"""CPU time a frame: beside the peers, by each interface, and as crowds grow."""

import itertools
import os
import subprocess
import sys
import time
from collections.abc import Callable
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
from tools.processes import POSEWIRE, free_endpoint, started

RUNS = 5
ONE_PERSON = "data/clips/tfjs_pose_1.mp4"


def _compare(label: str, ours: Callable[[int], float], theirs: Callable[[int], float]) -> None:
    """Taking turns shares out the spells when the machine is slow."""
    times = np.array([(ours(run), theirs(run)) for run in range(RUNS)])
    ratios = times[:, 1] / times[:, 0]
    print(
        f"{label}: {np.median(times[:, 0]):.2f} against {np.median(times[:, 1]):.2f}; "
        f"{np.median(ratios):.2f} times as fast ({ratios.min():.2f} to {ratios.max():.2f})",
        flush=True,
    )


def peers(shared: Path, scratch: Path) -> None:
    """CPU milliseconds a frame. A run is all the one-person clips, or another fifth of each
    street."""
    alone = pose_videos(shared, "single")
    rivals = [("balanced", "movenet"), ("fast", "movenet")]
    for effort, name in rivals + [("balanced", "mediapipe")] * ("MEDIAPIPE_PYTHON" in os.environ):
        _compare(
            f"one person, {effort}, {name}",
            lambda _, effort=effort: track(alone, scratch, {"articulation.effort": effort}),
            lambda _, name=name: peer(name, shared, scratch, alone),
        )
    fifths = [[] for _ in range(RUNS)]
    for video in track_videos(shared):
        frames, fps = read_video(video)
        for run, own in enumerate(fifths):
            part = itertools.islice(frames, Video(video).count // RUNS)
            own.append(write_video(scratch / f"{video.parent.name}-{run}.mp4", part, fps))
    _compare(
        "streets, multipose-512",
        lambda run: track(fifths[run], scratch),
        lambda run: peer("multipose-512", shared, scratch, fifths[run]),
    )


def _to_and_fro(clip: Path, out: Path, count: int, size: tuple[int, int]) -> Path:
    frames = [cv2.resize(image, size) for image in read_video(clip)[0]]
    return write_video(out, itertools.islice(itertools.cycle(frames + frames[::-1]), count))


def _peer_loop(shared: Path, name: str, *arguments: object) -> list[object]:
    script = Path(__file__).with_name("peer_loop.py")
    return [sys.executable, "-B", script, shared, name, *arguments]


def _paced_cpu_ms(*command: object) -> float:
    """Of all of a command's processes, for each frame at 30 a second, once it has started."""

    def spent_s() -> float:
        return sum(sum(each.cpu_times()[:2]) for each in (run, *run.children(recursive=True)))

    with started(*command) as run:
        time.sleep(7)  # past the start, on a slow processor too
        before_s = spent_s()
        time.sleep(4)
        return 1000 * (spent_s() - before_s) / (4 * 30)


def processes(shared: Path, scratch: Path) -> None:
    """One person, live, with decoding."""
    video = _to_and_fro(shared / ONE_PERSON, scratch / "video.mp4", 420, (640, 480))
    command = *POSEWIRE, "track", video, "--live", "--headless", "--publish", free_endpoint()
    for stages in ("apart", "together"):
        _compare(
            stages,
            lambda _, stages=stages: _paced_cpu_ms(*command, f"--set=run.stages={stages}"),
            lambda _: _paced_cpu_ms(*_peer_loop(shared, "movenet", video, "live")),
        )


def _wall_s(*command: object) -> float:
    began_s = time.perf_counter()
    subprocess.run(list(map(str, command)), capture_output=True, check=True)
    return time.perf_counter() - began_s


def files(shared: Path, scratch: Path) -> None:
    """Seconds for 1,000 frames, from the command to its exit. Only ours writes its poses."""
    street = shared / "data" / "tracks" / "MOT17-09" / "video.mp4"
    options = "--headless", "--out", scratch / "poses.jsonl", "--force"
    for clip, size, name in (
        (shared / ONE_PERSON, (640, 480), "movenet"),
        (street, (960, 540), "multipose-512"),
    ):
        video = _to_and_fro(clip, scratch / "video.mp4", 1000, size)
        _compare(
            name,
            lambda _, video=video: _wall_s(*POSEWIRE, "track", video, *options),
            lambda _, video=video, name=name: _wall_s(*_peer_loop(shared, name, video)),
        )


def idle(shared: Path, scratch: Path) -> None:
    video = write_video(scratch / "empty.mp4", [Scene().empty()] * 600)
    print(f"an empty, still scene at 640 x 480: {track([video], scratch):.2f} ms", flush=True)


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
