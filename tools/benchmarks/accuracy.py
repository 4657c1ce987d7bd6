"""Accuracy through the whole pipeline, by the outside scorer."""

import json
from pathlib import Path

import cv2
import numpy as np

from posewire import Tracker
from posewire.demo.world import demo_scene
from tools.benchmarks.videos import pose_videos, rounded, scorer, stream_name, track, track_videos
from tools.processes import posewire


def _pose_scores(shared: Path, scratch: Path, kind: str, settings: dict | None = None) -> str:
    videos = pose_videos(shared, kind)
    spent_ms = track(videos, scratch / kind, settings)
    return (
        f"{rounded(scorer(shared).score_pose(scratch / kind, videos[0].parent))}; {spent_ms:.2f} ms"
    )


def print_track_scores(shared: Path, results: Path, label: str) -> None:
    scores = scorer(shared).score_tracks(results, shared / "data" / "tracks")
    print(
        label,
        "; ".join(
            f"{name} HOTA {row['hota']:.1f}, {row['switches']:.1f} switches"
            for name, row in scores.items()
        ),
        flush=True,
    )


def poses(shared: Path, scratch: Path) -> None:
    for kind in ("single", "closeup", "group", "bodies"):
        print(kind, _pose_scores(shared, scratch, kind), flush=True)


def identities(shared: Path, scratch: Path) -> None:
    spent_ms = track(track_videos(shared), scratch)
    print_track_scores(shared, scratch, f"from pixels, {spent_ms:.1f} ms:")


def methods(shared: Path, scratch: Path) -> None:
    """With given detections. Poses are not scored here, so one crop a frame will do."""
    for method in ("mht", "nearest", "jpda", "flow"):
        for video in (each for each in track_videos(shared) if "MOT17" not in str(each)):
            settings = ["--set", f"association.method={method}", "--set", "articulation.crops=1"]
            posewire(
                "track",
                video,
                "--headless",
                "--detections",
                video.with_name("det.txt"),
                *settings,
                "--out",
                scratch / method / stream_name(video),
            ).check_returncode()
        print_track_scores(shared, scratch / method, f"{method}:")


def _rendered_pck(likelihood: str, background: Path) -> float:
    scene, hits = demo_scene(), []
    tracker = Tracker(
        {"articulation.likelihood": likelihood, "foreground.background": str(background)}
    )
    for now in np.arange(100) / 10:
        image, truth = scene.render(now)
        found = np.array(
            [person.joints[5:, :2] for person in tracker.update(image, now).people]
        ).reshape(-1, 1, 12, 2)
        radius = 0.1 * np.ptp(truth.joints, axis=1).max(1, keepdims=True)
        hits.append(
            (np.linalg.norm(found - truth.joints[:, 5:], axis=3) < radius).mean(2).max(0, initial=0)
        )
    return 100 * float(np.mean(hits))


def likelihoods(shared: Path, scratch: Path) -> None:
    cv2.imwrite(str(scratch / "empty.png"), demo_scene().empty())
    for name in ("none", "silhouette", "colour", "boosted", "network"):
        scores = _pose_scores(shared, scratch, "single", {"articulation.likelihood": name})
        print(
            f"{name}: single {scores}; rendered scene PCK "
            f"{_rendered_pck(name, scratch / 'empty.png'):.1f}",
            flush=True,
        )


def evidence(shared: Path, scratch: Path) -> None:
    """What each part of the filter is worth, and what each rung of the budget's ladder costs."""
    variants = [{"condensation.steadiness": each} for each in (0, 4)]
    variants += [
        {"condensation.evidence": each} for each in ([], ["flow", "edges"], ["flow", "foreground"])
    ]
    for settings in [{}, *variants, {"condensation.particles": 8}, {"articulation.coarseness": 2}]:
        print(settings or "default", _pose_scores(shared, scratch, "single", settings), flush=True)


def clips(shared: Path, scratch: Path) -> None:
    for video in sorted((shared / "data" / "clips").iterdir()):
        spent_ms = track([video], scratch)
        stream = [
            json.loads(line)["people"]
            for line in (scratch / stream_name(video)).read_text().splitlines()
        ]
        counts = np.array(list(map(len, stream)))
        people = [person for frame in stream for person in frame]
        legs = np.mean([person["state"][13:].count("outside") / 4 for person in people] or [0])
        print(
            f"{video.stem}: nobody in {100 * np.mean(counts == 0):.0f} % of frames, "
            f"one person in {100 * np.mean(counts == 1):.0f} %, {counts[0]} in the first; "
            f"{len({person['id'] for person in people})} ids; "
            f"{100 * legs:.0f} % of knees and ankles outside; {spent_ms:.2f} ms",
            flush=True,
        )
