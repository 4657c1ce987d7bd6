"""Accuracy and time of the two networks on COCO-format stills, by pycocotools.

python -m tools.benchmarks.networks LABELS.json IMAGES [--parts-model M] [--detector-model M]
"""

import contextlib
import io
from pathlib import Path

import cv2
import numpy as np
import typer
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from posewire.articulation.joint_body import JointBody, JointEstimate
from posewire.articulation.peaks import heatmap_peaks
from posewire.core.boxes import distinct
from posewire.core.skeleton import JOINTS
from posewire.networks.detector import Detector, views
from posewire.networks.parts import PartNetwork
from posewire.settings import Articulation
from tools.benchmarks.timing import median_ms
from tools.labels import image_files, read_labels


def tree_joints(estimate: JointEstimate) -> np.ndarray:
    return estimate.modes[np.arange(JOINTS), estimate.modes[..., 3].argmax(1), :2]


def coco_scores(labels: Path, results: list[dict], kind: str) -> np.ndarray:
    with contextlib.redirect_stdout(io.StringIO()):
        truth = COCO(labels)
        evaluation = COCOeval(truth, truth.loadRes(results), kind)
        for step in (evaluation.evaluate, evaluation.accumulate, evaluation.summarize):
            step()
    return 100 * evaluation.stats


def score_parts(labels: Path, files: dict[str, Path], model: str) -> None:
    network, body = PartNetwork(Articulation(parts_model=model)), JointBody()
    results, hits = {"heatmap maxima": [], "tree": []}, {"heatmap maxima": [], "tree": []}
    for name, annotation, points in read_labels(labels):
        if not annotation["num_keypoints"]:
            continue
        image, box = cv2.imread(str(files[name])), np.array(annotation["bbox"], float)
        reading, known = network(image, box), points[5:JOINTS, 2] > 0
        estimate = body.estimate(reading)
        score = float(
            reading.visibility @ estimate.likelihoods.max((1, 2)) / reading.visibility.sum()
        )
        for method, joints in zip(
            results,
            (heatmap_peaks(estimate.likelihoods, reading.window), tree_joints(estimate)),
            strict=True,
        ):
            keypoints = np.column_stack([joints, np.ones(JOINTS)]).ravel().tolist()
            results[method].append(
                {
                    "image_id": annotation["image_id"],
                    "category_id": 1,
                    "keypoints": keypoints,
                    "score": score,
                }
            )
            hits[method] += list(
                np.hypot(*(joints - points[:JOINTS, :2]).T)[5:][known] < 0.07 * box[2:].max()
            )
    for method, found in results.items():
        ap, ap50 = coco_scores(labels, found, "keypoints")[:2]
        print(
            f"{method}: keypoint AP {ap:.1f}, AP50 {ap50:.1f}; "
            f"limb joints within 0.07 of the box {100 * np.mean(hits[method]):.1f} %"
        )
    print(
        f"part network with its crop: {median_ms(lambda: network(image, box), 200):.2f} "
        f"ms; tree: {median_ms(lambda: body.estimate(reading), 200):.2f} ms"
    )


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


def main(labels: Path, images: Path, parts_model: str = "", detector_model: str = "") -> None:
    cv2.setNumThreads(0)
    score_parts(labels, image_files(images), parts_model)
    score_detector(labels, image_files(images), detector_model)


if __name__ == "__main__":
    typer.run(main)
