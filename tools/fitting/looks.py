"""Fit how people's looks vary: from one person to another, and between two views of one.

    python -m tools.fitting.looks OUT.npz LABELS IMAGES

The folders are those of training. Two views of a person are two degraded copies of one still, or
two frames of one of UCF101's clips, a second or more apart.
"""

import re
from collections import defaultdict
from itertools import combinations
from pathlib import Path

import cv2
import numpy as np
import typer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from posewire.association.appearance import Appearance
from posewire.core import fitted
from posewire.core.looks import NO_MASK, cells_of, describe
from posewire.core.posture import stature
from posewire.core.skeleton import ANKLES, EARS, HIPS, KNEES, SHOULDERS
from tools.labels import image_files, read_labels
from tools.networks import augment

JOINT_NOISE = 0.018  # in statures, as from the part network
NEEDED = SHOULDERS + HIPS + KNEES + ANKLES
SHRINKAGE = 0.15  # towards independent cells, since real footage varies in more ways


def view(image: np.ndarray, points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One look, with the network's errors in the joints, in another light."""
    joints, known = points[:17, :2].copy(), points[:17, 2] > 0
    head = joints[:5][known[:5]]
    joints[EARS] = head.mean(0) if len(head) else joints[SHOULDERS].mean(0)
    known[EARS] = len(head) > 0
    joints += rng.normal(0, JOINT_NOISE * stature(joints, known), joints.shape)
    gains = augment.log_uniform(rng, 0.75, 1.33) * rng.normal(1, 0.025, 3)
    lit = cv2.transform(image, np.diag(gains))
    return describe(lit, joints, known.astype(float), NO_MASK, np.ones(4))


def people_in(labels: Path, images: Path, most: int) -> list[tuple[str, Path, np.ndarray]]:
    files = image_files(images)
    whole = [each for each in read_labels(labels) if (each.points[NEEDED, 2] > 0).all()]
    return [(each.file_name, files[each.file_name], each.points) for each in whole[:most]]


def covariance(looks: np.ndarray) -> np.ndarray:
    """Of values that are centred already, each entry from the looks that saw both its cells."""
    seen = np.repeat(looks[..., 3] > 0.9, 3, axis=1).astype(float)
    values = looks[..., :3].reshape(len(looks), -1) * seen
    matrix = values.T @ values / (seen.T @ seen)
    scales, axes = np.linalg.eigh(matrix)
    matrix = (axes * scales.clip(0)) @ axes.T
    return (1 - SHRINKAGE) * matrix + SHRINKAGE * np.diag(matrix.diagonal())


def main(out: Path, labels: Path, images: Path) -> None:
    rng, same, strangers = np.random.default_rng(0), [], []
    by_picture, by_group = defaultdict(list), defaultdict(list)
    for name, path, points in people_in(labels / "coco/fit.json", images / "coco", 1500):
        image = cv2.imread(str(path))
        same.append((view(image, points, rng), view(image, points, rng)))
        by_picture[name].append(same[-1][0])
    frames = images / "ucf101_frames"
    for name, path, points in people_in(frames / "model_labelled.json", frames, 3000):
        by_group[re.sub(r"_\d+\.jpg", "", name)].append(view(cv2.imread(str(path)), points, rng))
    for looks in by_group.values():
        same += zip(looks, looks[2:], strict=False)
    # Strangers in one picture share its light, as those before one camera do.
    for looks in by_picture.values():
        strangers += combinations(looks, 2)

    first, second = (np.array([cells_of(pair[side]) for pair in same]) for side in (0, 1))
    anyone = np.average(first[..., :3], 0, np.repeat(first[..., 3:], 3, axis=2))
    changes = np.concatenate([(first - second)[..., :3], np.minimum(first, second)[..., 3:]], 2)
    model = {
        "anyone": anyone.ravel().astype(float),
        "between": covariance(first - np.pad(anyone, ((0, 0), (0, 1)))),
        "within": covariance(changes),
    }
    cues = []
    for learned, seen in same + strangers:
        (person := Appearance()).learn(learned)
        cues.append(person.cues(seen, model))
    cues, truth = np.array(cues), np.arange(len(cues)) < len(same)
    line = LogisticRegression(C=1e3, fit_intercept=False, class_weight="balanced", max_iter=1000)
    weights = line.fit(cues, truth).coef_[0]
    fitted.save(out, model | {"weights": weights})
    print(
        f"{len(same)} pairs of one person and {len(strangers)} of two; weights {weights.round(2)}"
    )
    for name, odds in (
        ("mean and modes", cues[:, 0]),
        ("histograms", -cues[:, 2] / cues[:, 1]),
        ("both", cues @ weights),
    ):
        print(f"{name}: area under the curve {roc_auc_score(truth, odds):.3f}")


if __name__ == "__main__":
    typer.run(main)
