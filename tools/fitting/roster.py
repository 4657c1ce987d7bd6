"""Fit the roster's numbers on the pictures that training holds out.

    python -m tools.fitting.roster OUT.npz LABELS IMAGES [--detector-model M] [--parts-model M]

Each picture in which everyone is boxed becomes a short sequence: shrunk, moved and degraded. The
detector proposes, the networks look, and a logistic regression tells people from the rest.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import typer
from sklearn.linear_model import LogisticRegression

from posewire.articulation.reader import NOBODY, Reader
from posewire.association.evidence import features, logit
from posewire.core import fitted
from posewire.core.boxes import clipped, distinct, overlaps
from posewire.core.messages import Frame, Sighting
from posewire.networks.detector import Detector, views
from posewire.settings import Articulation
from tools.labels import image_files, is_held_out, read_labels
from tools.networks import augment

SETS = {
    "coco": "coco/fit.json",
    "voc": "voc/model_labelled.json",
    "pets": "pets/model_labelled.json",
}
KINDS = ("light", "full")
LONGER_SIDE_PX = 384
FALSE_PICTURES = 0.04  # the share of pictures with nobody in which someone may be confirmed
# The shares of looks at real people that may fall below each threshold.
DISMISSED, GLIMPSED, LOST = 0.03, 0.003, 0.02


class Scene(NamedTuple):
    image: np.ndarray
    people: np.ndarray  # boxes


class Look(NamedTuple):
    scene: int
    proposal: float  # the logit of the detector's score
    first: list[float]  # the features of a look
    second: list[float]  # and of one in the next frame
    real: bool


def held_out_scenes(labels: Path, images: Path) -> Iterator[Scene]:
    for folder, name in SETS.items():
        path, files = (
            (labels if (labels / name).exists() else images) / name,
            image_files(images / folder),
        )
        listed = (Path(each["file_name"]).name for each in json.loads(path.read_bytes())["images"])
        boxes = {name: [] for name in listed if is_held_out(name) and name in files}
        for label in read_labels(path):
            boxes.get(label.file_name, []).append(label.annotation["bbox"])
        for name, people in boxes.items():
            image = cv2.imread(str(files[name]))
            zoom = LONGER_SIDE_PX / max(image.shape)
            image = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
            yield Scene(image, np.reshape(people, (-1, 4)) * zoom)


def as_filmed(image: np.ndarray, rng: np.random.Generator) -> Frame:
    step = np.column_stack([np.eye(2), rng.normal(0, 1.5, 2)])
    moved = cv2.warpAffine(image, step, image.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
    return Frame(0, 0, augment.degraded(moved, rng, coarsest=0.6))


def look_at(reader: Reader, frame: Frame, box: np.ndarray, kind: str) -> Sighting:
    reading = reader.read(frame, clipped(box, frame.size), 0, kind, fixed=False, best=False)
    unused = dict.fromkeys(("look", "modes", "sigma", "window", "mask"), np.zeros(0))
    return Sighting(
        key=0,
        box=clipped(reading.box, frame.size),
        presence=reading.presence,
        sharpness=reading.sharpness,
        visibility=reading.visibility,
        **unused,
    )


def gather(scenes: list[Scene], detector: Detector, reader: Reader) -> dict[str, list[Look]]:
    rng, looks = np.random.default_rng(0), {kind: [] for kind in KINDS}
    for index, scene in enumerate(scenes):
        frame, following = as_filmed(scene.image, rng), as_filmed(scene.image, rng)
        found = np.concatenate([detector(frame.image, view) for view in views(frame.size, 0)])
        for *box, score in found[distinct(found[:, :4].copy(), found[:, 4], 0.5)].tolist():
            for kind in KINDS:
                first = look_at(reader, frame, np.array(box), kind)
                union, inside = (
                    each.max(initial=0) for each in overlaps(first.box[None], scene.people)
                )
                # A piece of someone is for the test of doubles, not for the score.
                if first.presence > NOBODY and (union > 0.4 or (union < 0.15 and inside < 0.5)):
                    second = look_at(reader, following, first.box, kind)
                    both = (features(each, frame.size) for each in (first, second))
                    looks[kind].append(Look(index, logit(score), *both, union > 0.4))
    return looks


def fit(looks: dict[str, list[Look]], scenes: list[Scene]) -> dict[str, np.ndarray]:
    """One regression for both networks, which share the detector's weight and the thresholds."""
    rows = [(KINDS.index(kind), each) for kind in KINDS for each in looks[kind]]
    kinds, real = np.array([kind for kind, _ in rows]), np.array([each.real for _, each in rows])
    proposals = np.array([each.proposal for _, each in rows])
    usual = float(np.median(proposals[real]))

    def spread(field: str) -> np.ndarray:
        return np.array(
            [np.kron(np.eye(len(KINDS))[kind], getattr(each, field)) for kind, each in rows]
        )

    line = LogisticRegression(C=10, fit_intercept=False, max_iter=1000)
    *weights, detector_weight = line.fit(
        np.column_stack([spread("first"), proposals - usual]), real
    ).coef_[0]
    backing = detector_weight * (proposals - usual)
    first, second = spread("first") @ weights, spread("second") @ weights
    # Endless looks whose errors correlate by rho are worth 1 / rho independent ones.
    rho = np.mean(
        [
            np.corrcoef((first + backing)[each], (second + backing)[each])[0, 1]
            for each in (real, ~real)
        ]
    )
    settled = ((first + second) / 2 + backing) / rho
    highest = {index: -np.inf for index, scene in enumerate(scenes) if not len(scene.people)}
    for (kind, each), odds in zip(rows, np.maximum(settled, first + backing), strict=True):
        if each.scene in highest and KINDS[kind] == "full":
            highest[each.scene] = max(highest[each.scene], odds)
    numbers = {
        "detector_weight": detector_weight,
        "usual_proposal": usual,
        "agreement": 1 / rho,
        "confirm": max(
            0.0, np.sort(list(highest.values()))[-int(FALSE_PICTURES * len(highest)) - 1]
        ),
        "dismiss": np.quantile((first + backing)[real], DISMISSED),
        "glimpse": np.quantile(second[real], GLIMPSED),
        "stay": np.quantile(second[real], LOST) / rho,
    }
    for index, kind in enumerate(KINDS):
        confirmed = settled > numbers["confirm"]
        own = kinds == index
        print(
            f"{kind}: confirms {(confirmed & real)[own].sum()} of {real[own].sum()} people, "
            f"and {(confirmed & ~real)[own].sum()} of {(~real)[own].sum()} others"
        )
    print({name: round(float(value), 2) for name, value in numbers.items()}, np.round(weights, 2))
    by_kind = zip(KINDS, np.reshape(weights, (len(KINDS), -1)), strict=True)
    return {f"weights.{kind}": each for kind, each in by_kind} | {
        f"numbers.{name}": np.array(value) for name, value in numbers.items()
    }


def main(
    out: Path, labels: Path, images: Path, detector_model: str = "", parts_model: str = ""
) -> None:
    cv2.setNumThreads(0)
    scenes = list(held_out_scenes(labels, images))
    reader = Reader(Articulation(parts_model=parts_model))
    fitted.save(out, fit(gather(scenes, Detector(detector_model), reader), scenes))


if __name__ == "__main__":
    typer.run(main)
