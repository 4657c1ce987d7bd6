"""Accuracy and time of the part networks and the detector on COCO-format stills.

python -m tools.benchmarks.networks LABELS.json IMAGES [--parts-model M] [--detector-model M]
    [--mirrored]
"""

import contextlib
import io
from pathlib import Path

import cv2
import numpy as np
import typer
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from posewire.articulation.facing import Facing
from posewire.articulation.joint_body import JointBody
from posewire.articulation.peaks import ORDER, find_modes
from posewire.core.boxes import distinct
from posewire.core.candidates import heaviest
from posewire.core.posture import SQUARE_ON, frontness
from posewire.core.skeleton import JOINTS
from posewire.networks.detector import Detector, views
from posewire.networks.heatmaps import Heatmaps
from posewire.networks.parts import FULL, LIGHT, PartNetwork, Reading
from tools.benchmarks.timing import median_ms
from tools.labels import image_files, read_labels


def heatmap_peaks(likelihoods: np.ndarray, maps: Heatmaps) -> np.ndarray:
    """Each joint's own maximum, (17, 2): the baseline that the tree must beat."""
    return find_modes(likelihoods, likelihoods[ORDER], 1, maps.to_frame)[:, 0, :2]


def coco_scores(labels: Path, results: list[dict], kind: str) -> np.ndarray:
    with contextlib.redirect_stdout(io.StringIO()):
        truth = COCO(labels)
        evaluation = COCOeval(truth, truth.loadRes(results), kind)
        for step in (evaluation.evaluate, evaluation.accumulate, evaluation.summarize):
            step()
    return 100 * evaluation.stats


def score_parts(labels: Path, files: dict[str, Path], model: Path, *, mirrored_too: bool) -> None:
    network, body = PartNetwork(model), JointBody()

    def read(image: np.ndarray, box: np.ndarray) -> Reading:
        reading = network(image, box)
        return network.with_mirror(image, reading) if mirrored_too else reading

    results, sides = {"heatmap maxima": [], "tree": []}, {"fronts": [], "backs": []}
    for name, annotation, points in read_labels(labels):
        if not annotation["num_keypoints"]:
            continue
        image, box = cv2.imread(str(files[name])), np.array(annotation["bbox"], float)
        reading = read(image, box)
        estimate = body.estimate(reading.joints, reading.visibility)
        Facing().settle(estimate.modes, reading.visibility, reading.facing, 0.0, 0.0)
        score = reading.visibility @ reading.joints.chances.max((1, 2)) / reading.visibility.sum()
        found = (
            heatmap_peaks(reading.joints.chances, reading.joints),
            heaviest(estimate.modes)[:, :2],
        )
        for own, joints in zip(results.values(), found, strict=True):
            keypoints = np.column_stack([joints, np.ones(JOINTS)]).ravel().tolist()
            own.append(
                {
                    "image_id": annotation["image_id"],
                    "category_id": 1,
                    "keypoints": keypoints,
                    "score": score,
                }
            )
        truth, known = points[:JOINTS, :2], 1.0 * (points[:JOINTS, 2] > 0)
        if abs(front := frontness(truth, known)) > SQUARE_ON:
            sides["fronts" if front > 0 else "backs"].append(front * frontness(found[1], known) > 0)
    print(model.name + ", with its mirror image" * mirrored_too)
    for method, found in results.items():
        ap, ap50 = coco_scores(labels, found, "keypoints")[:2]
        print(f"  {method}: keypoint AP {ap:.1f}, AP50 {ap50:.1f}")
    print(
        "  sides right:",
        *(f"{100 * np.mean(own):.0f} % of {len(own)} {name};" for name, own in sides.items()),
    )
    network_ms = median_ms(lambda: read(image, box), 200)
    tree_ms = median_ms(lambda: body.estimate(reading.joints, reading.visibility), 200)
    print(f"  {network_ms:.2f} ms with its crop; tree {tree_ms:.2f} ms")


def score_detector(labels: Path, files: dict[str, Path], model: str) -> None:
    detector, results = Detector(model), []
    for name, image_id in {
        label.file_name: label.annotation["image_id"] for label in read_labels(labels)
    }.items():
        image = cv2.imread(str(files[name]))
        found = np.concatenate(
            [detector(image, view, 0.05) for view in views(image.shape[1::-1], 0)]
        )
        for *box, score in found[distinct(found[:, :4].copy(), found[:, 4], 0.5)].tolist():
            results.append({"image_id": image_id, "category_id": 1, "bbox": box, "score": score})
    scores, frame = coco_scores(labels, results, "bbox"), np.zeros((480, 640, 3), np.uint8)
    print(f"detector: AP {scores[0]:.1f}, AP50 {scores[1]:.1f}; AP of large people {scores[5]:.1f}")
    print(
        "at 640 x 480: "
        + ", ".join(
            f"{view.size} {median_ms(lambda view=view: detector(frame, view)):.2f} ms"
            for view in views((640, 480), 0)
        )
    )


def main(
    labels: Path,
    images: Path,
    parts_model: str = "",
    detector_model: str = "",
    mirrored: bool = False,
) -> None:
    cv2.setNumThreads(0)
    for model in [Path(parts_model)] if parts_model else [LIGHT, FULL]:
        score_parts(labels, image_files(images), model, mirrored_too=mirrored)
    score_detector(labels, image_files(images), detector_model)


if __name__ == "__main__":
    typer.run(main)
