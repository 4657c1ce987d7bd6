"""Jitter on a still picture, beside MediaPipe's; and lag on a rendered wave."""

import os
from pathlib import Path

import cv2
import numpy as np

from posewire import Tracker
from posewire.demo.world import Scene, demo_scene
from tools.benchmarks.videos import peer, read_video, scorer, track

NOISE = 4  # grey levels


def _jitter_px(shared: Path, stream: Path) -> float:
    """The mean step of the limb joints between frames, once settled."""
    people = list(scorer(shared).read_stream(stream).values())[15:]
    return float(
        np.linalg.norm(
            np.diff([np.array(frame[0]["joints"])[5:, :2] for frame in people], axis=0), axis=2
        ).mean()
    )


def wave_lag_frames(settings: dict | None = None) -> float:
    """The delay that best lines the tracked wrist up with the true one."""
    scene = Scene(demo_scene().walkers[3:], (960, 720))
    tracker = Tracker(settings)
    found = []
    true = []
    for now in np.arange(75) / 30:
        image, truth = scene.render(now)
        found.append(tracker.update(image, now).people[0].joints[10, 0])
        true.append(truth.joints[0, 10, 0])
    delays, frames = np.arange(-1, 3, 0.05), np.arange(15, 70)
    return float(
        delays[
            np.argmin(
                [
                    np.std(np.array(found)[frames] - np.interp(frames - delay, np.arange(75), true))
                    for delay in delays
                ]
            )
        ]
    )


def steadiness(shared: Path, scratch: Path) -> None:
    rng = np.random.default_rng(0)
    for name in ("tfjs_pose_1.mp4", "tfjs_squats_rotation_tag.mp4"):
        still, video = next(read_video(shared / "data" / "clips" / name)[0]), scratch / "still.avi"
        writer = cv2.VideoWriter(
            str(video), cv2.VideoWriter.fourcc(*"FFV1"), 30, still.shape[1::-1]
        )
        for _ in range(75):
            writer.write(rng.normal(still, NOISE).clip(0, 255).astype(np.uint8))
        writer.release()
        track([video], scratch)
        report = (
            f"{name}, one frame with noise: joints move "
            f"{_jitter_px(shared, scratch / 'still.jsonl'):.3f} px a frame"
        )
        if "MEDIAPIPE_PYTHON" in os.environ:
            peer("mediapipe", shared, scratch, [video])
            report += f"; MediaPipe's {_jitter_px(shared, scratch / 'still.jsonl'):.3f}"
        print(report, flush=True)
    print(f"a rendered wave: lag {wave_lag_frames():.2f} frames", flush=True)
