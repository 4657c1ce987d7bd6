"""Whether people keep their ids by each method, and over a long run of the built-in scene."""

from collections import Counter, defaultdict
from pathlib import Path

from posewire import Tracker
from posewire.core.boxes import overlaps, stacked
from posewire.demo.world import demo_scene
from tools.benchmarks.accuracy import print_track_scores
from tools.benchmarks.videos import track, track_videos

FPS = 30


def holders(minutes: float) -> dict[int, Counter]:
    """For each walker, in how many frames they had each id, while nobody hid them."""
    scene, tracker, held = demo_scene(), Tracker(), defaultdict(Counter)
    for index in range(round(60 * FPS * minutes)):
        image, truth = scene.render(index / FPS)
        people = tracker.update(image, index / FPS).people
        union = overlaps(truth.boxes, stacked([each.box for each in people]))[0]
        alone = overlaps(truth.boxes, truth.boxes)[1].sum(1) < 1.2
        for walker, shares in enumerate(union):
            if alone[walker] and shares.max(initial=0) > 0.5:
                held[walker][people[shares.argmax()].id] += 1
    return held


def pixel_methods(shared: Path, scratch: Path) -> None:
    for method in ("nearest", "mht", "jpda"):
        track(track_videos(shared), scratch / method, {"association.method": method})
        print_track_scores(shared, scratch / method, f"{method}:")


def demo_ids(shared: Path, scratch: Path) -> None:
    for walker, ids in sorted(holders(10).items()):
        print(f"walker {walker}: frames by id {dict(ids)}", flush=True)
