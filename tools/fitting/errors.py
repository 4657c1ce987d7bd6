"""Calibrate `sigma` on labelled stills that the part network was not trained on.

    python -m tools.fitting.errors OUT.npz TEACHER.onnx IMAGES LABELS...

It takes the pictures that training holds out, at their own and at lower resolutions. The teacher
stands for any maker's model.
"""

from pathlib import Path

import cv2
import numpy as np
import typer

from posewire.articulation.joint_body import JointBody
from posewire.articulation.reader import Reader
from posewire.articulation.sigma import error_features
from posewire.core import fitted
from posewire.core.boxes import longer_side
from posewire.core.candidates import heaviest
from posewire.core.skeleton import JOINTS, MIRRORED
from posewire.settings import Articulation, CustomModel
from tools.labels import body_box, image_files, is_held_out, read_labels

COVERAGE, SIGMAS = 0.95, 2.45


def rows_of(
    reader: Reader, kind: str, image: np.ndarray, box: np.ndarray, truth: np.ndarray
) -> np.ndarray:
    """For each joint: its features, its pair, and the log of the sigma that would just cover it."""
    reading = reader.networks["light" if kind == "light" else "full"](image, box)
    maps, visibility, size = reading.joints, reading.visibility, longer_side(box)
    if kind == "makers":
        maps, visibility = reader.by_makers(image, box, reading, mirrored_too=False)
    modes = JointBody().estimate(maps, visibility).modes
    errors = np.hypot(*(heaviest(modes)[:, :2] - truth).T)
    pair = np.eye(JOINTS)[np.minimum(np.arange(JOINTS), MIRRORED)]
    needed = np.log(errors / size / SIGMAS + 2e-3)
    return np.column_stack([error_features(modes, visibility, size), pair, needed])


def fit(rows: list[np.ndarray]) -> dict[str, np.ndarray]:
    table = np.concatenate(rows)
    # Least squares ranks the errors well, and each joint's level then sets the coverage.
    slopes = np.linalg.lstsq(table[:, :-1], table[:, -1], rcond=None)[0][:-JOINTS]
    residuals, pairs = (
        table[:, -1] - table[:, : len(slopes)] @ slopes,
        table[:, len(slopes) : -1].argmax(1),
    )
    levels = [
        np.quantile(residuals[pairs == min(joint, MIRRORED[joint])], COVERAGE)
        for joint in range(JOINTS)
    ]
    print(f"{len(table)} joints; slopes {slopes.round(2).tolist()}")
    return {"slopes": slopes, "levels": np.array(levels)}


def main(out: Path, teacher: Path, images: Path, labels: list[Path], parts_model: str = "") -> None:
    cv2.setNumThreads(0)
    reader = Reader(Articulation(parts_model=parts_model, model=CustomModel(path=str(teacher))))
    files, rows = image_files(images), {kind: [] for kind in ("light", "full", "makers")}
    held_out = (
        each for path in labels for each in read_labels(path) if is_held_out(each.file_name)
    )
    for label in held_out:
        known, box = label.points[:JOINTS, 2] > 0, body_box(label)
        for height in (90, 250) if known.sum() >= 6 and label.file_name in files else ():
            zoom, whole = (
                min(1.0, height / longer_side(box)),
                cv2.imread(str(files[label.file_name])),
            )
            image = cv2.resize(whole, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
            truth = zoom * (label.points[:JOINTS, :2] + 0.5) - 0.5
            for kind, own in rows.items():
                own.append(rows_of(reader, kind, image, zoom * box, truth)[known])
    fits = {kind: fit(own) for kind, own in rows.items()}
    fitted.save(out, {f"{kind}.{name}": each[name] for kind, each in fits.items() for name in each})


if __name__ == "__main__":
    typer.run(main)
