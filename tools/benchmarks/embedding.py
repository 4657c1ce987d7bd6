"""The appearance model against an embedding from the light part network.

    python -m tools.benchmarks.embedding SHARED IMAGES

The embedding is a linear map of the network's features, pooled under the mask in three bands. It
is fitted to bring together two differently degraded views of one training person. Both are scored
on pairs of unhidden people from the street sequences, two seconds apart.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import onnx
import onnxruntime
import typer
from scipy.linalg import eigh
from sklearn.metrics import roc_auc_score

from posewire.association.appearance import Appearance
from posewire.core.boxes import overlaps
from posewire.core.looks import describe
from posewire.networks.crops import cut
from posewire.networks.parts import LIGHT, LIGHT_SIZE, PartNetwork
from tools.benchmarks.videos import read_video, track_videos
from tools.labels import image_files, read_labels
from tools.networks import augment

LAYERS = r"(stem\.2\.1|down\.0\.1)/bn1/act/Relu_output_0_Deq|down\.1\.5/Add_output_0_Deq"
SIZE, PEOPLE, APART_S = 48, 3000, 2


class Describer:
    def __init__(self) -> None:
        model = onnx.load(LIGHT)
        made = (name for node in model.graph.node for name in node.output)
        self._layers = [name for name in made if re.search(LAYERS, name)]
        model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in self._layers)
        self._session = onnxruntime.InferenceSession(model.SerializeToString())
        self._network = PartNetwork(LIGHT)

    def __call__(self, image: np.ndarray, box: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The look, and the pooled features."""
        reading, pooled = self._network(image, box), []
        maps = reading.joints
        pixels = cut(image, maps.window, LIGHT_SIZE)[None]
        for (layer,) in self._session.run(self._layers, {"pixels": pixels}):
            mask = cv2.resize(reading.mask, layer.shape[:0:-1], interpolation=cv2.INTER_AREA) + 1.0
            for rows in np.array_split(np.arange(len(mask)), 3):
                pooled.append((layer[:, rows] * mask[rows]).sum((1, 2)) / mask[rows].sum())
        joints = maps.peaks[:, :2] @ maps.to_frame.T[:2] + maps.to_frame.T[2]
        look = describe(image, joints, reading.visibility, reading.mask, maps.window)
        return look, np.concatenate(pooled)


def training_pairs(describer: Describer, labels: Path, images: Path) -> Iterator[list[np.ndarray]]:
    rng, files = np.random.default_rng(0), image_files(images)
    whole = [each for each in read_labels(labels) if (each.points[5:17, 2] > 0).sum() > 9]
    for label in whole[:PEOPLE]:
        zoom, views = min(1.0, 130 / max(label.annotation["bbox"][2:])), []
        image = cv2.imread(str(files[label.file_name]))
        image = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        for mirrored in (False, True):
            box = zoom * np.array(label.annotation["bbox"])
            box += rng.normal(0, 0.06, 4) * np.tile(box[2:], 2)
            box[0] = image.shape[1] - box[0] - box[2] if mirrored else box[0]
            lit = cv2.convertScaleAbs(image, alpha=augment.log_uniform(rng, 0.75, 1.33))
            seen = augment.degraded(cv2.flip(lit, 1) if mirrored else lit, rng, 0.5)
            views.append(describer(seen, box)[1])
        yield views


def fitted_map(pairs: np.ndarray) -> np.ndarray:
    """The directions in which people differ most, for how much one person's views do."""
    within, between = np.cov((pairs[:, 0] - pairs[:, 1]).T), np.cov(pairs.mean(1).T)
    within += np.diag(0.1 * within.diagonal() + 1e-6 * within.trace())
    return eigh(between, within)[1][:, -SIZE:]


def street_people(describer: Describer, video: Path) -> dict[int, dict[int, tuple]]:
    """By half second, and then by id."""
    truth, (frames, fps) = np.loadtxt(video.with_name("gt.txt"), delimiter=","), read_video(video)
    seen = defaultdict(dict)
    for index, image in enumerate(frames):
        if index % round(fps / 2) == 0:
            rows = truth[(truth[:, 0] == index + 1) & (truth[:, 6] > 0)]
            boxes = rows[:, 2:6].copy()
            for row in rows[overlaps(boxes, boxes)[1].sum(1) < 1.3]:
                seen[index // round(fps / 2)][int(row[1])] = describer(image, row[2:6].copy())
    return seen


def main(shared: Path, images: Path) -> None:
    cv2.setNumThreads(0)
    describer, labels = Describer(), images / "coco_train" / "labels.json"
    pairs = np.array(list(training_pairs(describer, labels, images / "coco_train")))
    to_embedding = fitted_map(pairs)
    for video in track_videos(shared):
        seen, rows = street_people(describer, video), []
        for moment, people in list(seen.items()):
            for who, (look, features) in people.items():
                (person := Appearance()).learn(look)
                for other, (later, theirs) in seen[moment + 2 * APART_S].items():
                    apart = np.linalg.norm((features - theirs) @ to_embedding)
                    rows.append((who == other, person.likeness(later), -np.log(apart)))
        same, *scores = np.array(rows).T
        scores.append(sum(each / each.std() for each in scores))
        areas = (100 * roc_auc_score(same, each) for each in scores)
        print(video.parent.name, "model {:.1f}, embedding {:.1f}, both {:.1f}".format(*areas))


if __name__ == "__main__":
    typer.run(main)
