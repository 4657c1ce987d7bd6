"""Runs `Tracker` over videos, and scores the result with the outside scorer."""

import importlib.util
import itertools
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from types import ModuleType

import cv2
import numpy as np

from posewire import Tracker


def read_video(path: Path) -> tuple[Iterator[np.ndarray], float]:
    """In this thread, as the peers read theirs, so that both are timed alike."""
    capture = cv2.VideoCapture(str(path), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
    reads = (capture.read()[1] for _ in itertools.count())
    return itertools.takewhile(lambda image: image is not None, reads), capture.get(
        cv2.CAP_PROP_FPS
    )


def scorer(shared: Path, name: str = "score") -> ModuleType:
    sys.dont_write_bytecode = True
    spec = importlib.util.spec_from_file_location(name, shared / "bench" / f"{name}.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def stream_name(video: Path) -> str:
    return f"{video.parent.name if video.stem == 'video' else video.stem}.jsonl"


def track(
    videos: list[Path],
    results: Path,
    settings: dict | None = None,
    altered: Callable[[np.ndarray], np.ndarray] = lambda image: image,
) -> float:
    """Writes a stream for each video. Returns CPU milliseconds a frame, timed as the peers are."""
    spent = []
    cv2.setNumThreads(0)
    results.mkdir(parents=True, exist_ok=True)
    for video in videos:
        (frames, fps), tracker, lines = read_video(video), Tracker(settings), []
        for index, image in enumerate(map(altered, frames)):
            start = time.process_time()
            poses = tracker.update(image, index / fps)
            spent.append(time.process_time() - start)
            lines.append(json.dumps(poses.to_dict()) + "\n")
        (results / stream_name(video)).write_text("".join(lines), encoding="utf-8")
    return 1000 * float(np.mean(spent))


def peer(name: str, shared: Path, results: Path, videos: list[Path]) -> float:
    """Runs a competitor; returns its CPU milliseconds a frame. MediaPipe needs an environment of
    its own, whose interpreter MEDIAPIPE_PYTHON names."""
    python = os.environ["MEDIAPIPE_PYTHON"] if name == "mediapipe" else sys.executable
    command = [python, "-B", shared / "bench" / "peer.py", name, results, *videos]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["cpu_ms"]


def pose_videos(shared: Path, kind: str) -> list[Path]:
    return sorted((shared / "data" / "pose_video" / kind).glob("*.mp4"))


def track_videos(shared: Path) -> list[Path]:
    return sorted((shared / "data" / "tracks").glob("*/video.mp4"))


def rounded(scores: dict) -> str:
    return ", ".join(f"{name} {value:.1f}" for name, value in scores.items())


def write_video(path: Path, frames: Iterable[np.ndarray], fps: float = 30) -> Path:
    writer = None
    for image in frames:
        writer = writer or cv2.VideoWriter(
            str(path), cv2.VideoWriter.fourcc(*"mp4v"), fps, image.shape[1::-1]
        )
        writer.write(image)
    writer.release()
    return path
