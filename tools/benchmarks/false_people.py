"""How often somebody is published in held-out pictures that hold nobody.

python -m tools.benchmarks.false_people LABELS IMAGES
"""

from pathlib import Path

import cv2
import typer

from posewire import Tracker
from tools.fitting.roster import held_out_scenes


def main(labels: Path, images: Path) -> None:
    cv2.setNumThreads(0)
    tracker, counts = Tracker(), {}
    for scene in held_out_scenes(labels, images):
        if not len(scene.people):
            tracker.reset()
            counts.setdefault(scene.source, []).append(bool(tracker.update(scene.image, 0).people))
    for source, found in counts.items():
        print(f"{source}: somebody in {sum(found)} of {len(found)} pictures")


if __name__ == "__main__":
    typer.run(main)
