"""Fit how people's looks vary: from one person to another, and between two views of one.

    python -m tools.fitting.looks OUT.npz LABELS IMAGES

The folders are those of training. Two views of a person are two degraded copies of one still, or
two frames of one group of UCF101's clips, which shows one person in one place.
"""

import json
import re
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
import typer
from sklearn.linear_model import LogisticRegression

from posewire.association.appearance import log_ratio
from posewire.core import fitted
from posewire.core.looks import CELLS, NO_MASK, describe
from posewire.core.skeleton import ANKLES, EARS, HIPS, KNEES, SHOULDERS, stature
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
    look = describe(lit, joints, known.astype(float), NO_MASK, np.ones(4))
    look[:, 3] *= look[:, 3] > 0.9
    return look


def people_in(labels: Path, images: Path, most: int) -> list[tuple[str, Path, np.ndarray]]:
    files = image_files(images)
    whole = [each for each in read_labels(labels) if (each.points[NEEDED, 2] > 0).all()]
    return [(each.file_name, files[each.file_name], each.points) for each in whole[:most]]


def covariance(looks: np.ndarray) -> np.ndarray:
    """Of values that are centred already, each entry from the looks that saw both its cells."""
    seen = np.repeat(looks[..., 3] > 0, 3, axis=1).astype(float)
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
        by_group[re.sub(r"_c\d+_\d+", "", name)].append(view(cv2.imread(str(path)), points, rng))
    for looks in by_group.values():
        same += zip(looks, looks[3:], strict=False)
    # Strangers in one picture share its light, as those before one camera do.
    for looks in by_picture.values():
        strangers += pairwise(looks)

    first, second = np.array(same).transpose(1, 0, 2, 3)
    anyone = np.average(first[..., :3], 0, np.repeat(first[..., 3:], 3, axis=2))
    changes = np.concatenate([(first - second)[..., :3], np.minimum(first, second)[..., 3:]], 2)
    model = {
        "anyone": anyone.ravel().astype(float),
        "between": covariance(first - np.pad(anyone, ((0, 0), (0, 1)))),
        "within": covariance(changes),
    }
    no_modes = np.zeros((0, 3 * CELLS))
    ratios = [log_ratio(a, no_modes, b, *model.values()) for a, b in same + strangers]
    truth = np.arange(len(ratios)) < len(same)
    line = LogisticRegression(fit_intercept=False, class_weight="balanced")
    slope = line.fit(np.clip(ratios, -40, 40)[:, None], truth).coef_.item()
    fitted.save(out, model | {"slope": np.array(slope)})
    right = (np.array(ratios) > 0) == truth
    shares = {"same": right[truth].mean(), "strangers": right[~truth].mean(), "slope": slope}
    print(f"{len(same)} and {len(strangers)} pairs; told right: {json.dumps(shares)}")


if __name__ == "__main__":
    typer.run(main)
