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
from posewire.articulation.verdicts import unclear
from posewire.association.evidence import features, logit
from posewire.core import fitted
from posewire.core.boxes import clipped, distinct, overlaps
from posewire.core.messages import Frame, Sighting
from posewire.networks.detector import Detector, views
from posewire.networks.judge import Judge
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
FILMINGS = 3  # of each picture, differently degraded
FALSE_PICTURES = 0.015  # the share of pictures with nobody in which someone may be confirmed
# The shares of looks at real people that may fall below each threshold.
DISMISSED, GLIMPSED, LOST = 0.04, 0.01, 0.09


class Scene(NamedTuple):
    image: np.ndarray
    people: np.ndarray  # boxes
    source: str


class Look(NamedTuple):
    scene: int
    proposal: float  # the logit of the detector's score
    first: list[float]  # the features of a look
    second: list[float]  # and of one in the next frame
    verdict: float  # the judge's on the first; NaN where it is not asked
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
            yield Scene(image, np.reshape(people, (-1, 4)) * zoom, folder)


def as_filmed(image: np.ndarray, rng: np.random.Generator) -> Frame:
    step = np.column_stack([np.eye(2), rng.normal(0, 1.5, 2)])
    moved = cv2.warpAffine(image, step, image.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
    return Frame(0, 0, augment.degraded(moved, rng, coarsest=0.6))


def look_at(reader: Reader, frame: Frame, box: np.ndarray, kind: str) -> tuple[Sighting, int]:
    """With the quarter turns that set the person upright."""
    reading = reader.read(frame, clipped(box, frame.size), 0, kind, fixed=False)
    unused = dict.fromkeys(("look", "modes", "sigma", "window", "mask"), np.zeros(0))
    sighting = Sighting(
        key=0,
        network=kind,
        box=clipped(reading.box, frame.size),
        presence=reading.presence,
        sharpness=reading.sharpness,
        visibility=reading.visibility,
        **unused,
    )
    return sighting, reading.joints.quarters


def gather(scenes: list[Scene], detector: Detector, reader: Reader) -> dict[str, list[Look]]:
    rng, judge, looks = np.random.default_rng(0), Judge(), {kind: [] for kind in KINDS}
    for index, scene in enumerate(scenes):
        frame, following = as_filmed(scene.image, rng), as_filmed(scene.image, rng)
        found = np.concatenate([detector(frame.image, view) for view in views(frame.size, 0)])
        for *box, score in found[distinct(found[:, :4].copy(), found[:, 4], 0.5)].tolist():
            for kind in KINDS:
                first, quarters = look_at(reader, frame, np.array(box), kind)
                union, inside = (
                    each.max(initial=0) for each in overlaps(first.box[None], scene.people)
                )
                # A piece of someone is for the test of doubles, not for the score.
                if first.presence > NOBODY and (union > 0.4 or (union < 0.15 and inside < 0.5)):
                    # A false track settles where the network's own box leads it.
                    second, _ = look_at(reader, frame, first.box, kind)
                    second, _ = look_at(reader, following, second.box, kind)
                    both = (features(each, frame.size) for each in (first, second))
                    verdict = judge(frame.image, first.box, quarters) if unclear(first) else np.nan
                    looks[kind].append(Look(index, logit(score), *both, verdict, union > 0.4))
    return looks


def _regression(rows: list[list[float]], real: np.ndarray) -> np.ndarray:
    return LogisticRegression(C=10, fit_intercept=False, max_iter=1000).fit(rows, real).coef_[0]


def fit(looks: dict[str, list[Look]], scenes: list[Scene]) -> dict[str, np.ndarray]:
    """Each network has its own weights, which make its odds mean the same as the other's."""
    arrays, columns = {}, []
    for kind, own in looks.items():
        real = np.array([each.real for each in own])
        firsts = [[*each.first, each.proposal] for each in own]
        arrays[f"first_weights.{kind}"] = at_first = _regression(firsts, real)
        arrays[f"weights.{kind}"] = weights = _regression([each.second for each in own], real)
        alone = np.array([[each.first, each.second] for each in own]) @ weights
        columns.append(
            [
                firsts @ at_first,
                *alone.T,
                [each.verdict for each in own],
                real,
                [each.scene for each in own],
                [kind == "full"] * len(own),
            ]
        )
    unjudged, first, second, verdict, real, scene, full = np.concatenate(columns, axis=1)
    real, full, judged = real > 0, full > 0, np.isfinite(verdict)
    cues = np.column_stack([unjudged, verdict, np.ones(len(real))])
    arrays["verdict_weights"] = _regression(cues[judged], real[judged])
    newcomer = np.where(judged, cues @ arrays["verdict_weights"], unjudged)
    # Endless looks whose errors correlate by rho are worth 1 / rho independent ones.
    rho = np.mean([np.corrcoef(first[each], second[each])[0, 1] for each in (real, ~real)])
    empty = [index for index, each in enumerate(scenes) if not len(each.people)]

    def settled(odds: np.ndarray) -> np.ndarray:
        return np.maximum(odds, (odds + (second - first) / 2) / rho)

    def seldom_false(odds: np.ndarray) -> float:
        scores = settled(odds)
        highest = [scores[full & (scene == index)].max(initial=-99) for index in empty]
        return max(0.0, np.quantile(highest, 1 - FALSE_PICTURES))

    numbers = {
        "agreement": 1 / rho,
        "confirm": seldom_false(unjudged),
        "confirm_judged": seldom_false(newcomer),
        "dismiss": np.quantile(unjudged[real], DISMISSED),
        "glimpse": np.quantile(second[real], GLIMPSED),
        "stay": np.quantile(second[real], LOST) / rho,
    }
    needed = np.where(judged, numbers["confirm_judged"], numbers["confirm"])
    for name, kept in (
        ("confirms unjudged", settled(unjudged) > numbers["confirm"]),
        ("confirms", settled(newcomer) > needed),
        ("keeps", second / rho > numbers["stay"]),
    ):
        for kind, own in zip(KINDS, (~full, full), strict=True):
            people, others = kept[own & real], kept[own & ~real]
            shares = (f"{each.sum()} of {len(each)}" for each in (people, others))
            print(kind, name, "{} people, and {} others".format(*shares))
    print({name: round(float(value), 2) for name, value in numbers.items()})
    return arrays | {f"numbers.{name}": np.array(value) for name, value in numbers.items()}


def main(
    out: Path, labels: Path, images: Path, detector_model: str = "", parts_model: str = ""
) -> None:
    cv2.setNumThreads(0)
    scenes = FILMINGS * list(held_out_scenes(labels, images))
    reader = Reader(Articulation(parts_model=parts_model))
    fitted.save(out, fit(gather(scenes, Detector(detector_model), reader), scenes))


if __name__ == "__main__":
    typer.run(main)
