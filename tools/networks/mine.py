"""Find what the detector and the part network mistake for people, for training to dwell on.

    python -m tools.networks.mine RUN MODELS

MODELS is the folder of the two networks. Run it once both have trained for a while, and then
resume the part network's training.
"""

from pathlib import Path

import cv2
import numpy as np
import typer

from posewire.association.evidence import sigmoid
from posewire.core.boxes import clipped, distinct, overlaps
from posewire.networks.detector import Detector, View
from posewire.networks.parts import PartNetwork
from tools.networks import corpus as corpora

_LEAST_SCORE, _MOST_A_PICTURE = 0.15, 3
_SIDES_PX = (160, 192, 288)


def proposals(detector: Detector, image: np.ndarray, longer_side_px: int) -> np.ndarray:
    height, width = image.shape[:2]
    zoom = longer_side_px / max(width, height)
    size = max(1, round(width * zoom / 32)) * 32, max(1, round(height * zoom / 32)) * 32
    found = detector(image, View((0, 0, width, height), size), _LEAST_SCORE)
    return found[distinct(found[:, :4].copy(), found[:, 4], 0.5)]


def clear_of_people(boxes: np.ndarray, corners: np.ndarray) -> np.ndarray:
    people = np.column_stack([corners[:, :2], corners[:, 2:] - corners[:, :2]])
    union, inside = overlaps(np.ascontiguousarray(boxes), people)
    return (
        (union < 0.15) & (inside < 0.4) & (overlaps(people, np.ascontiguousarray(boxes))[1].T < 0.7)
    ).all(1)


def main(run: Path, models: Path, sets: Path = corpora.SETS) -> None:
    cv2.setNumThreads(0)
    corpus, rows = corpora.load(sets, run, run, run), []
    detector = Detector(str(models / "detector.onnx"))
    network = PartNetwork(models / "parts_full.onnx")
    for index, picture in enumerate(corpus.exhaustive):
        image = picture.image()
        boxes = proposals(detector, image, _SIDES_PX[index % len(_SIDES_PX)])[:, :4]
        for box in boxes[clear_of_people(boxes, picture.corners)][:_MOST_A_PICTURE]:
            # A false track settles where the network's own box leads it, so follow it there.
            settled = clipped(
                network(image, clipped(box, image.shape[1::-1])).box, image.shape[1::-1]
            )
            if settled[3] >= 24 and clear_of_people(settled[None], picture.corners)[0]:
                rows.append(
                    [
                        index,
                        *settled[:2],
                        *(settled[:2] + settled[2:]),
                        sigmoid(network(image, settled).presence),
                    ]
                )
    np.save(run / corpora.MISTAKES, rows)
    print(
        f"{len(rows)} mistakes, of which the part network believes "
        f"{sum(row[5] > 0.5 for row in rows)}"
    )


if __name__ == "__main__":
    typer.run(main)
