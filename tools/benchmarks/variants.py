"""How far the pose scores move when the same clips are mirrored or lit a little differently."""

import json
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from tools.benchmarks.videos import pose_videos, read_video, rounded, scorer, track

VARIANTS = ((False, 1.0), (True, 1.0), (False, 0.9), (True, 1.1))  # mirrored, and the gain
_OTHER_SIDE = {"left": "right", "right": "left"}


def _altered(image: np.ndarray, *, mirrored: bool, gain: float) -> np.ndarray:
    return cv2.convertScaleAbs(cv2.flip(image, 1) if mirrored else image, alpha=gain)


def _mirror_labels(videos: list[Path], folder: Path) -> Path:
    folder.mkdir()
    for video in videos:
        clip = json.loads(video.with_suffix(".json").read_bytes())
        last_column = next(read_video(video)[0]).shape[1] - 1
        clip["joints"] = [
            "_".join(_OTHER_SIDE.get(word, word) for word in name.split("_"))
            for name in clip["joints"]
        ]
        for person in (each for frame in clip["frames"] for each in frame):
            person["xy"] = [(last_column - x, y) for x, y in person["xy"]]
        (folder / f"{video.stem}.json").write_text(json.dumps(clip), encoding="utf-8")
    return folder


def variants(shared: Path, scratch: Path) -> None:
    for kind in ("single", "closeup"):
        videos = pose_videos(shared, kind)
        labels = {False: videos[0].parent, True: _mirror_labels(videos, scratch / kind)}
        for effort in ("balanced", "best"):
            rows = []
            for mirrored, gain in VARIANTS:
                altered = partial(_altered, mirrored=mirrored, gain=gain)
                track(videos, scratch, {"articulation.effort": effort}, altered)
                rows.append(scorer(shared).score_pose(scratch, labels[mirrored]))
            means = {name: np.mean([row[name] for row in rows]) for name in rows[0]}
            each = ", ".join(f"{row['pck']:.1f}" for row in rows)
            print(f"{kind}, {effort}: PCK {each}; on average {rounded(means)}", flush=True)
